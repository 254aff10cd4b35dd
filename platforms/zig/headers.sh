#!/bin/bash
# Merges the folders that Zig searches into one, and writes into the headers what Zig would define on the command line.
set -euo pipefail
# shellcheck source=platforms/zig/zig.sh
source "$(dirname "$0")/zig.sh"

: >empty.cpp
ZIG_VERBOSE_CC=1 zig_driver c++ -c empty.cpp -o empty.o 2>&1 | tr ' ' '\n' >arguments.txt
cxx=$OUT/include/c++/v1

# Zig prints these relative to the current folder. The first has the last word.
grep 'lib/libc/include/' arguments.txt | tac | while read -r folder; do
    [[ ! -d $folder ]] || cp -rs --remove-destination "$(realpath "$folder")/." "$OUT/include"
done
mkdir -p "$cxx"
cp -rs --remove-destination /opt/zig/lib/libcxx/include/. /opt/zig/lib/libcxxabi/include/. "$cxx"

# Usage: prepend LINE HEADER...
prepend() { sed -i "1i $1" "${@:2}"; }
definitions() { sed -n "/^-D$1/{s/^-D/#define /; /=/!s/\$/=1/; s/=/ /; p}" arguments.txt; }

{
    echo '#pragma once'
    # A build may choose its own.
    definitions _LIBCPP | sed 's/_LIBCPP_HARDENING_MODE /_LIBCPP_HARDENING_MODE_DEFAULT /'
    # The old function std::unexpected would hide C++23's class of that name.
    printf '%s\n' '#if __cplusplus > 202002L' '#undef _LIBCPP_ENABLE_CXX17_REMOVED_UNEXPECTED_FUNCTIONS' '#endif'
    definitions _LIBCXXABI
    # Each module has its own copy of the standard types' descriptors, so a catch must compare them by name.
    [[ $ZIG_TARGET == aarch64-macos* ]] || echo '#define _LIBCPP_TYPEINFO_COMPARISON_IMPLEMENTATION 2'
} >"$cxx/__config_site"
# On Windows the annotations would import from a DLL. Elsewhere they keep libc++'s inline code out of a library's exports.
[[ $ZIG_TARGET == *-windows-* ]] || sed -i /_DISABLE_VISIBILITY_ANNOTATIONS/d "$cxx/__config_site"
prepend '#include <__config_site>' "$cxx/__config" "$cxx"/__configuration/*.h "$cxx/__cxxabi_config.h"

case $ZIG_TARGET in
    *-linux-gnu*) prepend "$(definitions __GLIBC_MINOR__)" "$OUT/include/features.h" ;;
    *-freebsd*) prepend "$(definitions __FreeBSD_version)" "$OUT"/include/{osreldate,sys/param,sys/cdefs}.h ;;
esac
