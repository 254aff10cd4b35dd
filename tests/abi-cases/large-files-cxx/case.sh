# shellcheck shell=sh
# On a 32-bit CPU, only the caller has a `time_t` of 64 bits.
# check: main.o --against libclock.so
# error: signature-mismatch
# names: _TIME_BITS

build() {
    put clock.cpp '#include <time.h>' 'int set(time_t) { return 0; }'
    put main.cpp '#include <time.h>' 'int set(time_t); int main() { return set(0); }'
    cxx() { clang-19 --target=arm-linux-gnueabihf -fno-exceptions -fPIC -c "$@"; }
    cxx clock.cpp
    cxx -D_FILE_OFFSET_BITS=64 -D_TIME_BITS="$(pick 64 32)" main.cpp
    armhf -shared clock.o -o libclock.so
}

oracle() {
    armhf main.o libclock.so -o app
}
