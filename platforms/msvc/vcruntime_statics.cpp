// The C++ definitions that Microsoft keeps in a static library rather than in vcruntime140.dll.
#include <typeinfo>

// Every RTTI descriptor points at this vtable. Its one slot is the destructor, which is never called.
extern void *const type_info_vtable[1] __asm__("??_7type_info@@6B@");
void *const type_info_vtable[1] = {};

const char *type_info::name() const noexcept {
  // The runtime keeps the names it has undecorated on this list.
  alignas(16) static void *cached_names[2];
  return __std_type_info_name(&__data_, cached_names);
}
