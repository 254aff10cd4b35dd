# shellcheck shell=sh
# A program calls a library that only another library names.
# check: -- gcc main.o ./libmapper.so -o app
# error: missing-library
# names: libpool.so.2

build() {
    put pool.c 'int pool_take(void) { return 0; }'
    put mapper.c 'int pool_take(void); int map(void) { return pool_take(); }'
    put main.c "int map(void), pool_take(void); int main(void) { return map() + $(pick 'pool_take()' 0); }"
    shared pool.c -Wl,-soname,libpool.so.2 -o libpool.so.2
    shared mapper.c libpool.so.2 -Wl,-rpath,"\$ORIGIN" -o libmapper.so
    gcc -c main.c
}

oracle() {
    gcc main.o ./libmapper.so -o app
}
