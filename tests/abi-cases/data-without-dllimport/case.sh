# shellcheck shell=sh
# An MSVC object reads a DLL variable without dllimport; the function next to it links through its thunk.
# check: main.obj --against pages.lib
# error: dllimport-mismatch
# names: page_bytes

build() {
    knob=$(pick -DPLAIN -DIMPORTED)
    clang-cl-19 --target=x86_64-pc-windows-msvc /c /GS- /MD "$knob" /Fomain.obj -- main.c
    clang-cl-19 --target=x86_64-pc-windows-msvc /c /GS- /MD /Fopages.obj -- pages.c
    lld-link-19 /dll /noentry /nodefaultlib /out:pages.dll /implib:pages.lib pages.obj
}

oracle() {
    lld-link-19 /entry:main /subsystem:console /nodefaultlib /out:oracle.exe main.obj pages.lib
}
