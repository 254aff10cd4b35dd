# shellcheck shell=sh
# A MinGW static library with a large stack frame is linked by Microsoft's toolchain.
# check: main.obj --against libone.a
# error: crt-mismatch
# names: ___chkstk_ms

build() {
    put main.c 'int one(int); int main(void) { return one(0); }'
    put one.c 'int one(int i) { volatile char big[9000]; big[i] = 0; return big[i]; }'
    msvc main.c
    mingw "$(pick -mstack-arg-probe -mno-stack-arg-probe)" -c one.c
    archive libone.a one.o
}

oracle() {
    link_exe main.obj libone.a
}
