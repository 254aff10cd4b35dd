#!/bin/bash
# Copies libc++ 19's headers and gives a few types Microsoft's names and layouts.
# Every other type stays in std::__1, so a function that takes one from a Microsoft-built library fails to link.
set -euo pipefail
here=$(dirname "$0")
cp -r /opt/libcxx-source/include "$OUT/include/c++"
cp -r "$here/include/c++/." "$OUT/include/c++"
cd "$OUT/include/c++"

# shellcheck source=platforms/msvc/edit.sh
source "$here/edit.sh"

for header in __config __configuration/{abi,compiler,language,platform}.h; do
    edit "$header" 's|^/\* zig patch: instead of including __config_site.*|#include <__config_site>|'
done
# The C headers are mingw-w64's, so libc++ must not expect the additions in Microsoft's.
edit __config '/define _LIBCPP_MSVCRT /d'
# With _HAS_EXCEPTIONS=0 libc++ has a second std::exception, which loses its message in a copy. The linker keeps one of the two.
for header in __exception/exception.h new typeinfo; do
    edit "$header" '/^#/{s/defined(_HAS_EXCEPTIONS)/1/;s/_HAS_EXCEPTIONS/1/}'
done
# As Microsoft's library does, it keeps std::any's and std::function's types under /GR-.
edit __configuration/language.h 's/^#if !defined(__cpp_rtti) .*/#if !_HAS_STATIC_RTTI/'

for header in __fwd/{complex,memory,string,vector}.h __memory/{allocator,shared_ptr,unique_ptr}.h __string/char_traits.h \
    __system_error/error_{category,code,condition}.h __functional/function.h complex string vector; do
    edit "$header" 's/^_LIBCPP_\(BEGIN\|END\)_NAMESPACE_STD$/_ABISMITH_\1_MICROSOFT_STD/'
done
# These namespaces have members elsewhere in std::__1, and two of one name would be ambiguous.
for header in __fwd/string.h vector; do
    edit "$header" '/^namespace pmr {/,/^} \/\/ namespace pmr/{s/^namespace pmr {/inline namespace __1 { &/;s/^} \/\/ namespace pmr/} &/}'
done
for header in complex string; do
    edit "$header" '/^inline namespace literals {/,/^} \/\/ namespace literals/{s/^inline namespace literals {/inline namespace __1 { &/;s/^} \/\/ namespace literals/} &/}'
done
# <istream> and <ostream> define these, in std::__1.
for header in string __memory/shared_ptr.h; do
    edit "$header" '/^template <class _CharT, class _Traits, class _[A-Za-z]*>$/{N;N;/stream<_CharT, _Traits>&\n.*;$/s/.*/inline namespace __1 { & }/}'
done
# Declarations made in passing would name a second type in the wrong namespace.
edit __memory/allocator_traits.h '/^template <class>$/{N;/\nclass allocator;/d}'
edit __memory/allocator_traits.h 's|^#include <__config>|&\n#include <__fwd/memory.h>|'
for header in __memory/{shared_ptr,unique_ptr}.h; do
    edit "$header" '/^template <class _Tp>$/{N;/\nstruct _LIBCPP_TEMPLATE_VIS hash;/d}'
done
edit __iterator/wrap_iter.h 's/\(friend class\) \(_LIBCPP_TEMPLATE_VIS \)\?\(vector\|basic_string\);/\1 ::std::\3;/'
edit __iterator/wrap_iter.h 's|^#include <__config>|&\n#include <__fwd/string.h>\n#include <__fwd/vector.h>|'

edit __memory/allocator.h 's|^#include <new>|#include <abismith/allocate.h>|'
edit __memory/allocator.h 's/std::__libcpp_\(de\)\?allocate(/std::__microsoft_\1allocate(/'

replace __memory/shared_ptr.h '^class _LIBCPP_EXPORTED_FROM_ABI __shared_weak_count ' '^};' '#include <abismith/control_block.h>'

# std::function keeps its interface and gets new storage.
replace __functional/function.h '^class __value_func<_Rp(_ArgTypes...)> {' '^};' '#include <abismith/function_storage.h>'
edit __functional/function.h '/^class _LIBCPP_TEMPLATE_VIS function<_Rp(_ArgTypes...)>$/s/class /class __declspec(empty_bases) /'

replace string '^#ifdef _LIBCPP_ABI_ALTERNATE_STRING_LAYOUT' '^  __compressed_pair<__rep, allocator_type> __r_;' '#include <abismith/string_storage.h>'
replace string '^  __is_long() const _NOEXCEPT {' '^  }' '  __is_long() const _NOEXCEPT { return __r_.first().__capacity_ >= __min_cap; }'
edit string 's/__r_.first().__s.__is_long_ = false;/__r_.first().__become_short();/'
edit string 's/__r_.first().__l.__cap_  *= __s .*;/__r_.first().__capacity_ = __s - 1;/'
edit string 's/__r_.first().__l.__cap_ \* __endian_factor/__r_.first().__capacity_ + 1/'
edit string '/__r_.first().__[ls].__is_long_/d'
# A constant expression cannot write the buffer while it reads the pointer, and shrinking is only a request.
edit string 's/::__shrink_or_extend(size_type __target_capacity) {$/&\n  if (__libcpp_is_constant_evaluated() \&\& __fits_in_sso(__target_capacity)) return;/'
edit string 's/__r_.first().__[ls].__size_/__r_.first().__size_/'
edit string 's/__r_.first().__l.__data_/__r_.first().__pointer_/'
edit string 's/__r_.first().__s.__data_/__r_.first().__buffer_/'

# Microsoft's vtable has message() straight after name(), and categories are compared by an identity member.
category=__system_error/error_category.h
edit $category '/^  virtual string message(int __ev) const = 0;/d'
edit $category 's/^  virtual const char\* name() const _NOEXCEPT = 0;/&\n  virtual string message(int) const = 0;\n  const void* __identity_ = this;/'
edit $category 's/return this \(==\|<\) &__rhs;/return __identity_ \1 __rhs.__identity_;/'
edit $category 's/(this, std::addressof(__rhs))/(__identity_, __rhs.__identity_)/'

# Microsoft's holds two pointers where libc++'s holds a pointer and a size.
edit initializer_list 's/size_t __size_;/const _Ep* __end_;/'
edit initializer_list 's/__size_(__s)/__end_(__b + __s)/; s/__size_(0)/__end_(nullptr)/'
edit initializer_list 's/return __size_;/return __end_ - __begin_;/; s/__begin_ + __size_/__end_/'
