# shellcheck shell=sh
# The loader adds .dll to an imported name that has no ending.
# check: app.exe

build() {
    put one.c 'int one(void) { return 0; }'
    put main.c 'int one(void); int main(void) { return one(); }'
    msvc main.c one.c
    link_dll one.obj /export:one
    put one.def EXPORTS one
    llvm-dlltool-19 -m i386:x86-64 -d one.def -D one -l bare.lib
    link_exe main.obj bare.lib
}

oracle() {
    wine app.exe
}
