# shellcheck shell=sh
# Only the return type is std::string, so the two names differ by nothing but the cxx11 tag.
# check: main.o --against libstatus.a
# error: cxx11-string-abi
# names: describe

build() {
    knob=$(pick -D_GLIBCXX_USE_CXX11_ABI=0 -D_GLIBCXX_USE_CXX11_ABI=1)
    g++ -D_GLIBCXX_USE_CXX11_ABI=1 -c main.cpp -o main.o
    g++ "$knob" -c status.cpp -o status.o
    llvm-ar-19 rcs libstatus.a status.o
}

oracle() {
    g++ main.o libstatus.a -o oracle.out
}
