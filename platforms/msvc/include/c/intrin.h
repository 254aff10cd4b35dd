/* mingw-w64's <windows.h> makes macros of a few names that Clang's <intrin.h> declares as functions. */
#undef _ReadBarrier
#undef _ReadWriteBarrier
#undef _WriteBarrier
#include_next <intrin.h>
