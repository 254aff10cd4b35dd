# shellcheck shell=sh
# An object of data alone may be for any machine.
# check: main.obj --against value.lib

build() {
    put main.c 'extern int value; int main(void) { return value; }'
    put value.c 'int value = 0;'
    msvc main.c value.c
    printf '\0\0' | dd of=value.obj conv=notrunc status=none
    archive value.lib value.obj
}

oracle() {
    link_exe main.obj value.lib
}
