// Thread-local storage: the directory that the loader reads, and thread_local constructors and destructors.
#include "startup.h"

ULONG _tls_index;
IN_SECTION(".tls") char _tls_start = 0;
IN_SECTION(".tls$ZZZ") char _tls_end = 0;
IN_SECTION(".CRT$XLA") static const PIMAGE_TLS_CALLBACK callbacks_first = 0;
IN_SECTION(".CRT$XLZ") static const PIMAGE_TLS_CALLBACK callbacks_last = 0;
IN_SECTION(".CRT$XDA") static const procedure constructors_first = 0;
IN_SECTION(".CRT$XDZ") static const procedure constructors_last = 0;

const IMAGE_TLS_DIRECTORY64 _tls_used = {
    .StartAddressOfRawData = (ULONGLONG)&_tls_start,
    .EndAddressOfRawData = (ULONGLONG)&_tls_end,
    .AddressOfIndex = (ULONGLONG)&_tls_index,
    .AddressOfCallBacks = (ULONGLONG)(&callbacks_first + 1),
};

// Compiled code tests this before it uses a thread_local, for threads that are older than the DLL.
__declspec(thread) unsigned char __tls_guard;

void __dyn_tls_on_demand_init(void) {
  if (__tls_guard)
    return;
  __tls_guard = 1;
  __abismith_run_table(&constructors_first, &constructors_last);
}

struct pending_destructor {
  procedure destroy;
  struct pending_destructor *earlier;
};
static __declspec(thread) struct pending_destructor *latest;

int __tlregdtor(procedure destroy) {
  struct pending_destructor *pending = malloc(sizeof *pending);
  if (!pending)
    return -1;
  *pending = (struct pending_destructor){destroy, latest};
  latest = pending;
  return 0;
}

void __abismith_destroy_thread_locals(void) {
  while (latest) {
    struct pending_destructor pending = *latest;
    free(latest);
    latest = pending.earlier;
    pending.destroy();
  }
}

// Objects with a thread_local constructor ask the linker for this name.
void NTAPI __dyn_tls_init(void *module, DWORD reason, void *reserved) {
  (void)module, (void)reserved;
  if (reason == DLL_THREAD_ATTACH)
    __dyn_tls_on_demand_init();
  else if (reason == DLL_THREAD_DETACH)
    __abismith_destroy_thread_locals();
}
IN_SECTION(".CRT$XLC") static const PIMAGE_TLS_CALLBACK on_thread_event = __dyn_tls_init;
