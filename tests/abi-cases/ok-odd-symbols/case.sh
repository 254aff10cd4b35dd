# shellcheck shell=sh
# A source has a name in Latin-1, and two objects define one absolute symbol alike.
# check: main.o a.o b.o

build() {
    source=$(printf 'caf\351.c')
    put "$source" 'int main(void) { return 0; }'
    gcc -c "$source" -o main.o
    for object in a.o b.o; do echo '.globl five; .set five, 5' | as -o "$object"; done
}

oracle() {
    gcc main.o a.o b.o
}
