# shellcheck shell=sh
# A libc++ object passes std::string to a static library built with libstdc++.
# check: main.o --against libtimer.a
# error: cxx-stdlib-mismatch
# names: start_timer

build() {
    knob=$(pick libstdc++ libc++)
    clang++-19 -stdlib=libc++ -c main.cpp -o main.o
    clang++-19 -stdlib="$knob" -c timer.cpp -o timer.o
    llvm-ar-19 rcs libtimer.a timer.o
}

oracle() {
    clang++-19 -stdlib=libc++ main.o libtimer.a -o oracle.out
}
