# shellcheck shell=sh
# One object of a link was compiled with -fshort-enums.
# check: -- gcc main.o libpart.a -o app
# error: layout-mismatch
# names: -fshort-enums
# log: nothing

build() {
    put part.h 'enum kind { ONE, TWO };' 'struct item { enum kind kind; char level; };' 'int level(struct item *);'
    put part.c '#include "part.h"' 'int level(struct item *item) { return item->level; }'
    put main.c '#include "part.h"' 'int main(void) { struct item item = {TWO, 5}; return level(&item) != 5; }'
    gcc -g -c "$(pick -fshort-enums -O0)" part.c
    gcc -g -c main.c
    archive libpart.a part.o
}

oracle() { gcc main.o libpart.a -o app && ./app; }
