// A program's entry point. WIDE and GUI choose among main, wmain, WinMain and wWinMain.
#include "startup.h"

#include <process.h>

// UCRT exports that mingw-w64's public headers do not declare.
enum { CONSOLE_APP = 1, GUI_APP = 2, UNEXPANDED_ARGUMENTS = 1 };
void _set_app_type(int);
int _seh_filter_exe(unsigned long, EXCEPTION_POINTERS *);
__declspec(noreturn) void terminate(void);
int _configure_narrow_argv(int), _initialize_narrow_environment(void);
int _configure_wide_argv(int), _initialize_wide_environment(void);
char **_get_initial_narrow_environment(void), *_get_narrow_winmain_command_line(void);
wchar_t **_get_initial_wide_environment(void), *_get_wide_winmain_command_line(void);

#if WIDE
#define CONFIGURE_ARGUMENTS _configure_wide_argv
#define INITIALIZE_ENVIRONMENT _initialize_wide_environment
#else
#define CONFIGURE_ARGUMENTS _configure_narrow_argv
#define INITIALIZE_ENVIRONMENT _initialize_narrow_environment
#endif

#if GUI
static int show_command(void) {
  STARTUPINFOW startup;
  GetStartupInfoW(&startup);
  return startup.dwFlags & STARTF_USESHOWWINDOW ? startup.wShowWindow : SW_SHOWDEFAULT;
}
#else
int main(int, char **, char **), wmain(int, wchar_t **, wchar_t **);
#endif

#if GUI && WIDE
#define ENTRY wWinMainCRTStartup
#define CALL_MAIN wWinMain(GetModuleHandleW(NULL), NULL, _get_wide_winmain_command_line(), show_command())
#elif GUI
#define ENTRY WinMainCRTStartup
#define CALL_MAIN WinMain(GetModuleHandleW(NULL), NULL, _get_narrow_winmain_command_line(), show_command())
#elif WIDE
#define ENTRY wmainCRTStartup
#define CALL_MAIN wmain(__argc, __wargv, _get_initial_wide_environment())
#else
#define ENTRY mainCRTStartup
#define CALL_MAIN main(__argc, __argv, _get_initial_narrow_environment())
#endif

// The standard wants the main thread's thread_local objects gone before any static one.
static void NTAPI before_exit_handlers(void *module, DWORD reason, void *reserved) {
  (void)module, (void)reason, (void)reserved;
  __abismith_destroy_thread_locals();
}

static LONG WINAPI terminate_if_thrown(EXCEPTION_POINTERS *unhandled) {
  const DWORD cxx_exception = 0xE06D7363;
  if (unhandled->ExceptionRecord->ExceptionCode == cxx_exception)
    terminate();
  return EXCEPTION_CONTINUE_SEARCH;
}

int ENTRY(void) {
  SetUnhandledExceptionFilter(terminate_if_thrown);
  _set_app_type(GUI ? GUI_APP : CONSOLE_APP);
  CONFIGURE_ARGUMENTS(UNEXPANDED_ARGUMENTS);
  INITIALIZE_ENVIRONMENT();
  _register_thread_local_exe_atexit_callback(before_exit_handlers);
  // The filter is what calls the handlers that signal() installs for SIGSEGV and its like.
  __try {
    exit(__abismith_construct_module() ? CALL_MAIN : 255);
  } __except (_seh_filter_exe(_exception_code(), _exception_info())) {
    _exit(_exception_code());
  }
}
