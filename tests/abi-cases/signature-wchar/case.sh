# shellcheck shell=sh
# The caller treats wchar_t as a native type and the DLL treats it as unsigned short.
# check: main.obj --against text.lib
# error: signature-mismatch
# names: from_wide

build() {
    knob=$(pick /Zc:wchar_t- /Zc:wchar_t)
    clang-cl-19 --target=x86_64-pc-windows-msvc /c /GS- /MD /Fomain.obj -- main.cpp
    clang-cl-19 --target=x86_64-pc-windows-msvc /c /GS- /MD /DBUILDING "$knob" /Fotext.obj -- text.cpp
    lld-link-19 /dll /noentry /nodefaultlib /out:text.dll /implib:text.lib text.obj
}

oracle() {
    lld-link-19 /entry:main /subsystem:console /nodefaultlib /out:oracle.exe main.obj text.lib
}
