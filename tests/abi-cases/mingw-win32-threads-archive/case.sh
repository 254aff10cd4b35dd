# shellcheck shell=sh
# A static library calls the helpers of a MinGW with win32 threads.
# check: main.o --against libone.a
# error: cxx-stdlib-mismatch
# names: __gthr_win32_mutex_lock

build() {
    put main.c 'int one(void *); int main(void) { return one(0); }'
    put one.c 'int LOCK(void *); int one(void *mutex) { return LOCK(mutex); }'
    mingw -c main.c
    mingw -DLOCK="$(pick __gthr_win32 pthread)_mutex_lock" -c one.c
    archive libone.a one.o
}

oracle() {
    mingw main.o libone.a
}
