# shellcheck shell=sh
# An object built with the new std::string calls a constructor in a library built with the old one.
# check: main.o --against libfault.so
# error: cxx11-string-abi
# names: Fault

build() {
    knob=$(pick -D_GLIBCXX_USE_CXX11_ABI=0 -D_GLIBCXX_USE_CXX11_ABI=1)
    g++ -D_GLIBCXX_USE_CXX11_ABI=1 -c main.cpp -o main.o
    g++ "$knob" -shared -fPIC fault.cpp -o libfault.so
}

oracle() {
    g++ main.o libfault.so -o oracle.out
}
