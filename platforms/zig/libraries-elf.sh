#!/bin/bash
# The C library's stubs, start-up code and builtins for Linux and FreeBSD, under the names that GCC's have.
set -euo pipefail
here=$(dirname "$0")
# shellcheck source=platforms/zig/zig.sh
source "$here/zig.sh"
lib=$OUT/lib

# Usage: linker_script LIBRARY INPUTS
linker_script() {
    rm -f "$lib/lib$1.so"
    echo "GROUP($2)" >"$lib/lib$1.so"
}

cp ./*.so* "$lib"
for stub in ./*.so.*; do
    [[ ! -f $stub ]] || ln -s "${stub#./}" "$lib/${stub%.so.*}.so"
done
# What libc++ and the unwinder call is not all in libc itself.
case $ZIG_TARGET in
    *-linux-gnu*)
        cp libc_nonshared.a "$lib"
        linker_script c 'libc.so.6 libc_nonshared.a AS_NEEDED(-lld)'
        threads='AS_NEEDED(-lpthread -ldl)'
        ;;
    *-linux-musl*)
        empty_archives crypt dl m pthread resolv rt util xnet
        ln -s /opt/parts/static-musl/lib/{libc.a,rcrt1.o} "$lib"
        threads=''
        ;;
    *-freebsd*)
        ln -s libthr.so "$lib/libpthread.so"
        threads='AS_NEEDED(-lpthread)'
        ;;
esac

# Position-independent start-up code suits every kind of program.
cp ./*crt1.o "$lib/Scrt1.o"
ln -s Scrt1.o "$lib/crt1.o"
zig_driver cc -fPIC -c "$here/crtbegin.c" -o "$lib/crtbeginS.o"
ln -s crtbeginS.o "$lib/crtbegin.o"
ln -s crtbeginS.o "$lib/crtbeginT.o"
: >nothing.c
zig_driver cc -fPIC -c nothing.c -o "$lib/crti.o"
for object in crtn crtend crtendS; do
    ln -s crti.o "$lib/$object.o"
done

cp libunwind.a "$lib/libgcc_eh.a"
{
    defined_names --dynamic ./*.so*
    defined_names libunwind.a
} | builtins_without libcompiler_rt.a "$lib/libgcc.a"
linker_script gcc_s "libgcc_eh.a $threads"
for name in c++ stdc++; do
    linker_script $name "libc++.a libgcc_eh.a $threads"
done
empty_archives atomic
