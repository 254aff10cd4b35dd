# shellcheck shell=sh
# An object that was compiled with -fno-pic goes into a position-independent program.
# check: -- gcc -pie main.o -o app
# error: not-pic
# names: -no-pie

build() {
    put main.c 'int puts(const char *); int main(void) { return puts("text"); }'
    gcc "$(pick -fno-pic -fPIE)" -c main.c
}

oracle() {
    gcc -pie main.o -o app
}
