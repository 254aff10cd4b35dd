// Preloaded into a compiler's driver, so that what it draws depends on ABISMITH_SEED alone.
#include <stdint.h>
#include <stdlib.h>

static uint64_t state;

void srand(unsigned ignored) {
    (void)ignored;
    const char *seed = getenv("ABISMITH_SEED");
    state = seed ? strtoull(seed, NULL, 16) : 0;
    // The programs that it starts would all draw the same names.
    unsetenv("LD_PRELOAD");
}

int rand(void) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (int)(state >> 33);
}
