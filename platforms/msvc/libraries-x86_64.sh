#!/bin/bash
# Import libraries and compiler builtins, from conda-forge's MinGW.
set -euo pipefail
mingw=/opt/mingw-sysroot/x86_64-w64-mingw32/sysroot/usr/lib

# mingw-w64's import libraries, under the names that Microsoft's linker looks for.
for library in "$mingw"/lib*.a; do
    name=${library##*/lib}
    name=${name%.a}
    case $name in
        # These hold MinGW's start-up code, its 80-bit long double, or another C runtime.
        m | mingw* | msvcr* | msvcp* | crtdll | ucrt?* | vcruntime* | *pthread*) ;;
        *) ln -s "$library" "$OUT/lib/$name.lib" ;;
    esac
done

# Clang calls the same helpers as GCC on this CPU. cpuinfo.o needs MinGW's constructor list, which nothing here runs.
cp /opt/mingw-sysroot/lib/gcc/x86_64-w64-mingw32/*/libgcc.a "$OUT/lib/builtins.lib"
"$AR" d "$OUT/lib/builtins.lib" cpuinfo.o
