# shellcheck shell=sh
# A library needs another, which is only in a folder of -L. The linker does not look there.
# check: -- gcc main.o -L. -lmapper -o app
# error: missing-library
# names: -rpath-link

build() {
    put pool.c 'int pool_take(void) { return 0; }'
    put mapper.c 'int pool_take(void); int map(void) { return pool_take(); }'
    put main.c 'int map(void); int main(void) { return map(); }'
    shared pool.c -o libpool.so
    shared mapper.c -L. -lpool -Wl,-rpath,"$(pick /nowhere "\$ORIGIN")" -o libmapper.so
    gcc -c main.c
}

oracle() {
    gcc main.o -L. -lmapper -o app
}
