#!/bin/bash
# Makes one static libc++ of Zig's libc++ and libc++abi.
set -euo pipefail
# shellcheck source=platforms/zig/zig.sh
source "$(dirname "$0")/zig.sh"

mkdir -p "$OUT/lib"
restore_zig_cache
collect_runtimes c++ cxx
cd cxx
abi=$(find . -name '*c++abi.*')
library=$(find . -name '*c++.*')
# This matches a catch to a throw, and must compare types as headers.sh has the headers do. Windows does so already.
if [[ $ZIG_TARGET != *-windows-* && $ZIG_TARGET != aarch64-macos* ]]; then
    zig_driver c++ -std=c++23 -w -fPIC -fvisibility=hidden -ffunction-sections -D_LIBCXXABI_BUILDING_LIBRARY \
        -D_LIBCPP_BUILDING_LIBRARY -D_LIBCPP_TYPEINFO_COMPARISON_IMPLEMENTATION=2 \
        -c /opt/zig/lib/libcxxabi/src/private_typeinfo.cpp -o private_typeinfo.o
    llvm-ar d "$abi" private_typeinfo.o
    llvm-ar q "$abi" private_typeinfo.o
fi
merge_archives "$OUT/lib/libc++.a" "$abi" "$library"
