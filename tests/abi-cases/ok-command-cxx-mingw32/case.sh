# shellcheck shell=sh
# A C++ program links with its driver's own libraries.
# check: -- i686-w64-mingw32-g++-posix -static main.o -o app

build() {
    put main.cpp '#include <iostream>' '#include <thread>' 'int main() { std::thread([] { std::cout << 1.5; }).join(); }'
    i686-w64-mingw32-g++-posix -c main.cpp
}

oracle() {
    i686-w64-mingw32-g++-posix -static main.o -o app
}
