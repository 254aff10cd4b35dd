# shellcheck shell=sh
# A C++ program links with its driver's own libraries.
# check: -- clang++-19 -fuse-ld=lld -flto -stdlib=libc++ main.o -o app

build() {
    put main.cpp '#include <iostream>' '#include <thread>' 'int main() { std::thread([] { std::cout << 1.5; }).join(); }'
    clang++-19 -flto -stdlib=libc++ -c main.cpp
}

oracle() {
    clang++-19 -fuse-ld=lld -flto -stdlib=libc++ main.o -o app
}
