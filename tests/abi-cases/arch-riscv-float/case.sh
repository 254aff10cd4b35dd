# shellcheck shell=sh
# Two RISC-V objects pass floating-point arguments differently.
# check: main.o one.o
# error: arch-mismatch
# names: soft-float

build() {
    put main.c 'int one(void); int main(void) { return one(); }'
    put one.c 'int one(void) { return 0; }'
    clang-19 --target=riscv64-linux-gnu -c main.c
    clang-19 --target=riscv64-linux-gnu -mabi="$(pick lp64 lp64d)" -c one.c
}

oracle() {
    ld.lld-19 -e main main.o one.o
}
