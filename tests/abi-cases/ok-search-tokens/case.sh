# shellcheck shell=sh
# Search paths with a suffix on the origin, and with Debian's value of $LIB.
# check: own/app

build() {
    put one.c 'int one(void) { return 0; }'
    put main.c 'int one(void); int main(void) { return one(); }'
    mkdir -p own/lib/x86_64-linux-gnu own.libs
    shared one.c -Wl,-soname,libone.so -o own.libs/libone.so
    shared one.c -Wl,-soname,libtwo.so -o own/lib/x86_64-linux-gnu/libtwo.so
    gcc main.c -Wl,--no-as-needed own.libs/*.so own/lib/*/*.so -Wl,-rpath,"\${ORIGIN}.libs:\$ORIGIN/\$LIB" -o own/app
}

oracle() {
    own/app
}
