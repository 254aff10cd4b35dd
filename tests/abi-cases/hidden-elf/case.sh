# shellcheck shell=sh
# The shared library contains the function but was compiled with hidden visibility.
# check: main.o --against libworker.so
# error: symbol-hidden
# names: run_loop

build() {
    knob=$(pick hidden default)
    g++ -c main.cpp -o main.o
    g++ -fvisibility="$knob" -shared -fPIC worker.cpp -o libworker.so
}

oracle() {
    g++ main.o libworker.so -o oracle.out
}
