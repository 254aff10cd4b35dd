// What the start-up objects share. Together they replace the static part of Microsoft's msvcrt.lib.
#pragma once
#include <stdlib.h>
#include <windows.h>

typedef void (*procedure)(void);

// The linker sorts sections by the text after `$`, so entries in $A and $Z bracket a table.
#define IN_SECTION(name) __attribute__((section(name), used))

// Set by whichever entry point is linked. mingw-w64's UCRT library reads it too.
extern char __mingw_module_is_dll;

void __abismith_run_table(const procedure *first, const procedure *last);
BOOL __abismith_construct_module(void);
void __abismith_destroy_dll(void);
void __abismith_destroy_thread_locals(void);
void __dyn_tls_on_demand_init(void);
