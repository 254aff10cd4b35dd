# shellcheck shell=sh
# An archive calls a function that only a newer glibc has. This needs a glibc before 2.42.
# check: -- gcc main.o libtask.a -o app
# error: symbol-version
# names: 2.42

build() {
    put main.c 'int task(void); int main(void) { return task(); }'
    name=$(pick pthread_gettid_np gettid)
    put task.c "int $name(void); int task(void) { return $name(); }"
    gcc -c main.c task.c
    archive libtask.a task.o
}

oracle() {
    gcc main.o libtask.a -o app
}
