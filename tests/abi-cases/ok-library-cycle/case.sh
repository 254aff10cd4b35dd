# shellcheck shell=sh
# Two shared libraries need each other.
# check: app -L .

build() {
    put main.c 'int ping(int); int main(void) { return ping(1); }'
    put ping.c 'int pong(int); int ping(int n) { return n ? pong(n) : 0; }'
    put pong.c 'int ping(int); int pong(int n) { return ping(n - 1); }'
    shared ping.c -o libping.so
    shared pong.c -L. -lping -o libpong.so
    shared ping.c -L. -lpong -o libping.so
    gcc main.c -L. -lping -Wl,-rpath-link,. -o app
}

oracle() {
    load ./app
}
