# shellcheck shell=sh
# The library makes every object, and has private members after the public ones.
# check: app --against libpart.so

build() {
    put part.h 'struct stream { int position;' '#ifdef INSIDE' 'char buffer[64];' '#endif' '};' 'struct stream *open_stream(void); void advance(struct stream *);'
    put part.c '#include "part.h"' 'struct stream *open_stream(void) { static struct stream one; return &one; }' 'void advance(struct stream *it) { it->buffer[it->position++] = 1; }'
    put main.c '#include "part.h"' 'int main(void) { struct stream *it = open_stream(); advance(it); return it->position != 1; }'
    shared -g -DINSIDE part.c -o libpart.so
    gcc -g main.c -L. -lpart -o app
}

oracle() { load ./app; }
