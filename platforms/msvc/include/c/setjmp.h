/* mingw-w64's macro clashes with Clang's <intrin.h>, and Clang's own _setjmp loses its frame under -fno-builtin. */
#pragma once
#include <crtdefs.h>

#ifdef __aarch64__
typedef unsigned long long jmp_buf[24];
#else
typedef struct __declspec(align(16)) _SETJMP_FLOAT128 {
  unsigned long long Part[2];
} jmp_buf[16];
#endif

#ifdef __cplusplus
extern "C" {
#endif
__attribute__((returns_twice)) int __intrinsic_setjmp(jmp_buf, void *__frame);
__attribute__((returns_twice)) int __intrinsic_setjmpex(jmp_buf, void *__frame);
__declspec(noreturn) void longjmp(jmp_buf, int);
#ifdef __cplusplus
}
#endif

#ifdef __aarch64__
#define setjmp(buffer) __intrinsic_setjmpex((buffer), __builtin_sponentry())
#else
#define setjmp(buffer) __intrinsic_setjmp((buffer), __builtin_frame_address(0))
#endif
