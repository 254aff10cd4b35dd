# shellcheck shell=sh
# A header picks its own view type under C++14 and std::string_view under C++17, and the two sides used different
# standards.
# check: main.o --against libsplit.a
# error: signature-mismatch
# names: next_piece

build() {
    knob=$(pick c++14 c++17)
    g++ -std=c++17 -c main.cpp -o main.o
    g++ -std="$knob" -c split.cpp -o split.o
    llvm-ar-19 rcs libsplit.a split.o
}

oracle() {
    g++ main.o libsplit.a -o oracle.out
}
