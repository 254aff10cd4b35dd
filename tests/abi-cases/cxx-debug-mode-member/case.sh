# shellcheck shell=sh
# A class holds a vector of another layout, which no symbol shows.
# check: app --against libpart.so
# error: cxx-debug-mode
# names: _GLIBCXX_DEBUG
# log: nothing

build() {
    put part.h '#include <vector>' 'struct Job { std::vector<int> input; int id; };' 'int id(Job *);'
    put part.cpp '#include "part.h"' 'int id(Job *job) { return job->id; }'
    put main.cpp '#include "part.h"' 'int main() { static Job jobs[4]; jobs->id = 5; return id(jobs) != 5; }'
    g++ -g -shared -fPIC part.cpp -o libpart.so
    g++ -g "$(pick -D_GLIBCXX_DEBUG -O0)" main.cpp -L. -lpart -o app
}

oracle() { load ./app; }
