# shellcheck shell=sh
# A C++ program links with its driver's own libraries.
# check: -- g++ -static main.o -o app

build() {
    put main.cpp '#include <iostream>' '#include <thread>' 'int main() { std::thread([] { std::cout << 1.5; }).join(); }'
    g++ -c main.cpp
}

oracle() {
    g++ -static main.o -o app
}
