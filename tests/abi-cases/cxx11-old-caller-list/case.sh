# shellcheck shell=sh
# An old-ABI program finds a library whose std::list is the new one.
# check: app --against libone.so
# error: cxx11-string-abi
# names: -D_GLIBCXX_USE_CXX11_ABI=0

build() {
    put main.cpp '#include <list>' 'int count(const std::list<int> &); int main() { return count({}); }'
    put one.cpp '#include <list>' 'int count(const std::list<int> &) { return 0; }'
    shared -D_GLIBCXX_USE_CXX11_ABI=0 one.cpp -o libone.so
    g++ -D_GLIBCXX_USE_CXX11_ABI=0 main.cpp -L. -lone -o app
    is_fixed || shared one.cpp -o libone.so
}

oracle() {
    load ./app
}
