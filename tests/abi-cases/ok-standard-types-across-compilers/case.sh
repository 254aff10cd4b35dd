# shellcheck shell=sh
# GCC and Clang describe the same classes of libstdc++ in their own ways.
# check: app --against libpart.so

build() {
    put part.h '#include <functional>' '#include <map>' '#include <memory>' '#include <optional>' '#include <sstream>' '#include <variant>' '#include <vector>' \
    'struct Base { virtual ~Base(); virtual int id() const; };' \
    'struct Job : virtual Base { std::map<std::string, std::vector<long>> inputs; std::unique_ptr<Job> next; std::shared_ptr<Base> owner;' \
    'std::function<int(Job &)> done; std::optional<double> limit; std::variant<int, std::string> result; std::stringstream log; };' \
    'std::pair<int, bool> run(Job &, std::tuple<int, char>, std::unique_ptr<int>, std::optional<int>);'
    put part.cpp '#include "part.h"' 'Base::~Base() {}' 'int Base::id() const { return 0; }' \
    'std::pair<int, bool> run(Job &job, std::tuple<int, char>, std::unique_ptr<int>, std::optional<int>) { return {Job().id(), !job.next}; }'
    put main.cpp '#include "part.h"' 'int main() { Job job; return !run(job, {}, nullptr, {}).second; }'
    g++ -g -shared -fPIC part.cpp -o libpart.so
    clang++-19 -g -O1 -fstandalone-debug main.cpp -L. -lpart -o app
}

oracle() { load ./app; }
