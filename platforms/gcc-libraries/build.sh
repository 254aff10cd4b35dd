# shellcheck shell=bash
# Builds one of GCC's libraries apart from the compiler, in /workspace/build/NAME.
PATH=$PATH:/opt/xz/bin
export CC=/opt/parts/gcc/bin/cc CXX=/opt/parts/gcc/bin/c++ FC=/opt/parts/gcc/bin/gfortran
export CFLAGS='-O2 -ffile-prefix-map=/workspace=.'
export CXXFLAGS=$CFLAGS FCFLAGS=$CFLAGS LDFLAGS=-Wl,-z,defs
for tool in ar as ld nm objdump ranlib strip; do
    export "${tool^^}=/opt/debian-gcc/usr/bin/$TRIPLE-$tool"
done
mkdir "$OUT/lib"

# Usage: unpack FOLDER...
unpack() {
    mkdir source build
    tar -C source --strip-components=1 -xf /opt/gcc-source/gcc-*.tar.xz --wildcards --no-wildcards-match-slash \
        "${@/#/*/}" '*/'{config,include,libgcc,gcc/BASE-VER,gcc/DATESTAMP,'config.*',config-ml.in,'lt*',compile,depcomp,install-sh,missing,mkinstalldirs,multilib.am,'libtool*'}
    # A build of the whole compiler would have chosen this.
    mkdir build/libgcc
    ln -s /workspace/source/libgcc/gthr-posix.h build/libgcc/gthr-default.h
}

# Usage: build NAME ARGUMENT-OF-CONFIGURE...
build() {
    echo "==> $1"
    mkdir "build/$1"
    (
        cd "build/$1" || exit
        "../../source/$1/configure" --build=x86_64-build-linux-gnu --host="$("$CC" -dumpmachine)" \
            --with-cross-host=x86_64-build-linux-gnu --prefix=/workspace/installed --disable-multilib \
            --disable-dependency-tracking --with-pic "${@:2}" && make -j"$JOBS" MAKEINFO=true
    )
}

# Keeps a library that was configured with --disable-static, and makes the static one of the same objects.
# Usage: keep NAME SONAME [FOLDER-OF-MORE-OBJECTS]
keep() {
    "$STRIP" --strip-unneeded "build/$1/.libs/$2" -o "$OUT/lib/$2"
    find "build/$1" "${@:3}" -path '*/.libs/*.o' | sort | xargs "$AR" qcsD "$OUT/lib/$1.a"
}
