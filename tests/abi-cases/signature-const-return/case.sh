# shellcheck shell=sh
# Only the constness of the returned pointer differs, and MSVC puts the return type in the name.
# check: main.obj --against roster.lib
# error: signature-mismatch
# names: side_label

build() {
    knob=$(pick '' const)
    clang-cl-19 --target=x86_64-pc-windows-msvc /c /GS- /MD /DCONSTNESS="$knob" /Fomain.obj -- main.cpp
    clang-cl-19 --target=x86_64-pc-windows-msvc /c /GS- /MD /Foroster.obj -- roster.cpp
    llvm-lib-19 /out:roster.lib roster.obj
}

oracle() {
    lld-link-19 /entry:main /subsystem:console /nodefaultlib /out:oracle.exe main.obj roster.lib
}
