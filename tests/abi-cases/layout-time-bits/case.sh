# shellcheck shell=sh
# A struct holds a time_t, which has 64 bits on one side only.
# check: app --against libpart.so
# error: layout-mismatch
# names: _TIME_BITS
# log: nothing

build() {
    put part.h '#include <time.h>' 'struct entry { time_t when; int id; };' 'int id(struct entry *);'
    put part.c '#include "part.h"' 'int id(struct entry *entry) { return entry->id; }'
    put main.c '#include "part.h"' 'int main(void) { struct entry entry = {1, 5}; return id(&entry) != 5; }'
    armhf -g -shared -fPIC part.c -o libpart.so
    armhf -g -D_FILE_OFFSET_BITS=64 "-D_TIME_BITS=$(pick 64 32)" main.c -L. -lpart -o app
}

oracle() { load qemu-arm -L /usr/arm-linux-gnueabihf ./app; }
