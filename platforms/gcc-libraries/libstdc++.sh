#!/bin/bash
# libstdc++ and its headers. With glibc only the static libraries are used, so they are set up as Debian's headers are.
set -euo pipefail
# shellcheck source=platforms/gcc-libraries/build.sh
source "$(dirname "$0")/build.sh"

unpack libstdc++-v3 libiberty/cp-demangle.c libiberty/cp-demangle.h
# On ARM, LLVM's unwinder must be able to step out of whatever calls _Unwind_Resume, and this routine has no tables.
sed -i 's/{r1, r2, r3, r4}/{r1, r2, r3, lr}/; s/bl\\t_Unwind_Resume/b\\t_Unwind_Resume/' source/libstdc++-v3/libsupc++/eh_arm.cc
# The C driver links no libstdc++, which does not exist yet.
CXX="$CC -shared-libgcc -nostdinc++" build libstdc++-v3 --disable-libstdcxx-pch --disable-nls --enable-libstdcxx-time=yes \
    --enable-symvers=gnu --with-gxx-include-dir="$OUT/include" --enable-libstdcxx-filesystem-ts
make -C build/libstdc++-v3/include install
make -C build/libstdc++-v3/libsupc++ install-data
# The compiler searches for the headers that differ by target under its own triple.
cp -r "$OUT/include/$("$CC" -dumpmachine)/." "$OUT/include"
rm -r "${OUT:?}/include/$("$CC" -dumpmachine)"
cp build/libstdc++-v3/{src/.libs/libstdc++.a,src/filesystem/.libs/libstdc++fs.a,libsupc++/.libs/libsupc++.a} "$OUT/lib"
"$STRIP" --strip-debug -D "$OUT"/lib/*.a
"$STRIP" --strip-unneeded build/libstdc++-v3/src/.libs/libstdc++.so.6 -o "$OUT/lib/libstdc++.so.6"
