# shellcheck shell=sh
# A library's array has grown since the program made room for it. Neither file has debug information.
# check: app --against libpart.so
# hazard: layout-mismatch
# names: bytes in app
# log: nothing

build() {
    put part.c 'int table[SIZE] = {[SIZE - 1] = 7};' 'int last(void) { return table[SIZE - 1]; }'
    put main.c 'extern int table[];' 'int last(void);' 'int main(void) { return table[0] + last() != 7; }'
    shared -DSIZE=2 part.c -o libpart.so
    gcc main.c -L. -lpart -o app
    shared -DSIZE="$(pick 8 2)" part.c -o libpart.so
}

oracle() { load ./app; }
