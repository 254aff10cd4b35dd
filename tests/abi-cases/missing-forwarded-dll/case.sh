# shellcheck shell=sh
# A DLL forwards an imported function to one that is absent. Their names differ in case.
# check: app.exe
# error: missing-library
# log: missing-symbol
# names: inner.dll

build() {
    put main.c 'int one(void); int main(void) { return one(); }'
    put inner.c 'int real(void) { return 0; }'
    put outer.def 'LIBRARY outer.dll' EXPORTS 'one = inner.real'
    mingw -shared inner.c outer.def -o outer.dll -Wl,--out-implib,outer.a
    mingw main.c outer.a -o app.exe
    if is_fixed; then mingw -shared inner.c -o INNER.DLL; fi
}

oracle() {
    wine app.exe
}
