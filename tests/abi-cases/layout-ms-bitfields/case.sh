# shellcheck shell=sh
# MinGW places bit-fields as GCC does elsewhere, and the DLL as MSVC does.
# check: main.o --against part.lib
# error: layout-mismatch
# names: -mms-bitfields
# log: nothing

build() {
    put part.h 'struct flags { unsigned char on : 1; unsigned mode : 3; };' 'int mode(struct flags *);'
    put part.c '#include "part.h"' 'int mode(struct flags *flags) { return flags->mode; }'
    put main.c '#include "part.h"' 'int main(void) { static struct flags flags[2] = {{1, 5}}; return mode(flags) != 5; }'
    msvc /Z7 -- part.c
    link_dll /debug /export:mode part.obj
    mingw -g "$(pick -mno-ms-bitfields -mms-bitfields)" -c main.c
    mingw main.o part.lib -o app.exe
}

oracle() { wine app.exe; }
