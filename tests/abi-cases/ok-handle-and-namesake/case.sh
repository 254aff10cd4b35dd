# shellcheck shell=sh
# Each side has a header internal.h with its own struct context. The library's is an opaque handle.
# check: app --against libpart.so

build() {
    mkdir own part
    put part/internal.h 'struct context { double scale; void *cache; int id; };'
    put own/internal.h 'struct context { int id; char name[8]; short flags; };'
    put api.h 'struct context *start(void);' 'int id(struct context *);'
    put part.c '#include "part/internal.h"' 'struct context *start(void) { static struct context one; return &one; }' \
        'int id(struct context *it) { return it->id; }'
    put main.c '#include "own/internal.h"' '#include "api.h"' 'int main(void) { struct context mine = {0}; return id(start()) + mine.id; }'
    shared -g part.c -o libpart.so
    gcc -g main.c -L. -lpart -o app
}

oracle() { load ./app; }
