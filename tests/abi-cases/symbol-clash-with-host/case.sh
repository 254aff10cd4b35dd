# shellcheck shell=sh
# A host that exports everything replaces a function of its plug-in.
# check: module.so --against opener
# hazard: symbol-clash
# log: nothing

build() {
    put host.c 'int setup(void) { return 1; }'
    put module.c 'int setup(void) { return 0; } int start(void) { return setup(); }'
    shared module.c -o module.so
    opener gcc host.c "$(pick -rdynamic -O0)"
}

oracle() {
    ./opener ./module.so
}
