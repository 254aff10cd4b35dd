# shellcheck shell=sh
# A C++ program links with its driver's own libraries.
# check: -- g++ -flto main.o -o app

build() {
    put main.cpp '#include <iostream>' '#include <thread>' 'int main() { std::thread([] { std::cout << 1.5; }).join(); }'
    g++ -flto -c main.cpp
}

oracle() {
    g++ -flto main.o -o app
}
