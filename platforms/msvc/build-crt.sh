#!/bin/bash
# The C side of the stand-in SDK: import libraries, start-up code and compiler builtins.
set -euo pipefail
here=$(dirname "$0")
mingw=/opt/mingw-sysroot/x86_64-w64-mingw32/sysroot/usr/lib
mkdir "$OUT/lib"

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

# ucrt.lib has the maths and the old POSIX names, but builds ask for them separately.
for empty in m oldnames; do
    printf '!<arch>\n' >"$OUT/lib/$empty.lib"
done

for definition in "$here"/imports/*.def; do
    "$DLLTOOL" -d "$definition" -l "$OUT/lib/$(basename "$definition" .def).lib"
done

# Clang calls the same helpers as GCC on this CPU. cpuinfo.o needs MinGW's constructor list, which nothing here runs.
cp /opt/mingw-sysroot/lib/gcc/x86_64-w64-mingw32/*/libgcc.a "$OUT/lib/builtins.lib"
"$AR" d "$OUT/lib/builtins.lib" cpuinfo.o

mkdir crt
# Without -fno-builtin, a wrapper such as frexpf is optimised into a call to itself.
compile() { "$CC" -O2 -fno-builtin -Wall -Wextra -Werror -ffunction-sections -c "$@"; }
for source in "$here"/crt/*.c; do
    [[ $source == */exe_entry.c ]] || compile "$source" -o "crt/$(basename "$source" .c).obj"
done
# An object for each kind of main, so that a program needs only the one it has.
for wide in 0 1; do
    for gui in 0 1; do
        compile -DWIDE=$wide -DGUI=$gui "$here/crt/exe_entry.c" -o "crt/exe_entry_$wide$gui.obj"
    done
done
"$AR" rcs "$OUT/lib/msvcrt.lib" crt/*.obj
