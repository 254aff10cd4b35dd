// Every RTTI descriptor points at this vtable. So does that of a Rust panic, which must not need the C++ library.
// Its one slot is the destructor, which is never called.
extern void *const type_info_vtable[1] __asm__("??_7type_info@@6B@");
void *const type_info_vtable[1] = {0};
