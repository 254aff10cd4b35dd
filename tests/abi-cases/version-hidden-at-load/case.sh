# shellcheck shell=sh
# A program from before versions meets a library that has the symbol only under a later, hidden one.
# check: app -L .
# error: symbol-version
# log: missing-symbol

build() {
    put one.c 'int one(void) { return 0; }'
    put main.c 'int one(void); int main(void) { return one(); }'
    shared one.c -Wl,-soname,libone.so -o libone.so
    gcc main.c libone.so -o app
    put new.c "int first; int old(void) { return 0; } __asm__(\".symver old, one@$(pick V2 V1)\");"
    put new.map 'V1 { global: first; }; V2 {} V1;'
    shared new.c -Wl,-soname,libone.so,--version-script=new.map -o libone.so
}

oracle() {
    load ./app
}
