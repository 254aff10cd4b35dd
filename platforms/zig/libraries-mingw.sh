#!/bin/bash
# mingw-w64's start-up code and libraries, under the names that Clang's driver asks for.
set -euo pipefail
here=$(dirname "$0")
# shellcheck source=platforms/zig/zig.sh
source "$here/zig.sh"
lib=$OUT/lib

bash "$here/import-libraries.sh" "$lib/lib%s.a"
cp crt2.obj "$lib/crt2.o"
cp dllcrt2.obj "$lib/dllcrt2.o"
: >nothing.c
zig_driver cc -c nothing.c -o "$lib/crtbegin.o"
ln -s crtbegin.o "$lib/crtend.o"

merge_archives "$lib/libmingw32.a" libmingw32.lib zigc.lib
merge_archives "$lib/libucrt.a" api-ms-win-crt-*.lib
# This name means the toolchain's default C runtime.
ln -sf libucrt.a "$lib/libmsvcrt.a"
cp ./*unwind.* "$lib/libgcc_eh.a"
ln -s libgcc_eh.a "$lib/libgcc_s.a"
defined_names "$lib"/lib{ucrt,mingw32,gcc_eh}.a | builtins_without compiler_rt.lib "$lib/libgcc.a"
# Zig has all of these in libmingw32 or among its builtins.
empty_archives atomic m mingwex mingwthrd moldname pthread ssp ssp_nonshared uuid winpthread
