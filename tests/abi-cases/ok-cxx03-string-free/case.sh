# shellcheck shell=sh
# The two sides use different std::string ABIs inside, but no string crosses the call between them.
# check: main.o --against libwords.so
# warning: cxx11-string-abi

build() {
    g++ -D_GLIBCXX_USE_CXX11_ABI=0 -c main.cpp -o main.o
    g++ -D_GLIBCXX_USE_CXX11_ABI=1 -shared -fPIC words.cpp -o libwords.so
}

oracle() {
    g++ main.o libwords.so -o oracle.out
    LD_LIBRARY_PATH=. ./oracle.out
}
