#!/bin/bash
# Adds to mingw-w64's headers what Microsoft's have and they lack. It runs in their folder.
set -euo pipefail
here=$(dirname "$0")
# shellcheck source=platforms/msvc/edit.sh
source "$here/edit.sh"

# append HEADER: adds the input to its end, under a guard of its own.
append() {
    local guard=_ABISMITH_${1//[^a-z]/_}
    { cat "$1" && printf '\n#ifndef %s\n#define %s\n' "$guard" "$guard" && cat && echo '#endif'; } >"$1.edited"
    mv "$1.edited" "$1"
}

# Prints the input with C linkage.
c_linkage() {
    printf '#ifdef __cplusplus\nextern "C" {\n#endif\n%s\n#ifdef __cplusplus\n}\n#endif\n' "$(cat)"
}

# Code counts on one header to bring another.
edit corecrt.h 's/^#include <_mingw.h>$/&\n#include <vcruntime.h>/'
append io.h <<<'#include <share.h>'
append string.h <<<'#include <errno.h>'
append memory.h <<<'#include <errno.h>'

# Microsoft's headers are made of these parts, which code also includes by name.
for part in ctype:wctype io:io malloc:malloc math:math math:math_defines search:search share:share string:memory \
    wchar:wio wchar:wstdio wchar:wstring; do
    echo "#include <${part%:*}.h>" >"corecrt_${part#*:}.h"
done
echo '#include <string.h>' >vcruntime_string.h

append errno.h <<<'#define EOTHER 131'
append fcntl.h <<<'#define _O_OBTAIN_DIR 0x2000'
append limits.h <<<'#define RSIZE_MAX (SIZE_MAX >> 1)'

c_linkage <<'END' | append corecrt.h
void _invalid_parameter_noinfo(void);
__declspec(noreturn) void _invalid_parameter_noinfo_noreturn(void);
END

c_linkage <<<'_locale_t _wcreate_locale(int, const wchar_t *);' | append locale.h

c_linkage <<'END' | append math.h
#define MATH_ERRNO 1
#define MATH_ERREXCEPT 2
#define math_errhandling (MATH_ERRNO | MATH_ERREXCEPT)
float _hypotf(float, float);
int _dsign(double);
int _fdsign(float);
END

c_linkage <<'END' | append stdlib.h
_invalid_parameter_handler _get_thread_local_invalid_parameter_handler(void);
_invalid_parameter_handler _set_thread_local_invalid_parameter_handler(_invalid_parameter_handler);
long long _strtoll_l(const char *, char **, int, _locale_t);
unsigned long long _strtoull_l(const char *, char **, int, _locale_t);
END

{
    printf '#include <%s.h>\n' errno share
    c_linkage <<'END'
float _wcstof_l(const wchar_t *, wchar_t **, _locale_t);
long long _wcstoll_l(const wchar_t *, wchar_t **, int, _locale_t);
unsigned long long _wcstoull_l(const wchar_t *, wchar_t **, int, _locale_t);
END
} | append wchar.h

# define NAME VALUE
define() { printf '#ifndef %s\n#define %s %s\n#endif\n' "$1" "$1" "$2"; }

# A full barrier is right wherever a weaker one is asked for.
{
    echo '#include <abismith/interlocked.h>'
    for order in '' Acquire Release NoFence; do
        for width in '' 16 64; do
            for operation in Increment Decrement Exchange ExchangeAdd CompareExchange; do
                define "Interlocked$operation$order$width" "_Interlocked$operation$width"
            done
        done
        for width in '' 8 16 64; do
            for operation in And Or Xor; do
                define "Interlocked$operation$width$order" "_Interlocked$operation$width"
            done
        done
        for width in '' 64; do
            define "InterlockedAdd$order$width" "_InterlockedAdd$width"
        done
        for operation in Exchange CompareExchange; do
            define "Interlocked${operation}Pointer$order" "_Interlocked${operation}Pointer"
        done
    done
    define InterlockedExchange8 _InterlockedExchange8
    define InterlockedExchangeAdd8 _InterlockedExchangeAdd8
    define InterlockedCompareExchange128 _InterlockedCompareExchange128
} | append winnt.h
