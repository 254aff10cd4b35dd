# shellcheck shell=sh
# A C++ function is vectorcall on one side, on x86_64.
# check: main.obj --against one.obj
# error: calling-convention
# names: vectorcall

build() {
    put main.cpp "int $(pick __vectorcall __cdecl) one(double); int main() { return one(0); }" \
        'extern "C" { int _fltused; }'
    put one.cpp 'int one(double) { return 0; }'
    msvc main.cpp one.cpp
}

oracle() {
    link_exe main.obj one.obj
}
