# shellcheck shell=sh
# An ARM object passes floats in integer registers, and the rest do not.
# check: -- arm-linux-gnueabihf-gcc main.o task.o -o app
# error: arch-mismatch
# names: soft-float

build() {
    put main.c 'float task(float); int main(void) { return task(1); }'
    put task.c 'float task(float x) { return 2 * x; }'
    armhf -c main.c
    armhf -mfloat-abi="$(pick softfp hard)" -c task.c
}

oracle() {
    arm-linux-gnueabihf-gcc main.o task.o -o app
}
