#!/bin/bash
# Makes an import library for each of Windows' own DLLs, which Zig would do only on demand.
# Usage: import-libraries.sh PATH-WITH-%s-FOR-THE-NAME
set -euo pipefail
mingw=/opt/zig/lib/libc/mingw
arch=${ZIG_TARGET%%-*}
case $arch in
    x86) arch=i686 options=(-m i386 -k) folders=(lib32 lib-common) ;;
    x86_64) options=(-m i386:x86-64) folders=(lib64 lib-common) ;;
    aarch64) options=(-m arm64) folders=(lib-common) ;;
esac

declare -A seen
for folder in "${folders[@]}"; do
    for definition in "$mingw/$folder"/*.def*; do
        name=${definition##*/}
        name=${name%.def*}
        case $name in
            # C runtimes, and pieces of other files.
            api-ms-win-crt-* | crtdll | msvcr* | msvcp* | ucrtbase* | vcruntime* | *-common) continue ;;
        esac
        [[ -z ${seen[$name]:-} ]] || continue
        seen[$name]=1
        if [[ $definition == *.in ]]; then
            /opt/zig/zig clang --target="$arch-w64-mingw32" -E -P -w -xc -I "$mingw/def-include" "$definition" -o "$name.def"
            # A file for every CPU spells names as x86 does, with the size of the arguments.
            [[ $arch == i686 ]] || sed -i -E 's/^([^ ]+)@[0-9]+( |$)/\1\2/' "$name.def"
            definition=$name.def
        fi
        printf '%s\n' -d "$definition" -l "${1/\%s/$name}"
    done
done | xargs -P "$JOBS" -n 4 /opt/zig/zig dlltool "${options[@]}"
