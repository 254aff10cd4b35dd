# shellcheck shell=sh
# A plug-in's library is found through the DT_RPATH of its host.
# check: module.so --against opener

build() {
    put helper.c 'int helper(void) { return 0; }'
    put module.c 'int helper(void); int start(void) { return helper(); }'
    mkdir private
    shared helper.c -o private/libhelper.so
    shared module.c -Lprivate -lhelper -o module.so
    opener gcc -Wl,--disable-new-dtags,-rpath,"\$ORIGIN/private"
}

oracle() {
    ./opener ./module.so
}
