# shellcheck shell=sh
# A dylib re-exports the one that has the function.
# check: main.o --against libouter.dylib

build() {
    put main.c 'int one(void); int main(void) { return one(); }'
    put one.c 'int one(void) { return 0; }'
    apple main.c one.c
    ld64 -dylib one.o -install_name @loader_path/libinner.dylib -o libinner.dylib
    ld64 -dylib -reexport_library libinner.dylib -o libouter.dylib
}

oracle() {
    ld64 main.o libouter.dylib
}
