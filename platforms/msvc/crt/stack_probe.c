// Touches each page of a large stack frame. libgcc's routine has the same contract as Microsoft's.
__attribute__((naked)) void __chkstk(void) { __asm__("jmp ___chkstk_ms"); }
