#!/bin/bash
# Copies the libraries and programs in Cargo's output folder to the prefix. `cargo install` takes programs alone.
set -eu
for file in "$1"/*; do
    [[ -f $file ]] || continue
    name=${file##*/}
    case $name in
        *.dll.lib) install -Dm644 "$file" "$PREFIX/lib/${name%.dll.lib}.lib" ;;
        # Beside a DLL, whose import library has the plain name.
        *.lib) [[ -f ${file%.lib}.dll.lib ]] && name=${name%.lib}_static.lib ;&
        *.a) install -Dm644 "$file" "$PREFIX/lib/$name" ;;
        *.so | *.dylib) install -D "$file" "$PREFIX/lib/$name" ;;
        *.dll | *.exe) install -D "$file" "$PREFIX/bin/$name" ;;
        *) [[ ! -x $file ]] || install -D "$file" "$PREFIX/bin/$name" ;;
    esac
done
