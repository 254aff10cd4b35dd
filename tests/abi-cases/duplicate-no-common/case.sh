# shellcheck shell=sh
# The object and the archive member it pulls in both define a variable, which stopped merging when -fno-common became
# the default.
# check: main.o --against libjobs.a
# error: duplicate-symbol
# names: job_total

build() {
    knob=$(pick -fno-common -fcommon)
    gcc "$knob" -c main.c -o main.o
    gcc "$knob" -c jobs.c -o jobs.o
    llvm-ar-19 rcs libjobs.a jobs.o
}

oracle() {
    gcc main.o libjobs.a -o oracle.out
}
