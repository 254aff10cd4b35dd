# shellcheck shell=sh
# A program imports by an ordinal that the DLL no longer has.
# check: app.exe
# error: missing-symbol
# names: #7

build() {
    put main.c 'int one(void); int main(void) { return one(); }'
    put one.c 'int one(void) { return 0; }'
    msvc main.c one.c
    link_dll one.obj /export:one,@7,NONAME
    link_exe main.obj one.lib
    link_dll one.obj "/export:one,@$(pick 3 7),NONAME"
}

oracle() {
    wine app.exe
}
