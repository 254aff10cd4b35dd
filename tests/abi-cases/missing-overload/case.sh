# shellcheck shell=sh
# The library has one of two overloads, and the caller uses both.
# check: main.o --against libone.so
# error: missing-symbol
# log: signature-mismatch
# names: put(double)

build() {
    put main.cpp 'int put(int), put(double); int main() { return put(0) + put(0.0); }'
    put one.cpp 'int put(int) { return 0; }' "$(pick '' 'int put(double) { return 0; }')"
    g++ -c main.cpp
    shared one.cpp -o libone.so
}

oracle() {
    g++ main.o libone.so
}
