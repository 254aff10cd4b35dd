# shellcheck shell=sh
# C++ code on macOS declares a C dylib function without C linkage.
# check: main.o --against libdemux.dylib
# error: extern-c-mismatch
# names: demux_create

build() {
    knob=$(pick -DUNGUARDED -DGUARDED)
    clang-19 --target=arm64-apple-macos13 -c "$knob" main.cpp -o main.o
    clang-19 --target=arm64-apple-macos13 -c demux.c -o demux.o
    ld64.lld-19 -arch arm64 -platform_version macos 13.0 13.0 -fixup_chains -dylib demux.o -o libdemux.dylib
}

oracle() {
    ld64.lld-19 -arch arm64 -platform_version macos 13.0 13.0 -fixup_chains main.o libdemux.dylib -o oracle.out
}
