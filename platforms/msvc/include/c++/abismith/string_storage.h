// basic_string's members, included in place of libc++'s. Microsoft's string has 16 bytes that hold the text or
// point to it, then the size, then the capacity without the terminator. The capacity says which form is in use.
enum { __min_cap = 16 / sizeof(value_type) < 1 ? 1 : 16 / sizeof(value_type) };
static const size_type __endian_factor = 1;

struct __rep {
  union {
    value_type __buffer_[__min_cap];
    pointer __pointer_;
  };
  size_type __size_;
  size_type __capacity_;

  _LIBCPP_CONSTEXPR_SINCE_CXX14 __rep() noexcept : __buffer_(), __size_(0), __capacity_(__min_cap - 1) {}

  _LIBCPP_CONSTEXPR_SINCE_CXX14 void __become_short() noexcept {
    // A constant expression must assign to a member of a union before it may use it.
    if (__libcpp_is_constant_evaluated() && __capacity_ >= __min_cap)
      __buffer_[0] = value_type();
    __capacity_ = __min_cap - 1;
  }
};

__compressed_pair<__rep, allocator_type> __r_;
