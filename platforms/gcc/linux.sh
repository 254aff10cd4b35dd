#!/bin/bash
# Makes an installation of Debian's GCC for $ZIG_TARGET, on Zig's C library. Debian's own libraries need glibc 2.36, so
# none of them is linked into anything.
set -euo pipefail
here=$(dirname "$0")
# shellcheck source=platforms/gcc/compilers.sh
source "$here/compilers.sh"
# shellcheck source=platforms/gcc/stubs.sh
source "$here/stubs.sh"
zig=/opt/runtime debian=/opt/debian-gcc-libraries lib=$OUT/lib

# The compiler for the build machine's CPU is not a cross compiler, and has another layout.
if [[ -d /opt/debian-gcc/usr/lib/gcc-cross ]]; then
    folder=usr/lib/gcc-cross/$TRIPLE/12 cxx_headers=usr/$TRIPLE/include/c++/12
else
    folder=usr/lib/gcc/$TRIPLE/12 cxx_headers=usr/include/c++/12
fi
compiler=$OUT/$folder machine=$TRIPLE flags=("--sysroot=$OUT/sysroot" "${CPU_FLAGS:-}")
[[ $ZIG_TARGET != *-musl* ]] || machine=${TRIPLE/gnu/musl} flags+=(-mmusl)
install_compilers 12 "$machine" "${flags[@]}"
link_compiler_folder "$folder"
mkdir -p "$lib" "$OUT/usr/$TRIPLE/bin" "$(dirname "$OUT/$cxx_headers")" "$OUT/sysroot/lib"
for tool in as ld ld.bfd nm objcopy strip; do
    ln -s "/opt/debian-gcc/usr/bin/$TRIPLE-$tool" "$compiler/$tool"
done
# Debian adds --as-needed, with which a library that is named before the objects is dropped.
"$OUT/bin/cc" -dumpspecs | sed 's/%{!fsanitize=\*:--as-needed}//' >specs
mv specs "$compiler"

# The sysroot has nothing of Zig's C++ library and builtins.
ln -s . "$OUT/sysroot/usr"
mkdir "$OUT/sysroot/include"
find "$zig/include" -mindepth 1 -maxdepth 1 -not -name c++ -exec ln -s -t "$OUT/sysroot/include" {} +
ln -s "$zig"/lib/* "$OUT/sysroot/lib"
rm "$OUT"/sysroot/lib/{lib*c++*,libgcc*,libatomic.a,crtbegin*,crtend*}

rm -f "$compiler"/lib{atomic,gomp,gfortran,quadmath}.{a,so} "$compiler/libgcc_eh.a"
# A static unwinder is LLVM's.
ln -s "$zig/lib/libgcc_eh.a" "$compiler/libunwind-llvm.a"
echo 'GROUP(libunwind-llvm.a AS_NEEDED(-lpthread -ldl))' >"$compiler/libgcc_eh.a"
# Debian's start-up code and builtins are for ARMv7.
if [[ ${CPU_FLAGS:-} == *armv6* ]]; then
    rm "$compiler/crtfastmath.o"
    ln -sf "$zig"/lib/{libgcc.a,crtbegin{,S,T}.o,crtend{,S}.o} "$compiler"
    "$OUT/bin/cc" -c -xc /dev/null -o "$compiler/crtfastmath.o"
    printf '*link:\n+ --exclude-libs=libgcc.a\n\n' >>"$compiler/specs"
fi
ln -s /opt/parts/libstdcxx/lib/lib{stdc++,stdc++fs,supc++}.a "$compiler"

if [[ $ZIG_TARGET == *-musl* ]]; then
    ln -s /opt/parts/libstdcxx/include "$OUT/$cxx_headers"
    for name in stdc++.so.6 gfortran.so.5 quadmath.so.0 gomp.so.1 atomic.so.1; do
        part=lib${name%%.*}
        part=${part/++/xx} part=${part/quadmath/gfortran}
        ln -s "/opt/parts/$part/lib/lib$name" "$lib"
        ln -sf "/opt/parts/$part/lib/lib${name%%.*}.a" "$compiler"
    done
    # libgcc reads the CPU's features through a name that only glibc has.
    if [[ $TRIPLE == aarch64-* ]]; then
        rm "$compiler/libgcc.a"
        "$compiler/objcopy" -D --redefine-sym __getauxval=getauxval "/opt/debian-gcc/$folder/libgcc.a" "$compiler/libgcc.a"
    fi
    # musl leaves this to the compiler.
    if [[ $TRIPLE == i686-* ]]; then
        echo '__attribute__((visibility("hidden"))) void __stack_chk_fail_local(void) { __builtin_trap(); }' |
            "$OUT/bin/cc" -O2 -fPIC -c -xc - -o guard.o
        cp --remove-destination "/opt/debian-gcc/$folder/libgcc.a" "$compiler"
        "/opt/debian-gcc/usr/bin/$TRIPLE-ar" rD "$compiler/libgcc.a" guard.o
    fi
    bash "$here/unwinder.sh"
else
    for name in gcc_s.so.1 stdc++.so.6 gfortran.so.5 quadmath.so.0 gomp.so.1 atomic.so.1; do
        [[ ! -e $debian/lib/lib$name ]] || make_stub "$debian/lib/lib$name" "$lib/lib$name"
    done
    cp -rs "$debian/include/c++/12" "$OUT/$cxx_headers"
    # Each of these makes a header call a function of that release of glibc.
    while read -r macro release; do
        ((${GLIBC#2.} >= ${release#2.})) || sed -i "/^#define $macro/d" "$OUT/$cxx_headers/$TRIPLE/bits/c++config.h"
    done <<'END'
_GLIBCXX_USE_PTHREAD_COND_CLOCKWAIT 2.30
_GLIBCXX_USE_PTHREAD_MUTEX_CLOCKLOCK 2.30
_GLIBCXX_USE_PTHREAD_RWLOCK_CLOCKLOCK 2.30
_GLIBCXX_USE_UCHAR_C8RTOMB_MBRTOC8 2.36
END
fi
for library in "$lib"/*.so.?; do
    name=${library##*/}
    ln -s "$library" "$compiler"
    [[ $name == libgcc_s* ]] || ln -s "$library" "$compiler/${name%.?}"
done
