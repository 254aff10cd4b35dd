# shellcheck shell=sh
# A shared library comes before the object that uses it, so --as-needed drops it.
# check: -- gcc -Wl,--as-needed @inputs -o app
# error: link-order
# names: `main.o -ltask`
# log: missing-symbol

build() {
    put main.c 'int task(void); int main(void) { return task(); }'
    put task.c 'int task(void) { return 0; }'
    shared task.c -o libtask.so
    gcc -c main.c
    put inputs -L. "$(pick '-ltask main.o' 'main.o -ltask')"
}

oracle() {
    gcc -Wl,--as-needed @inputs -o app
}
