// Clang calls _setjmp, which vcruntime140.dll exports under another name. A jump leaves the caller's frame as it is.
__attribute__((naked)) void __abismith_setjmp(void) __asm__("_setjmp");
__attribute__((naked)) void __abismith_setjmp(void) { __asm__("jmp __intrinsic_setjmp"); }
