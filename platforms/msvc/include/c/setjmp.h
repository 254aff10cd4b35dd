/* setjmp as Clang expects it for Microsoft's ABI: the compiler supplies the frame that mingw-w64's macro passes. */
#pragma once
#include <crtdefs.h>

typedef struct __declspec(align(16)) _SETJMP_FLOAT128 {
  unsigned long long Part[2];
} jmp_buf[16];

#ifdef __cplusplus
extern "C" {
#endif
int _setjmp(jmp_buf);
__declspec(noreturn) void longjmp(jmp_buf, int);
#ifdef __cplusplus
}
#endif

#define setjmp _setjmp
