# shellcheck shell=sh
# A 16-byte atomic operation is a call to libatomic.
# check: -- gcc main.o @flags -o app
# error: system-library
# names: -latomic

build() {
    put main.c '__int128 wide; int main(void) { return __atomic_load_n(&wide, __ATOMIC_SEQ_CST); }'
    gcc -c main.c -o main.o
    put flags "$(pick '' '-latomic')"
}

oracle() {
    gcc main.o @flags -o app
}
