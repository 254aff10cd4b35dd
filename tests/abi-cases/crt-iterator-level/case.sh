# shellcheck shell=sh
# Two objects record different iterator debug levels.
# check: main.obj one.obj
# error: crt-mismatch
# names: /D_ITERATOR_DEBUG_LEVEL=0

build() {
    put main.cpp '#pragma detect_mismatch("_ITERATOR_DEBUG_LEVEL", "0")' 'int main() {}'
    put one.cpp "#pragma detect_mismatch(\"_ITERATOR_DEBUG_LEVEL\", \"$(pick 2 0)\")"
    msvc main.cpp one.cpp
}

oracle() {
    link_exe main.obj one.obj
}
