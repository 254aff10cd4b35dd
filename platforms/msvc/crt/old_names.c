// Functions that Microsoft supplies inline or through oldnames.lib, and mingw-w64 in libraries that are not linked.
#include <stdlib.h>
#include <sys/timeb.h>
#include <wchar.h>

// Streams have no orientation in the UCRT.
int fwide(FILE *stream, int mode) {
  (void)stream;
  return mode;
}

void ftime(struct timeb *now) { _ftime64((struct __timeb64 *)now); }
onexit_t onexit(onexit_t handler) { return atexit((void (*)(void))(void *)handler) == 0 ? handler : NULL; }
