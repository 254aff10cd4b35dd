# shellcheck shell=sh
# A type is a class on one side and a struct on the other.
# check: main.obj --against one.obj
# error: signature-mismatch
# names: "mend":"alias"

build() {
    put main.cpp "$(pick class struct) Box; int size(Box *); int main() { return size(0); }"
    put one.cpp 'struct Box; int size(Box *) { return 0; }'
    msvc main.cpp one.cpp
}

oracle() {
    link_exe main.obj one.obj
}
