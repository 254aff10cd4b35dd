# shellcheck shell=sh
# MinGW does not link Winsock by default.
# check: -- x86_64-w64-mingw32-gcc-posix main.o @flags -o app
# error: system-library
# names: -lws2_32

build() {
    put main.c '#include <winsock2.h>' 'int main(void) { return WSACleanup(); }'
    mingw -c main.c -o main.o
    put flags "$(pick '' '-lws2_32')"
}

oracle() {
    x86_64-w64-mingw32-gcc-posix main.o @flags -o app
}
