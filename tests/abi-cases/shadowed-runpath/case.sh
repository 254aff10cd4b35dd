# shellcheck shell=sh
# An older library is in an earlier folder of the search path.
# check: app
# error: library-shadowed
# names: ./old/libssh.so
# log: missing-symbol

build() {
    put old.c 'int ssh_old(void) { return 0; }'
    put new.c 'int ssh_old(void) { return 0; } int ssh_new(void) { return 0; }'
    put main.c 'int ssh_new(void); int main(void) { return ssh_new(); }'
    mkdir old new
    shared new.c -o new/libssh.so
    shared "$(pick old new).c" -o old/libssh.so
    gcc main.c -Lnew -lssh -Wl,-rpath,"\$ORIGIN/old:\$ORIGIN/new" -o app
}

oracle() {
    ./app
}
