#!/bin/bash
# musl itself, for programs that are linked with -static. The main runtime has only its stub.
set -euo pipefail
# shellcheck source=platforms/zig/zig.sh
source "$(dirname "$0")/zig.sh"

mkdir "$OUT/lib"
restore_zig_cache
collect_runtimes cc musl -static
cd musl
cp ./*crt1.o "$OUT/lib/rcrt1.o"
# Zig has moved some of musl's functions into its builtins and its own C library.
merge_archives "$OUT/lib/libc.a" libc.a libzigc.a libcompiler_rt.a
