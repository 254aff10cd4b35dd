# shellcheck shell=sh
# A 32-bit DLL exports one function and not the other.
# check: main.o --against one.dll
# error: symbol-hidden
# names: second

build() {
    put main.c 'int first(void), second(void); int main(void) { return first() + second(); }'
    put one.c '__declspec(dllexport) int first(void) { return 0; }' "$(pick '' \
        '__declspec(dllexport)') int second(void) { return 0; }"
    mingw32 -c main.c
    mingw32 -shared one.c -o one.dll
}

oracle() {
    mingw32 main.o one.dll
}
