# shellcheck shell=sh
# Two archives need each other, and are not in a group.
# check: -- gcc main.o @inputs -o app
# error: link-order
# names: -Wl,--start-group liba.a libb.a -Wl,--end-group
# explain: --against liba.a libb.a

build() {
    put main.c 'int first(void); int main(void) { return first(); }'
    put first.c 'int second(void); int first(void) { return second(); }'
    put second.c 'int third(void); int second(void) { return third(); }'
    put third.c 'int third(void) { return 0; }'
    gcc -c main.c first.c second.c third.c
    archive liba.a first.o third.o
    archive libb.a second.o
    put inputs "$(pick 'liba.a libb.a' '-Wl,--start-group liba.a libb.a -Wl,--end-group')"
}

oracle() {
    gcc main.o @inputs -o app
}
