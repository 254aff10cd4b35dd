# shellcheck shell=sh
# A libc++ object calls libstdc++ functions, one of which only returns a string.
# check: main.o --against libone.so
# error: cxx-stdlib-mismatch

build() {
    put main.cpp '#include <string>' 'std::string name(); void take(std::string); int main() { take(name()); }'
    put one.cpp '#include <string>' 'std::string name() { return {}; } void take(std::string) {}'
    clang++-19 -stdlib=libc++ -c main.cpp
    clang++-19 -stdlib="$(pick libstdc++ libc++)" -shared -fPIC one.cpp -o libone.so
}

oracle() {
    clang++-19 -stdlib=libc++ main.o libone.so
}
