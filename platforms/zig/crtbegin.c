// Names a module to __cxa_atexit, and runs the module's destructors when it is unloaded. Zig has no such object.

// FreeBSD's start-up code has one for a program.
__attribute__((weak, visibility("hidden"))) void *__dso_handle = &__dso_handle;

__attribute__((weak)) void __cxa_finalize(void *);

__attribute__((destructor)) static void finalize(void) {
  if (__cxa_finalize)
    __cxa_finalize(&__dso_handle);
}
