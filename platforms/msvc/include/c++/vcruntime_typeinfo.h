// type_info as Microsoft's ABI lays it out.
#pragma once
#include <vcruntime_exception.h>

struct __std_type_info_data {
  const char *__undecorated;
  const char __decorated[1];
};
extern "C" int __std_type_info_compare(const __std_type_info_data *, const __std_type_info_data *);
extern "C" size_t __std_type_info_hash(const __std_type_info_data *);
extern "C" const char *__std_type_info_name(__std_type_info_data *, void *__cached_names);

class type_info {
  mutable __std_type_info_data __data_;

public:
  type_info(const type_info &) = delete;
  type_info &operator=(const type_info &) = delete;
  virtual ~type_info() noexcept;
  bool operator==(const type_info &__other) const noexcept { return __std_type_info_compare(&__data_, &__other.__data_) == 0; }
  bool operator!=(const type_info &__other) const noexcept { return !(*this == __other); }
  bool before(const type_info &__other) const noexcept { return __std_type_info_compare(&__data_, &__other.__data_) < 0; }
  size_t hash_code() const noexcept { return __std_type_info_hash(&__data_); }
  const char *name() const noexcept;
  const char *raw_name() const noexcept { return __data_.__decorated; }
};

namespace std {
using ::type_info;

class bad_cast : public exception {
public:
  bad_cast() noexcept : exception("bad cast", 1) {}
};

class bad_typeid : public exception {
public:
  bad_typeid() noexcept : exception("bad typeid", 1) {}
};
} // namespace std
