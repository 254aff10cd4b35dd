# shellcheck shell=sh
# Only the caller is compiled with _GLIBCXX_DEBUG.
# check: main.o --against libmeter.so
# error: cxx-debug-mode
# names: main.o was compiled with _GLIBCXX_DEBUG

build() {
    put meter.h '#include <list>' '#include <map>' '#include <vector>' 'typedef std::vector<int>::iterator Labels;' 'int count(const Labels &);'
    put meter.cpp '#include "meter.h"' 'int count(const Labels &) { return 0; }'
    put main.cpp '#include "meter.h"' 'int main() { return count(Labels()); }'
    g++ -shared -fPIC meter.cpp -o libmeter.so
    g++ "$(pick -D_GLIBCXX_DEBUG -O0)" -c main.cpp
}

oracle() {
    g++ main.o libmeter.so -o app
}
