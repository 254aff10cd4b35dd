#!/bin/bash
# libgfortran, with the libquadmath that it needs on x86.
set -euo pipefail
# shellcheck source=platforms/gcc-libraries/build.sh
source "$(dirname "$0")/build.sh"

unpack libgfortran libquadmath libbacktrace gcc/fortran/libgfortran.h gcc/ginclude
# The Makefile names folders of the compiler's own build.
FCFLAGS+=' -Wno-missing-include-dirs'
build libbacktrace
if [[ $TRIPLE == i686-* || $TRIPLE == x86_64-* ]]; then
    build libquadmath --disable-static
    keep libquadmath libquadmath.so.0
fi
GFORTRAN=$FC build libgfortran --disable-static
keep libgfortran libgfortran.so.5 build/libbacktrace
