# shellcheck shell=sh
# 32-bit MinGW code uses the C and C++ runtimes, threads and the Windows API.
# check: main.o

build() {
    put main.cpp '#include <windows.h>' '#include <cstdio>' '#include <mutex>' '#include <thread>' \
        'thread_local int depth;' \
        'int main() try { static std::mutex m; std::lock_guard<std::mutex> g(m); char big[9000];' \
        'std::thread([] { fprintf(stderr, "%d", ++depth); }).join(); return GetTempPathA(9000, big); } catch (...) {}'
    i686-w64-mingw32-g++-posix -c main.cpp
}

oracle() {
    i686-w64-mingw32-g++-posix main.o
}
