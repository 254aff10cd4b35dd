# shellcheck shell=sh
# C++, Fortran and OpenMP code uses its compiler's runtimes, none of which is given.
# check: main.o say.o

build() {
    put main.cpp '#include <cmath>' '#include <filesystem>' '#include <future>' '#include <iostream>' \
        'thread_local std::string last;' \
        'int main(int n, char **) try {' '#pragma omp parallel' 'last = std::filesystem::current_path();' \
        'std::cout << std::async([=] { return std::lgamma(n) + (__int128)n / (n + 1); }).get(); throw 1;' \
        '} catch (int) {}'
    put say.f90 'subroutine say' 'print *, 1' 'end'
    g++ -std=c++17 -fopenmp -fstack-protector-all -c main.cpp
    gfortran -c say.f90
}

oracle() {
    g++ -fopenmp main.o say.o -lgfortran
}
