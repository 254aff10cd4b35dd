# shellcheck shell=sh
# The same storage is no problem in a library that a program links.
# check: app

build() {
    put module.c '__thread char room[8000]; int task(void) { return room[0]; }'
    put main.c 'int task(void); int main(void) { return task(); }'
    shared -ftls-model=initial-exec module.c -o libmodule.so
    gcc main.c -L. -lmodule -Wl,-rpath,"\$ORIGIN" -o app
}

oracle() {
    ./app
}
