#!/bin/bash
# Import libraries and compiler builtins, from the mingw-w64 that Zig carries.
set -euo pipefail
here=$(dirname "$0")
# shellcheck source=platforms/zig/zig.sh
source "$here/zig/zig.sh"

collect_runtimes cc mingw
cd mingw
bash "$here/zig/import-libraries.sh" "$OUT/lib/%s.lib"
# The UCRT leaves printf and its like to inline code, which libmingw32 has. Its start-up code is not wanted.
start_up='u?crtexewin|crt_handler|cinitexe|cxa_|dllmain|gccmain|natstart|pseudo-reloc|tls'
llvm-ar t libmingw32.lib | grep -E "(^|/)($start_up)[^/]*$" | xargs llvm-ar d libmingw32.lib
merge_archives "$OUT/lib/ucrt.lib" api-ms-win-crt-*.lib libmingw32.lib zigc.lib
# The GUIDs are in libmingw32 too.
printf '!<arch>\n' >"$OUT/lib/uuid.lib"
{
    defined_names "$OUT/lib/ucrt.lib"
    echo __chkstk
} | builtins_without compiler_rt.lib "$OUT/lib/builtins.lib"
