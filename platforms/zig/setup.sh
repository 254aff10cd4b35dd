#!/bin/bash
# Has Zig compile its runtimes for $ZIG_TARGET, and lays them out in $OUT as the sysroot that Clang's driver expects.
# Builds get the result read-only and never run Zig's own driver, so there is no cache for them to share or spoil.
set -euo pipefail
here=$(dirname "$0")
# shellcheck source=platforms/zig/zig.sh
source "$here/zig.sh"

mkdir "$OUT/include" "$OUT/lib"
ln -s . "$OUT/usr"
echo "==> the headers (1 of 3)"
bash "$here/headers.sh"
echo "==> the C library (2 of 3)"
if [[ $ZIG_TARGET == *-macos* ]]; then
    collect_runtimes cc runtimes
else
    collect_runtimes cc runtimes -lunwind
fi
cd runtimes
# A platform file has $PARTS if it makes the C++ library as a part.
if [[ ${PARTS:-} ]]; then
    ln -s /opt/parts/libcxx/lib/libc++.a "$OUT/lib"
    tar -C /tmp -cf "$OUT/zig-cache.tar" zig
else
    (cd .. && bash "$here/cxx-library.sh")
fi
# Builds that take every compiler for GCC ask for libstdc++.
for alias in c++abi stdc++; do
    ln -s libc++.a "$OUT/lib/lib$alias.a"
done
echo "==> the sysroot (3 of 3)"
case $ZIG_TARGET in
    *-windows-*) bash "$here/libraries-mingw.sh" ;;
    *-macos*) bash "$here/libraries-macos.sh" ;;
    *) bash "$here/libraries-elf.sh" ;;
esac
# The headers and stubs of musl and FreeBSD are those of the floor itself.
case $ZIG_TARGET in
    *-linux-gnu*) bash "$here/floor-glibc.sh" ;;
    *-macos*) bash "$here/floor-macos.sh" ;;
esac
install -D -t "$OUT/bin" "$here"/bin/*
