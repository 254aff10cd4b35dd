# shellcheck shell=sh
# The caller derives from a class whose library was built without RTTI, so the vtable is there and the typeinfo is
# not.
# check: main.o --against libsink.so
# error: rtti-mismatch
# names: Sink

build() {
    knob=$(pick -fno-rtti -frtti)
    g++ -c main.cpp -o main.o
    g++ "$knob" -shared -fPIC sink.cpp -o libsink.so
}

oracle() {
    g++ main.o libsink.so -o oracle.out
}
