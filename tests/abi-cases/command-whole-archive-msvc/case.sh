# shellcheck shell=sh
# The same, through clang-cl and a response file in UTF-16.
# check: -- clang-cl-19 --target=x86_64-pc-windows-msvc -fuse-ld=lld main.obj @inputs
# error: missing-symbol
# names: absent

build() {
    put main.c 'int task(void); int main(void) { return task(); }'
    put task.c 'int task(void) { return 0; }'
    put extra.c 'int absent(void); int extra(void) { return absent(); }'
    msvc main.c task.c extra.c
    archive 'my task.lib' task.obj extra.obj
    echo "/link /entry:main /nodefaultlib \"my task.lib\" $(pick /WHOLEARCHIVE '')" | iconv -t UTF-16 >inputs
}

oracle() {
    clang-cl-19 --target=x86_64-pc-windows-msvc -fuse-ld=lld main.obj @inputs
}
