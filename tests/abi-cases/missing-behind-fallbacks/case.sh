# shellcheck shell=sh
# A member brings a chain of fallbacks, which pulls another member that lacks a symbol.
# check: main.obj --against all.lib
# error: missing-symbol
# names: $gone

build() {
    put main.c 'int hook(void), two(void); int main(void) { return hook() + two(); }'
    put two.c '#pragma comment(linker, "/alternatename:hook=middle /alternatename:middle=usual")' 'int two(void) { return 0; }'
    put usual.c "int \$gone(void); int usual(void) { return \$gone(); } $(pick '' "int \$gone(void) { return 0; }")"
    msvc main.c two.c usual.c
    archive all.lib two.obj usual.obj
}

oracle() {
    link_exe main.obj all.lib
}
