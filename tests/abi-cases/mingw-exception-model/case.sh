# shellcheck shell=sh
# A 32-bit static library uses setjmp/longjmp exceptions while the caller and its toolchain use DWARF unwinding.
# check: main.o --against libguard.a
# error: cxx-abi-mismatch
# names: __gxx_personality_sj0

build() {
    knob=$(pick -fsjlj-exceptions -fdwarf-exceptions)
    i686-w64-mingw32-g++-posix -c main.cpp -o main.o
    clang-19 --target=i686-w64-mingw32 "$knob" -c guard.cpp -o guard.o
    llvm-ar-19 rcs libguard.a guard.o
}

oracle() {
    i686-w64-mingw32-g++-posix main.o libguard.a -o oracle.exe
}
