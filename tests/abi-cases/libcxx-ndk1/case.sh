# shellcheck shell=sh
# An Android NDK object names std::__ndk1 types while the library was built with the platform libc++ and names
# std::__1.
# check: main.o --against libfield.so
# error: cxx-stdlib-mismatch
# names: assign_text

build() {
    knob=$(pick __1 __ndk1)
    clang-19 --target=aarch64-linux-android24 -DABI_NS=__ndk1 -c main.cpp -o main.o
    clang-19 --target=aarch64-linux-android24 -DABI_NS="$knob" -fPIC -c field.cpp -o field.o
    ld.lld-19 -shared field.o -o libfield.so
}

oracle() {
    ld.lld-19 -pie -e main main.o libfield.so -o oracle.out
}
