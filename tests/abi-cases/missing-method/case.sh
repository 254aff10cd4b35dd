# shellcheck shell=sh
# Newer headers call a method that the older library lacks; an unrelated class has a method of the same name.
# check: main.o --against libaccel.so
# error: missing-symbol
# names: release

build() {
    knob=$(pick -DOLDER -DNEWER)
    g++ -c main.cpp -o main.o
    g++ "$knob" -shared -fPIC accel.cpp -o libaccel.so
}

oracle() {
    g++ main.o libaccel.so -o oracle.out
}
