# shellcheck shell=sh
# A public struct has a member only without NDEBUG. The caller is from Clang, which records no declaration.
# check: app --against libpart.so
# error: layout-mismatch
# names: the member owner
# log: nothing

build() {
    put part.h 'struct table {' '#ifndef NDEBUG' 'void *owner;' '#endif' 'long count; };' 'void fill(struct table *);'
    put part.c '#include "part.h"' 'void fill(struct table *table) { table->count = 3; }'
    put main.c '#include "part.h"' 'int main(void) { struct table table = {0}; fill(&table); return table.count != 3; }'
    shared -g -DNDEBUG part.c -o libpart.so
    clang-19 -g "$(pick -UNDEBUG -DNDEBUG)" main.c -L. -lpart -o app
}

oracle() { load ./app; }
