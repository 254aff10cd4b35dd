# shellcheck shell=sh
# An MSVC object imports a method that only an unused archive member defines.
# check: main.obj --against one.lib
# error: dllimport-mismatch
# names: Box::size

build() {
    put main.cpp "struct Box { $(pick '__declspec(dllimport)' '') int size(); }; int main() { return Box().size(); }"
    put one.cpp 'struct Box { int size(); }; int Box::size() { return 0; }'
    msvc main.cpp one.cpp
    llvm-lib-19 /out:one.lib one.obj
}

oracle() {
    link_exe main.obj one.lib
}
