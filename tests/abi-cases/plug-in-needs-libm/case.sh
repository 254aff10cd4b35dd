# shellcheck shell=sh
# A plug-in calls the maths library, and neither it nor its host is linked to that.
# check: module.so --against opener
# error: system-library
# names: -lm

build() {
    put module.c '#include <math.h>' 'double angle; int start(void) { return sin(angle); }'
    shared module.c -o module.so
    opener gcc -Wl,--no-as-needed "$(pick -lc -lm)"
}

oracle() {
    ./opener ./module.so
}
