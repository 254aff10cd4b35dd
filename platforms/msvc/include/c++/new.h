// What libc++'s <new> expects Microsoft's runtime headers to declare.
#pragma once
#include <vcruntime_exception.h>

namespace std {
struct nothrow_t {
  explicit nothrow_t() = default;
};
extern const nothrow_t nothrow;
#ifdef __cpp_aligned_new
enum class align_val_t : size_t {};
#endif

typedef void (*new_handler)();
new_handler set_new_handler(new_handler) noexcept;
new_handler get_new_handler() noexcept;
} // namespace std

#define _ABISMITH_DECLARE_ALLOCATION(...)                                                \
  void *operator new(size_t, ##__VA_ARGS__);                                             \
  void *operator new[](size_t, ##__VA_ARGS__);                                           \
  void *operator new(size_t, ##__VA_ARGS__, const std::nothrow_t &) noexcept;            \
  void *operator new[](size_t, ##__VA_ARGS__, const std::nothrow_t &) noexcept;          \
  void operator delete(void *, ##__VA_ARGS__) noexcept;                                  \
  void operator delete[](void *, ##__VA_ARGS__) noexcept;                                \
  void operator delete(void *, size_t, ##__VA_ARGS__) noexcept;                          \
  void operator delete[](void *, size_t, ##__VA_ARGS__) noexcept;                        \
  void operator delete(void *, ##__VA_ARGS__, const std::nothrow_t &) noexcept;          \
  void operator delete[](void *, ##__VA_ARGS__, const std::nothrow_t &) noexcept;

_ABISMITH_DECLARE_ALLOCATION()
#ifdef __cpp_aligned_new
_ABISMITH_DECLARE_ALLOCATION(std::align_val_t)
#endif
#undef _ABISMITH_DECLARE_ALLOCATION

inline void *operator new(size_t, void *__place) noexcept { return __place; }
inline void *operator new[](size_t, void *__place) noexcept { return __place; }
inline void operator delete(void *, void *) noexcept {}
inline void operator delete[](void *, void *) noexcept {}
