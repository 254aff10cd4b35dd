/* mingw-w64 defines Microsoft's intrinsics here for GCC. For this target Clang has them all, and the two would clash. */
#include <intrin.h>
