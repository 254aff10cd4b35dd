# shellcheck shell=sh
# Neither file has section headers, and the library lacks the version.
# check: app -L .
# error: symbol-version

build() {
    put one.c 'int one(void) { return 0; }'
    put main.c 'int one(void); int main(void) { return one(); }'
    put new.map 'V2 { global: one; };'
    put old.map 'V1 { global: one; };'
    shared one.c -Wl,-soname,libone.so,--version-script=new.map -o libone.so
    gcc main.c libone.so -o app
    shared one.c -Wl,-soname,libone.so,--version-script="$(pick old new).map" -o libone.so
    for file in app libone.so; do llvm-objcopy-19 --strip-sections "$file"; done
}

oracle() {
    load ./app
}
