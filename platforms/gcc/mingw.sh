#!/bin/bash
# Joins Debian's MinGW GCC and its gfortran into one installation.
set -euo pipefail
# shellcheck source=platforms/gcc/compilers.sh
source "$(dirname "$0")/compilers.sh"
folder=usr/lib/gcc/$TRIPLE/12-posix

install_compilers posix "$TRIPLE"
link_compiler_folder "$folder"
ln -s "/opt/debian-gfortran/$folder/libgfortran.dll.a" "$OUT/$folder"
ln -s "/opt/debian-gcc/usr/$TRIPLE" "$OUT/usr"
mkdir "$OUT/sysroot"
ln -s "/opt/debian-gcc/usr/$TRIPLE" "$OUT/sysroot/usr"
[[ $TRIPLE != i686-* ]] || bash "$(dirname "$0")/mingw-sjlj.sh"
