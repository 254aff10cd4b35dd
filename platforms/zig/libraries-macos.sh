#!/bin/bash
# libSystem's stub, and the builtins that it lacks.
set -euo pipefail
# shellcheck source=platforms/zig/zig.sh
source "$(dirname "$0")/zig.sh"

stub=/opt/zig/lib/libc/darwin/libSystem.tbd
# Apple's SDK has these as links too.
for name in System c dl m pthread; do
    ln -s "$stub" "$OUT/lib/lib$name.tbd"
done
# The stub lists arithmetic routines such as __divdc3, but only x86_64 has them.
grep -oE '\b_[A-Za-z0-9_]+' "$stub" | grep -vE '^___[a-z]+[0-9]$|^___(fix|float)' | builtins_without libcompiler_rt.a "$OUT/lib/libbuiltins.a"
