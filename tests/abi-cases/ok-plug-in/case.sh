# shellcheck shell=sh
# A plug-in takes a function from the program that loads it.
# check: plug.so --against app

build() {
    put main.c '#include <dlfcn.h>' \
        'int host(void) { return 0; } int main(void) { return !dlopen("./plug.so", RTLD_NOW); }'
    put plug.c 'int host(void); int start(void) { return host(); }'
    gcc -rdynamic main.c -o app
    shared plug.c -o plug.so
}

oracle() {
    ./app
}
