# shellcheck shell=sh
# A Mach-O static library was built without RTTI.
# check: main.o --against libone.a
# error: rtti-mismatch
# names: Sink

build() {
    put main.cpp 'struct Sink { virtual int put(); };' 'namespace std { class type_info; }' \
        'int main() { const void *volatile type = &typeid(Sink); }'
    put one.cpp 'struct Sink { virtual int put(); }; int Sink::put() { return 0; }'
    apple -w main.cpp
    apple "$(pick -fno-rtti -frtti)" one.cpp
    llvm-libtool-darwin-19 -static one.o -o libone.a
}

oracle() {
    ld64 main.o libone.a -U __ZTVN10__cxxabiv117__class_type_infoE
}
