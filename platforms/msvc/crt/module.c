// Runs a module's static constructors and destructors.
#include "startup.h"

#include <process.h>

typedef int (*c_initializer)(void);

IN_SECTION(".CRT$XIA") static const c_initializer c_first = 0;
IN_SECTION(".CRT$XIZ") static const c_initializer c_last = 0;
IN_SECTION(".CRT$XCA") static const procedure constructors_first = 0;
IN_SECTION(".CRT$XCZ") static const procedure constructors_last = 0;
IN_SECTION(".CRT$XTA") static const procedure destructors_first = 0;
IN_SECTION(".CRT$XTZ") static const procedure destructors_last = 0;
#pragma comment(linker, "/merge:.CRT=.rdata")

// A DLL's handlers must run when it is unloaded, so they cannot go in the process's table.
static _onexit_table_t dll_exit_handlers;

int atexit(procedure handler) {
  return __mingw_module_is_dll ? _register_onexit_function(&dll_exit_handlers, (_onexit_t)(void *)handler)
                               : _crt_atexit(handler);
}

// The pointers are volatile because the compiler takes the ends of a table for unrelated objects.
void __abismith_run_table(const procedure *first, const procedure *last) {
  for (const procedure *volatile entry = first; entry != last; entry++)
    if (*entry)
      (*entry)();
}

static void run_destructor_table(void) { __abismith_run_table(&destructors_first, &destructors_last); }

BOOL __abismith_construct_module(void) {
  _initialize_onexit_table(&dll_exit_handlers);
  atexit(run_destructor_table);
  for (const c_initializer *volatile entry = &c_first; entry != &c_last; entry++)
    if (*entry && (*entry)() != 0)
      return FALSE;
  __abismith_run_table(&constructors_first, &constructors_last);
  __dyn_tls_on_demand_init();
  return TRUE;
}

void __abismith_destroy_dll(void) {
  __abismith_destroy_thread_locals();
  _execute_onexit_table(&dll_exit_handlers);
}
