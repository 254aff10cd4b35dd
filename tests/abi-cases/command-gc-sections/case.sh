# shellcheck shell=sh
# Only an unused function wants a symbol, so --gc-sections mends the link.
# check: -- gcc main.o @flags -o app
# error: missing-symbol
# names: absent

build() {
    put main.c 'int absent(void); int unused(void) { return absent(); } int main(void) { return 0; }'
    gcc -ffunction-sections -c main.c
    put flags "$(pick '' -Wl,--gc-sections)"
}

oracle() {
    gcc main.o @flags -o app
}
