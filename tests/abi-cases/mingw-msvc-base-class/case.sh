# shellcheck shell=sh
# MinGW code derives from a class in an MSVC DLL, which exports only its constructor.
# check: main.o --against one.lib
# error: cxx-abi-mismatch
# names: Widget::draw

build() {
    put one.h 'namespace ui { struct Widget { API Widget(); virtual int draw(); }; }'
    put main.cpp '#include "one.h"' 'struct Mine : ui::Widget {}; int main() { return Mine().draw(); }'
    put one.cpp '#include "one.h"' 'ui::Widget::Widget() {} int ui::Widget::draw() { return 1; }'
    mingw_cxx -DAPI= -c main.cpp
    if is_fixed; then
        mingw_cxx -DAPI= -shared one.cpp -Wl,--out-implib,one.lib
    else
        msvc /GR- '/DAPI=__declspec(dllexport)' one.cpp && link_dll one.obj
    fi
}

oracle() {
    mingw_cxx main.o one.lib
}
