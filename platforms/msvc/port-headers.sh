#!/bin/bash
# Makes mingw-w64's C and Windows headers behave as Microsoft's do, where code can tell the difference.
set -euo pipefail
here=$(dirname "$0")
mkdir -p "$OUT/include/c"
cd "$OUT/include/c"
cp -rs /opt/mingw-sysroot/x86_64-w64-mingw32/sysroot/usr/include/. .
cp -r --remove-destination "$here"/include/c/. .

# shellcheck source=platforms/msvc/edit.sh
source "$here/edit.sh"

# Microsoft has none of these. A configure check that found one would go on to use functions that do not link.
rm -f dirent.h ftw.h getopt.h glob.h libgen.h strings.h unistd.h sys/{file,param,time,unistd}.h
# The other headers include these, which only winpthreads supplies.
touch pthread_{signal,time,unistd}.h

# Clang has the keyword. The macro has `extern` in it, which cannot go with `static`.
edit _mingw.h '/define __forceinline/d'
# __uuidof is Clang's too, and needs the attribute.
edit winnt.h 's/^#define DECLSPEC_UUID(x)$/#ifdef __cplusplus\n& __declspec(uuid(x))\n#else\n&\n#endif/'
edit rpcndr.h 's/^#define MIDL_INTERFACE(x) struct$/& DECLSPEC_UUID(x)/'
# These functions exist only inline.
edit strsafe.h 's/defined(__CRT__NO_INLINE)/0/'
# Microsoft's have 32 bits.
edit stdint.h 's/short  *\(u\?int_fast16_t\);/int \1;/; s/\(INT_FAST16_M.. U\?INT\)16/\132/'
# Microsoft's SDK declares Windows 10's functions unless a project asks for less.
edit _mingw.h 's/^#define _WIN32_WINNT .*/#define _WIN32_WINNT 0x0A00/'
edit sdkddkver.h 's/^#define _WIN32_WINNT _WIN32_WINNT_WS03$/#define _WIN32_WINNT 0x0A00/'

# The headers need GCC's extensions even where a project undefines __GNUC__, so they test macros of their own.
grep -RlZE '\<__GNU(C_|C_MINOR_|G_)_\>' --exclude-dir=abismith . |
    xargs -0 sed -i -E 's/\<__(GNU(C_|C_MINOR_|G_)_)\>/__ABISMITH_\1/g'

bash "$here/complete-headers.sh"
