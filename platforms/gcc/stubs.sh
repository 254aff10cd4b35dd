# shellcheck shell=bash
# Libraries to link against, with the symbols and versions of Debian's and none of their own needs.

# Prints `TYPE SIZE NAME@@VERSION` for each symbol that a library defines.
exports_of() {
    "/opt/debian-gcc/usr/bin/$TRIPLE-readelf" --dyn-syms --wide "$1" | sed 's/\[[^]]*\]//' |
        awk '$1 ~ /^[0-9]+:$/ && $7 != "UND" && $7 != "ABS" && $8 ~ /@/ { print $4, $3, $8 }'
}

# Usage: make_stub LIBRARY NEW
make_stub() {
    exports_of "$1" >exports.txt
    # The code is never run.
    awk '{
        section = $1 == "TLS" ? ".section .tbss, \"awT\", %nobits" : $1 == "OBJECT" ? ".bss" : ".text"
        type = $1 == "TLS" ? "tls_object" : $1 == "OBJECT" ? "object" : "function"
        size = type == "function" ? 4 : $2
        printf "%s\n.balign %d\n.globl s%d\n.type s%d, %%%s\n", section, type == "function" ? 4 : 16, NR, NR, type
        printf "s%d: .skip %s\n.size s%d, %s\n.symver s%d, %s, remove\n", NR, size, NR, size, NR, $3
    }
    END { print ".section .note.GNU-stack, \"\", %progbits" }' exports.txt >stub.s
    sed 's/.*@//; s/$/ {};/' exports.txt | sort -uV >stub.map
    "$OUT/bin/cc" -shared -nostdlib stub.s -Wl,--version-script=stub.map,-soname,"${2##*/}" -o "$2"
}
