#!/bin/bash
# Runs Intel's compiler for the recipe's targets, whatever a project asks for, and with no randomness.
# Usage: sycl TARGET,... COMPILER ARGUMENT...
set -euo pipefail
targets=$1 compiler=$2
shift 2

arguments=() sources=() is_sycl=1 last=()
for argument; do
    case $argument in
        -fsycl-targets=*) continue ;;
        -fno-sycl) is_sycl= ;;
        -fsycl) is_sycl=1 ;;
        -fsycl-device-obj=spirv) targets=spir64 ;;
        # After a project's own libraries, the driver names four of Intel's, used or not.
        -o) last=(--start-no-unused-arguments '-Wl,--as-needed' --end-no-unused-arguments) ;;
        *.cpp | *.cc | *.cxx | *.C) [[ -f $argument ]] && sources+=("$argument") ;;
    esac
    arguments+=("$argument")
done

# Left alone, the CPU's image is compiled for this machine's own instructions. A project's choice comes later, and wins.
sycl=(-fsycl "-fsycl-targets=$targets")
if [[ ,$targets, == *,spir64_x86_64,* ]]; then
    sycl+=(--start-no-unused-arguments -Xsycl-target-backend=spir64_x86_64 -march=sse4.2 --end-no-unused-arguments)
fi

# The driver draws the names of temporary headers, and a prefix that sets one file's statics apart from another's, from
# rand(). Both end up in its output, so they are drawn from a hash of the command, in a folder of that command's own.
seeded=/tmp/seeded-rand.so
if [[ ! -f $seeded ]]; then
    "${0%/*}/bin/cc" -shared -fPIC "${0%/*}/seeded-rand.c" -o "$seeded.$$"
    mv "$seeded.$$" "$seeded"
fi
seed=$({ printf '%s\0' "$PWD" "$@" && cat /dev/null "${sources[@]}"; } | sha256sum)
export ABISMITH_SEED=${seed:0:16} TMPDIR=/tmp/sycl-${seed:0:16}
mkdir -p "$TMPDIR"
LD_PRELOAD=$seeded exec "$compiler" ${is_sycl:+"${sycl[@]}"} "${arguments[@]}" "${last[@]}"
