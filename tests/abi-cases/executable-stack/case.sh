# shellcheck shell=sh
# An assembly file has no stack note. glibc 2.41 refuses the module, and an older one makes the stack executable.
# check: module.so
# hazard: executable-stack
# names: noexecstack
# log: nothing

build() {
    put fast.s ret
    put start.c '#include <stdio.h>' '#include <string.h>' 'int start(void) { char line[999]; FILE *maps = fopen("/proc/self/maps", "r");' \
        'while (fgets(line, sizeof line, maps)) if (strstr(line, "[stack]")) return !!strstr(line, "rwx"); }'
    shared "$(pick -O0 -Wa,--noexecstack)" fast.s start.c -o module.so
    opener gcc
}

oracle() {
    ./opener ./module.so
}
