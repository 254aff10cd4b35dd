# shellcheck shell=sh
# A plug-in brings a newer library, but its host has loaded an older one of that name.
# check: plug/module.so --against opener
# error: library-shadowed
# names: opener has loaded it already
# log: missing-symbol

build() {
    put old.c 'int ssh_old(void) { return 0; }'
    put new.c 'int ssh_old(void) { return 0; } int ssh_new(void) { return 0; }'
    put module.c 'int ssh_new(void); int start(void) { return ssh_new(); }'
    mkdir plug
    shared new.c -Wl,-soname,libssh.so.1 -o plug/libssh.so.1
    shared "$(pick old new).c" -Wl,-soname,libssh.so.1 -o libssh.so.1
    shared module.c plug/libssh.so.1 -Wl,-rpath,"\$ORIGIN" -o plug/module.so
    opener gcc -Wl,--no-as-needed libssh.so.1 -Wl,-rpath,"\$ORIGIN"
}

oracle() {
    ./opener plug/module.so
}
