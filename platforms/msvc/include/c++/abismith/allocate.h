// Microsoft's std::allocator aligns a block of 4096 bytes or more to 32, and keeps the real pointer in the word
// before it. A vector or string that changes sides must be freed by the same rule.
#pragma once
#include <new>

namespace std {
const size_t __big_block = 4096;
const size_t __big_alignment = 32;

#ifdef __cpp_aligned_new
inline align_val_t __extended_alignment(size_t __size, size_t __alignment) {
  return align_val_t(__size >= __big_block && __alignment < __big_alignment ? __big_alignment : __alignment);
}
#endif

inline void *__microsoft_allocate(size_t __size, [[__maybe_unused__]] size_t __alignment) {
#ifdef __cpp_aligned_new
  if (__alignment > __STDCPP_DEFAULT_NEW_ALIGNMENT__)
    return ::operator new(__size, std::__extended_alignment(__size, __alignment));
#endif
  if (__size < __big_block)
    return ::operator new(__size);
  const size_t __slack = sizeof(void *) + __big_alignment - 1;
  if (__size + __slack < __size)
    std::__throw_bad_array_new_length();
  void *__block = ::operator new(__size + __slack);
  void **__aligned = reinterpret_cast<void **>((reinterpret_cast<size_t>(__block) + __slack) & ~(__big_alignment - 1));
  __aligned[-1] = __block;
  return __aligned;
}

inline void __microsoft_deallocate(void *__memory, size_t __size, [[__maybe_unused__]] size_t __alignment) noexcept {
#ifdef __cpp_aligned_new
  if (__alignment > __STDCPP_DEFAULT_NEW_ALIGNMENT__)
    return ::operator delete(__memory, std::__extended_alignment(__size, __alignment));
#endif
  ::operator delete(__size < __big_block ? __memory : static_cast<void **>(__memory)[-1]);
}
} // namespace std
