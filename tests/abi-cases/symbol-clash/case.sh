# shellcheck shell=sh
# Two libraries export different functions of one name, so the second calls the first one's.
# check: app
# hazard: symbol-clash
# names: last_error
# log: nothing

build() {
    put sound.c 'int last_error(void) { return 1; } int sound(void) { return last_error(); }'
    put special.c 'int last_error(void) { return 2; } int special(void) { return last_error(); }'
    put main.c 'int sound(void), special(void); int main(void) { return sound() + special() != 3; }'
    shared sound.c -o libsound.so
    shared "$(pick -O0 -Wl,-Bsymbolic)" special.c -o libspecial.so
    gcc main.c -L. -lsound -lspecial -Wl,-rpath,"\$ORIGIN" -o app
}

oracle() {
    ./app
}
