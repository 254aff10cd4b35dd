// Preloaded into a compiler's driver and the programs that it starts, so that each draws the same on every run.
#include <stdint.h>
#include <stdlib.h>

static uint64_t state;

// The arguments keep two programs from drawing the same names. A response file's own name is random.
__attribute__((constructor)) static void seed(int count, char **arguments) {
    const char *given = getenv("ABISMITH_SEED");
    state = given ? strtoull(given, NULL, 16) : 0;
    for (int at = 0; at < count; at++) {
        if (arguments[at][0] == '@') continue;
        for (const char *letter = arguments[at]; *letter; letter++) state = (state ^ (unsigned char)*letter) * 0x100000001b3u;
    }
}

void srand(unsigned ignored) { (void)ignored; }

int rand(void) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (int)(state >> 33);
}
