# shellcheck shell=sh
# A thin archive refers to its member by a path relative to the archive, not to the working directory.
# check: main.o --against lib/libslim.a

build() {
    mkdir -p lib/obj
    gcc -c main.c -o main.o
    gcc -c slim.c -o lib/obj/slim.o
    ar rcsT lib/libslim.a lib/obj/slim.o
}

oracle() {
    gcc main.o lib/libslim.a -o oracle.out
}
