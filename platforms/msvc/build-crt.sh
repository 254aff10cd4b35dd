#!/bin/bash
# The C side of the stand-in SDK: import libraries, start-up code and compiler builtins.
set -euo pipefail
here=$(dirname "$0")
mkdir "$OUT/lib"
bash "$here/libraries-$ARCH.sh"

# ucrt.lib has the maths and the old POSIX names, but builds ask for them separately.
for empty in m oldnames; do
    printf '!<arch>\n' >"$OUT/lib/$empty.lib"
done

for definition in "$here"/imports/*.def; do
    "$DLLTOOL" -d "$definition" -l "$OUT/lib/$(basename "$definition" .def).lib"
done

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
