# shellcheck shell=sh
# A link of lld-link lacks an import library of Windows.
# check: -- lld-link-19 /entry:main /subsystem:console /out:app.exe main.obj @flags
# error: system-library
# names: crypt32.lib

build() {
    put main.c '__declspec(dllimport) int CertCloseStore(void *, int); int main(void) { return CertCloseStore(0, 0); }'
    put crypt32.def 'LIBRARY crypt32.dll' EXPORTS CertCloseStore
    msvc main.c
    llvm-dlltool-19 -m i386:x86-64 -d crypt32.def -l crypt32.lib
    put flags "$(pick '' crypt32.lib)"
}

oracle() {
    lld-link-19 /entry:main /subsystem:console /out:app.exe main.obj @flags
}
