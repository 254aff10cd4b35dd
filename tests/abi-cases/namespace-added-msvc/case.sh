# shellcheck shell=sh
# An MSVC caller expects the inline namespace _V1, which the older DLL does not have at all.
# check: main.obj --against accel.lib
# error: inline-namespace
# names: submit

build() {
    knob=$(pick /DUNVERSIONED /DVERSIONED)
    clang-cl-19 --target=x86_64-pc-windows-msvc /c /GS- /MD /DVERSIONED /Fomain.obj -- main.cpp
    clang-cl-19 --target=x86_64-pc-windows-msvc /c /GS- /MD /DBUILDING "$knob" /Foaccel.obj -- accel.cpp
    lld-link-19 /dll /noentry /nodefaultlib /out:accel.dll /implib:accel.lib accel.obj
}

oracle() {
    lld-link-19 /entry:main /subsystem:console /nodefaultlib /out:oracle.exe main.obj accel.lib
}
