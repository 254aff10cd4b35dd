# shellcheck shell=sh
# On a 32-bit CPU, a header renames a function for 64-bit offsets.
# check: main.o --against libseek.so
# error: name-decoration
# names: _FILE_OFFSET_BITS

build() {
    put seek.h '#if _FILE_OFFSET_BITS == 64' '#define seek seek_64' '#endif' 'int seek(void);'
    put seek.c '#include "seek.h"' 'int seek(void) { return 0; }'
    put main.c '#include "seek.h"' 'int main(void) { return seek(); }'
    armhf -shared -fPIC seek.c -o libseek.so
    armhf -D_FILE_OFFSET_BITS="$(pick 64 32)" -c main.c
}

oracle() {
    armhf main.o libseek.so -o app
}
