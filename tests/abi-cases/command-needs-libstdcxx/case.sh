# shellcheck shell=sh
# A C driver links C++ code.
# check: -- gcc main.o @flags -o app
# error: system-library
# names: -lstdc++

build() {
    put main.cpp '#include <string>' 'int main(int count, char **) { return std::string(count, 0).size(); }'
    g++ -c main.cpp -o main.o
    put flags "$(pick '' '-lstdc++')"
}

oracle() {
    gcc main.o @flags -o app
}
