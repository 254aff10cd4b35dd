# shellcheck shell=sh
# An MSVC program finds a DLL of the right name that MinGW built.
# check: app.exe --against one.dll
# error: cxx-abi-mismatch
# names: scale

build() {
    put main.cpp 'namespace one { __declspec(dllimport) int scale(int); } int main() { return one::scale(0); }'
    put one.cpp 'namespace one { __declspec(dllexport) int scale(int n) { return n; } }'
    msvc main.cpp one.cpp
    link_dll one.obj
    link_exe main.obj one.lib
    is_fixed || mingw -shared one.cpp -o one.dll
}

oracle() {
    wine app.exe
}
