# shellcheck shell=sh
# A C++ program links with its driver's own libraries.
# check: -- x86_64-w64-mingw32-g++-posix main.o -o app

build() {
    put main.cpp '#include <iostream>' '#include <thread>' 'int main() { std::thread([] { std::cout << 1.5; }).join(); }'
    x86_64-w64-mingw32-g++-posix -c main.cpp
}

oracle() {
    x86_64-w64-mingw32-g++-posix main.o -o app
}
