# shellcheck shell=sh
# A delay-loaded DLL is absent, and never called.
# check: app.exe
# warning: missing-library
# names: first call

build() {
    put main.c 'int one(void); volatile int never;' \
        'void __delayLoadHelper2(void) {} int main(void) { return never ? one() : 0; }'
    put one.c '__declspec(dllexport) int one(void) { return 0; }'
    msvc main.c one.c
    link_dll one.obj
    link_exe main.obj one.lib /delayload:one.dll
    rm one.dll
}

oracle() {
    wine app.exe
}
