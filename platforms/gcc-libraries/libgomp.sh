#!/bin/bash
# GCC's OpenMP runtime.
set -euo pipefail
# shellcheck source=platforms/gcc-libraries/build.sh
source "$(dirname "$0")/build.sh"

unpack libgomp
# The initial-exec model of thread-local storage would keep musl from loading it with dlopen.
sed -i 's/-ftls-model=initial-exec//' source/libgomp/configure.tgt
FC=no build libgomp --disable-static --disable-werror
keep libgomp libgomp.so.1
