# shellcheck shell=sh
# The program delay-loads a DLL that another of its DLLs needs at once.
# check: app.exe
# error: missing-library

build() {
    put one.c '__declspec(dllexport) int one(void) { return 0; }'
    put two.c 'int one(void); __declspec(dllexport) int two(void) { return one(); }'
    put main.c 'int one(void), two(void); volatile int never;' \
        'void __delayLoadHelper2(void) {} int main(void) { return never ? one() + two() : 0; }'
    msvc main.c one.c two.c
    link_dll one.obj
    link_dll two.obj one.lib
    link_exe main.obj one.lib two.lib /delayload:one.dll
    is_fixed || rm one.dll
}

oracle() {
    WINEDEBUG=-all,err+module wine app.exe
}
