# shellcheck shell=sh
# A MinGW archive has no index.
# check: -- x86_64-w64-mingw32-gcc-posix main.o libtask.a -o app.exe
# error: archive-index
# names: ranlib

build() {
    put main.c 'int task(void); int main(void) { return task(); }'
    put task.c 'int task(void) { return 0; }'
    mingw -c main.c task.c
    x86_64-w64-mingw32-ar "$(pick rcS rcs)" libtask.a task.o
}

oracle() {
    x86_64-w64-mingw32-gcc-posix main.o libtask.a -o app.exe
}
