# shellcheck shell=sh
# Only a delay-loaded DLL needs the absent one.
# check: app.exe
# warning: missing-library
# names: first call

build() {
    put one.c '__declspec(dllexport) int one(void) { return 0; }'
    put two.c 'int one(void); __declspec(dllexport) int two(void) { return one(); }'
    put main.c 'int one(void), two(void); volatile int never;' \
        'void __delayLoadHelper2(void) {} int main(void) { return never ? two() : 0; }'
    msvc main.c one.c two.c
    link_dll one.obj
    link_dll two.obj one.lib
    link_exe main.obj two.lib /delayload:two.dll
    rm one.dll
}

oracle() {
    wine app.exe
}
