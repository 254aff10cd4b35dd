# shellcheck shell=sh
# A class holds a string of another layout, which no symbol shows.
# check: app --against libpart.so
# error: cxx11-string-abi
# names: _GLIBCXX_USE_CXX11_ABI
# log: nothing

build() {
    put part.h '#include <string>' 'struct Job { std::string input; int id; };' 'int id(Job *);'
    put part.cpp '#include "part.h"' 'int id(Job *job) { return job->id; }'
    put main.cpp '#include "part.h"' 'int main() { static Job jobs[4]; jobs->id = 5; return id(jobs) != 5; }'
    g++ -g -shared -fPIC part.cpp -o libpart.so
    g++ -g "-D_GLIBCXX_USE_CXX11_ABI=$(pick 0 1)" main.cpp -L. -lpart -o app
}

oracle() { load ./app; }
