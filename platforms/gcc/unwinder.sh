#!/bin/bash
# libgcc_s for musl: LLVM's unwinder, under the names and versions that GCC's has. The rest of libgcc is linked statically.
set -euo pipefail
# shellcheck source=platforms/gcc/stubs.sh
source "$(dirname "$0")/stubs.sh"
sources=/opt/zig/lib/libunwind

mkdir unwinder
cd unwinder
flags=(-O2 -fPIC -funwind-tables -w -DNDEBUG -D_LIBUNWIND_IS_NATIVE_ONLY -I "$sources/include")
"$OUT/bin/cc" "${flags[@]}" -fexceptions -c "$sources"/src/{UnwindLevel1,UnwindLevel1-gcc-ext,gcc_personality_v0}.c "$sources"/src/*.S
"$OUT/bin/cc" "${flags[@]}" -nostdinc++ -fno-exceptions -fno-rtti -c "$sources"/src/{libunwind,Unwind-EHABI}.cpp
exports_of /opt/debian-gcc-libraries/lib/libgcc_s.so.1 | sed -n 's/.* \(.*\)@@\(.*\)/\2 \1/p' | sort -V | awk '
    $1 != version { printf "%s%s { global:\n", NR == 1 ? "" : "};\n", version = $1 }
    { print $2 ";" }
    END { print "local: *; };" }' >versions.map
"$OUT/bin/cc" -shared -nodefaultlibs ./*.o -lgcc -lc -Wl,-z,defs,-z,noexecstack,--version-script=versions.map,-soname,libgcc_s.so.1 \
    -o "$OUT/lib/libgcc_s.so.1"
