// The C++ definitions that Microsoft keeps in a static library rather than in vcruntime140.dll.
#include <typeinfo>

const char *type_info::name() const noexcept {
  // The runtime keeps the names it has undecorated on this list.
  alignas(16) static void *cached_names[2];
  return __std_type_info_name(&__data_, cached_names);
}
