# shellcheck shell=sh
# An iOS simulator object is linked to a static library for the same CPU that was built for macOS.
# check: main.o --against libmotion.a
# error: arch-mismatch

build() {
    knob=$(pick macos13 ios16-simulator)
    clang-19 --target=x86_64-apple-ios16-simulator -c main.c -o main.o
    clang-19 --target=x86_64-apple-"$knob" -c motion.c -o motion.o
    llvm-libtool-darwin-19 -static motion.o -o libmotion.a
}

oracle() {
    ld64.lld-19 -arch x86_64 -platform_version ios-simulator 16.0 16.0 -fixup_chains main.o libmotion.a -o oracle.out
}
