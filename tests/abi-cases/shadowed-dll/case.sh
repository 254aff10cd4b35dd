# shellcheck shell=sh
# An older DLL beside the program is found before the package's own.
# check: app.exe -L pkg
# error: library-shadowed
# names: pkg/libssh.dll
# log: missing-symbol

build() {
    put old.c 'int ssh_old(void) { return 0; }'
    put new.c 'int ssh_old(void) { return 0; } int ssh_new(void) { return 0; }'
    put main.c 'int ssh_new(void); int main(void) { return ssh_new(); }'
    mkdir pkg
    mingw -shared new.c -o pkg/libssh.dll
    mingw -shared "$(pick old new).c" -o libssh.dll
    mingw main.c pkg/libssh.dll -o app.exe
}

oracle() {
    WINEPATH=pkg WINEDEBUG=-all,err+module,warn+module wine app.exe
}
