# shellcheck shell=sh
# A C++ plug-in was linked by the C driver. A host that is not given may have the runtime.
# check: module.so
# hazard: system-library
# names: -lstdc++

build() {
    put module.cpp 'int *kept; extern "C" int start() { kept = new int; return 0; }'
    "$(pick gcc g++)" -shared -fPIC module.cpp -o module.so
    opener gcc
}

oracle() {
    ./opener ./module.so
}
