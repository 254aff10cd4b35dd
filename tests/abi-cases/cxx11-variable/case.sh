# shellcheck shell=sh
# A string variable carries the cxx11 tag on one side only, under MinGW.
# check: main.o --against libone.a
# error: cxx11-string-abi
# names: title

build() {
    put main.cpp '#include <string>' 'extern std::string title; int main() { return title.size(); }'
    put one.cpp '#include <string>' 'std::string title;'
    mingw_cxx -D_GLIBCXX_USE_CXX11_ABI="$(pick 0 1)" -c main.cpp
    mingw_cxx -c one.cpp
    archive libone.a one.o
}

oracle() {
    mingw_cxx main.o libone.a
}
