// Touches each page of a large stack frame.
#ifdef __aarch64__
// x15 has the frame's size in units of 16 bytes. Only x16 and x17 may change.
__attribute__((naked)) void __chkstk(void) {
  __asm__("lsl x16, x15, #4\n"
          "mov x17, sp\n"
          "1: sub x17, x17, #4096\n"
          "subs x16, x16, #4096\n"
          "ldr xzr, [x17]\n"
          "b.gt 1b\n"
          "ret");
}
#else
// libgcc's routine has the same contract as Microsoft's.
__attribute__((naked)) void __chkstk(void) { __asm__("jmp ___chkstk_ms"); }
#endif
