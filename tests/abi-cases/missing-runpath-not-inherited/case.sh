# shellcheck shell=sh
# A program's RUNPATH, unlike its RPATH, does not serve the libraries that it loads.
# check: app
# error: missing-library
# names: libinner.so

build() {
    mkdir lib
    put main.c 'int outer(void); int main(void) { return outer(); }'
    put outer.c 'int inner(void); int outer(void) { return inner(); }'
    put inner.c 'int inner(void) { return 0; }'
    shared inner.c -o lib/libinner.so
    shared outer.c -Llib -linner -o lib/libouter.so
    gcc main.c -Llib -louter -Wl,-rpath-link,lib,"--$(pick enable disable)-new-dtags",-rpath,\$ORIGIN/lib -o app
}

oracle() {
    ./app
}
