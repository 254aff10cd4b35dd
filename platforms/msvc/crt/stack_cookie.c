// -fstack-protector, which is Microsoft's /GS.
#define _CRT_RAND_S
#include "startup.h"

unsigned long long __security_cookie;

// It runs before any constructor, and no protected frame is live then.
static int choose_cookie(void) {
  unsigned high, low;
  if (rand_s(&high) != 0 || rand_s(&low) != 0)
    return 1;
  __security_cookie = (unsigned long long)high << 32 | low;
  return 0;
}
IN_SECTION(".CRT$XIAB") static int (*const on_start)(void) = choose_cookie;

// Callers keep their result in registers across this call, so it may touch none. The last instruction is __fastfail.
__attribute__((naked)) void __security_check_cookie(void) {
#ifdef __aarch64__
  __asm__("adrp x17, __security_cookie\n"
          "ldr x17, [x17, :lo12:__security_cookie]\n"
          "cmp x0, x17\n"
          "b.ne 1f\n"
          "ret\n"
          "1: mov x0, #2\n"
          "brk #0xf003");
#else
  __asm__("cmpq __security_cookie(%rip), %rcx\n"
          "jne 1f\n"
          "ret\n"
          "1: movl $2, %ecx\n"
          "int $0x29");
#endif
}
