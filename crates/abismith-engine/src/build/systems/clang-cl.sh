#!/bin/bash
# Meson knows this driver only by the file name clang-cl, and passes it paths that it would take for /w, /o or /t options.
arguments=()
for argument; do
    case $argument in
        /workspace/* | /opt/* | /tmp/*) argument=./$(realpath --no-symlinks --canonicalize-missing --relative-to=. "$argument") ;;
    esac
    arguments+=("$argument")
done
case $0 in
    */cpp/*) exec /opt/toolchain/bin/clang-cl++ "${arguments[@]}" ;;
    *) exec /opt/toolchain/bin/clang-cl "${arguments[@]}" ;;
esac
