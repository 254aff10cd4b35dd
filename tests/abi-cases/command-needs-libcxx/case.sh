# shellcheck shell=sh
# A C driver links code that was compiled for libc++.
# check: -- gcc main.o @flags -o app
# error: system-library
# names: -lc++
# log: cxx-stdlib-mismatch

build() {
    put main.cpp '#include <string>' 'int main(int count, char **) { return std::string(count, 0).size(); }'
    clang++-19 -stdlib=libc++ -fno-exceptions -c main.cpp -o main.o
    put flags "$(pick '' '-lc++')"
}

oracle() {
    gcc main.o @flags -o app
}
