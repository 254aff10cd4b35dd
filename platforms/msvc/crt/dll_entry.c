// A DLL's entry point.
#include "startup.h"

BOOL WINAPI DllMain(HINSTANCE module, DWORD reason, void *reserved);

BOOL WINAPI __abismith_default_dll_main(HINSTANCE module, DWORD reason, void *reserved) {
  (void)module, (void)reason, (void)reserved;
  return TRUE;
}
#pragma comment(linker, "/alternatename:DllMain=__abismith_default_dll_main")

// When attaching fails, the loader calls again to detach, which runs the destructors.
BOOL WINAPI _DllMainCRTStartup(HINSTANCE module, DWORD reason, void *reserved) {
  if (reason == DLL_PROCESS_ATTACH) {
    __mingw_module_is_dll = 1;
    if (!__abismith_construct_module())
      return FALSE;
  }
  BOOL accepted = DllMain(module, reason, reserved);
  if (reason == DLL_PROCESS_DETACH)
    __abismith_destroy_dll();
  return accepted;
}
