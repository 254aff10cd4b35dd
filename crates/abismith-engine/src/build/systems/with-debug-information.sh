#!/bin/bash
# Runs a compiler with -g, and without the flags that strip. A build's own -g3 or -g0 comes later, and wins.
# Usage: with-debug-information COMPILER ARGUMENT...
compiler=$1
shift
# The toolchain knows a question such as -v by its being the only argument.
[[ $# -le 1 && ${1:--} == -* ]] && exec "$compiler" "$@"

arguments=() previous=
for argument; do
    case $previous:$argument in
        -X*:*) arguments+=("$argument") ;;
        # With -g, GCC would add the working folder to the preprocessor's output.
        *:-E) exec "$compiler" "$@" ;;
        *:-s | *:-Wl,-[sS] | *:-Wl,--strip-all | *:-Wl,--strip-debug) ;;
        *) arguments+=("$argument") ;;
    esac
    previous=$argument
done
exec "$compiler" -g "${arguments[@]}"
