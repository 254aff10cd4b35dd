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

// Callers keep their result in registers across this call, so it may touch none. `int 0x29` is __fastfail.
__attribute__((naked)) void __security_check_cookie(void) {
  __asm__("cmpq __security_cookie(%rip), %rcx\n"
          "jne 1f\n"
          "ret\n"
          "1: movl $2, %ecx\n"
          "int $0x29");
}
