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
echo "==> the C and C++ libraries (2 of 3)"
collect_runtimes c++ runtimes
cd runtimes
bash "$here/cxx-library.sh"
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
