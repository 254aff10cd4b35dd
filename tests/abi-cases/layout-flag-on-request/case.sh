# shellcheck shell=sh
# A macro adds a flag to an enumerator, and the library serves callers with and without it.
# check: app --against libpart.so
# warning: layout-mismatch
# names: QUERY_HOST

build() {
    put part.h 'enum query { WIDE = 0x100, QUERY_HOST = 1 | (MODERN ? WIDE : 0) };' 'int kind(enum query);'
    put part.c '#include "part.h"' 'int kind(enum query query) { return query & ~WIDE; }'
    put main.c '#include "part.h"' 'int main(void) { return kind(QUERY_HOST) != 1; }'
    shared -g -DMODERN=1 part.c -o libpart.so
    gcc -g -DMODERN=0 main.c -L. -lpart -o app
}

oracle() { load ./app; }
