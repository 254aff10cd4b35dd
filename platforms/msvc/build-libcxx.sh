#!/bin/bash
# Compiles libc++'s out-of-line parts against the ported headers, into one static library.
set -euo pipefail
here=$(dirname "$0")
cp -r /opt/libcxx-source/src libcxx
cp "$here"/{imported_streams,vcruntime_statics}.cpp libcxx
cd libcxx

# shellcheck source=platforms/msvc/edit.sh
source "$here/edit.sh"

for source in error_category.cpp functional.cpp memory.cpp string.cpp system_error.cpp vector.cpp; do
    edit "$source" 's/^_LIBCPP_\(BEGIN\|END\)_NAMESPACE_STD$/_ABISMITH_\1_MICROSOFT_STD/'
done
# These two are declared by headers that stay in std::__1.
edit memory.cpp '/^void\* align(/,/^}/{s/^void/inline namespace __1 { &/;s/^}/}}/}'
edit system_error.cpp '/^void __throw_system_error(/,/^}/{s/^void/inline namespace __1 { &/;s/^}/}}/}'
# The standard streams spell out their own mangled names, which include char_traits' namespace.
edit iostream.cpp '/char_traits@/{s/" _LIBCPP_ABI_NAMESPACE_STR$/"/;n;s/"@std@@@/"std@@@/}'

# Every Microsoft-built module gives its generic category the identity 3, so that theirs and ours compare equal.
edit system_error.cpp '/^class _LIBCPP_HIDDEN __generic_error_category/{n;s/$/ __generic_error_category() { __identity_ = reinterpret_cast<const void*>(3); }/}'
edit system_error.cpp '/^const error_category& generic_category/,/^}/{s/constexpr //;s/constinit //}'

# The ported control block is all inline.
edit memory.cpp '/^[a-z *_]*__shared_weak_count::.*}$/d'
edit memory.cpp '/^[a-z *_]*__shared_weak_count::.*{$/,/^}/d'

# Microsoft's static library has these, and is not here.
edit new.cpp 's/ && !defined(_LIBCPP_ABI_VCRUNTIME)//'
edit new_handler.cpp 's/!defined(_LIBCPP_ABI_VCRUNTIME)/1/'

# The C headers are mingw-w64's, though the compiler is not MinGW.
edit locale.cpp 's/defined(__MINGW32__)/1/'
# Facets are numbered on first use. Making the classic locale first numbers them alike in every module, so that one
# module can write to another's stream.
printf '%s\n' '#pragma init_seg(lib)' 'static const std::locale &numbered = std::locale::classic();' >>locale.cpp

# Left out: parallel algorithms, time zones, and what is kept only for old binaries.
printf '%s\n' ./*.cpp filesystem/*.cpp ryu/*.cpp support/win32/*.cpp |
    grep -v -e legacy_pointer_safety -e int128_builtins |
    xargs -P "$JOBS" -n 1 "$CXX" -std=c++23 -O2 -w -DNDEBUG -D_LIBCPP_BUILDING_LIBRARY -D_LIBCPP_REMOVE_TRANSITIVE_INCLUDES \
        -D_CRT_RAND_S -I. -ffunction-sections -fdata-sections -c
mkdir -p "$OUT/lib"
"$AR" rcs "$OUT/lib/c++.lib" ./*.o
