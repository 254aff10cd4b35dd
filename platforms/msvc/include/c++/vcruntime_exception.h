// std::exception with the layout and vtable that Microsoft-built libraries throw and catch.
#pragma once
#include <stddef.h>

struct __std_exception_data {
  const char *__what;
  bool __owned;
};
extern "C" void __std_exception_copy(const __std_exception_data *, __std_exception_data *);
extern "C" void __std_exception_destroy(__std_exception_data *);

namespace std {
class exception {
  __std_exception_data __data_ = {};

public:
  exception() noexcept {}
  explicit exception(const char *__message) noexcept {
    __std_exception_data __borrowed = {__message, true};
    __std_exception_copy(&__borrowed, &__data_);
  }
  // For a literal, which needs no copy.
  exception(const char *__literal, int) noexcept : __data_{__literal, false} {}
  exception(const exception &__other) noexcept { __std_exception_copy(&__other.__data_, &__data_); }
  exception &operator=(const exception &__other) noexcept {
    if (this != &__other) {
      __std_exception_destroy(&__data_);
      __std_exception_copy(&__other.__data_, &__data_);
    }
    return *this;
  }
  virtual ~exception() noexcept { __std_exception_destroy(&__data_); }
  virtual const char *what() const { return __data_.__what ? __data_.__what : "Unknown exception"; }
};

class bad_exception : public exception {
public:
  bad_exception() noexcept : exception("bad exception", 1) {}
};

class bad_alloc : public exception {
  friend class bad_array_new_length;
  explicit bad_alloc(const char *__literal) noexcept : exception(__literal, 1) {}

public:
  bad_alloc() noexcept : bad_alloc("bad allocation") {}
};

class bad_array_new_length : public bad_alloc {
public:
  bad_array_new_length() noexcept : bad_alloc("bad array new length") {}
};
} // namespace std
