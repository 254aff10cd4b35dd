#!/bin/bash
# Takes out of Zig's headers, which are the newest glibc's, the files and functions that the floor did not have.
# A shared library may leave a symbol undefined, so the stubs alone would not stop a call to one.
set -euo pipefail
here=$(dirname "$0")
# shellcheck source=platforms/zig/zig.sh
source "$here/zig.sh"
# shellcheck source=platforms/zig/declarations.sh
source "$here/declarations.sh"

# Each header with the release that added it, and the only CPU that has it, if any. Those that are only for other
# headers to include stay. Zig's regexp.h is the #error that replaced the real one.
while read -r header release cpu; do
    if [[ $ZIG_TARGET != "$cpu"* ]] || ((${GLIBC#2.} < ${release#2.})); then
        rm -f "$OUT/include/$header"
    fi
done <<'END'
finclude/math-vector-fortran.h 2.23
fpregdef.h 2.0 mips
proc_service.h 2.25
regdef.h 2.0 mips
regexp.h 2.23
sgidefs.h 2.0 mips
stdbit.h 2.39
sys/asm.h 2.27 riscv
sys/cachectl.h 2.27 riscv
sys/debugreg.h 2.0 x86
sys/fpregdef.h 2.0 mips
sys/hwprobe.h 2.40 riscv
sys/ifunc.h 2.30 aarch64
sys/io.h 2.0 x86
sys/perm.h 2.0 x86
sys/pidfd.h 2.36
sys/platform/ppc.h 2.16 powerpc
sys/platform/x86.h 2.33 x86
sys/random.h 2.25
sys/reg.h 2.0 x86
sys/regdef.h 2.0 mips
sys/rseq.h 2.35
sys/single_threaded.h 2.32
sys/sysmips.h 2.0 mips
sys/tas.h 2.0 mips
sys/vm86.h 2.0 x86
threads.h 2.28
END

{
    defined_names --dynamic ./*.so*
    defined_names libc_nonshared.a "$OUT/lib/libgcc.a"
} | sort -u >present.txt
# Zig makes its stubs from this file, which has the names of every release as strings.
grep -aoE '[A-Za-z_][A-Za-z0-9_]+' /opt/zig/lib/libc/glibc/abilists | sort -u | comm -23 - present.txt >absent.txt

# Before 2.34 the resolver's functions had underscores in front, and Zig's header renames only some of them.
while read -r name; do
    sed -i "1i #define $name __$name" "$OUT/include/resolv.h"
done < <(sed -n 's/^__\(res_\)/\1/p' present.txt | comm -12 - absent.txt)

(cd "$OUT/include" && printf '%s\n' *.h {arpa,net,netinet,sys}/*.h) | includes >all.c
features=(-D_GNU_SOURCE -O2 -D_FORTIFY_SOURCE=3)
# What another CPU has in its library, such as inb, this one may have in a header.
syntax_tree all.c "${features[@]}" | sed -n "s/^..FunctionDecl .* \([A-Za-z0-9_]*\) '.*' static.*/\1/p" | sort -u >inline.txt
comm -23 absent.txt inline.txt | sed 's/$/ 1/' >table.txt
# Some calls are only in the overloads for C++.
for language in c c++; do
    places table.txt -x $language all.c -nostdinc++ "${features[@]}"
done | sort -u >places.txt
remove_declarations places.txt
