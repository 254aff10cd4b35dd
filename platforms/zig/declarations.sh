# shellcheck shell=bash
# How the set-up scripts take a function's declaration out of the C library's headers.

# Clang on the headers that are laid out so far, for the triple that Zig gave it in headers.sh.
clang_for_headers() {
    local triple
    triple=$(grep -m 1 -A 1 -x -e -target ../arguments.txt | tail -n 1)
    /opt/zig/zig clang --target="$triple" --sysroot="$OUT" -resource-dir=/opt/zig/lib -w -ferror-limit=0 "$@"
}

# A few headers refuse to be included directly, which stops neither the parser nor the preprocessor.
syntax_tree() { clang_for_headers -fsyntax-only -fno-color-diagnostics -Xclang -ast-dump "$@" 2>/dev/null || true; }
preprocessed() { clang_for_headers -E "$@" 2>/dev/null || true; }

# Makes a source that includes the headers on stdin. One that is not for direct use comes after those that include it.
includes() {
    awk -F / '{ print (NF == 1 || $2 == $1 ".h" ? 1 : 2), $0 }' | sort | sed 's/^. \(.*\)/#include <\1>/'
}

# Prints `HEADER NAME CONDITION` for each header that declares or calls a function of the table. Fails if none does.
# Usage: places TABLE ARGUMENT...    The table's lines are `NAME CONDITION`.
places() {
    preprocessed "${@:2}" | awk -v root="^$OUT/(usr/)?include/" '
        NR == FNR { rows[$1] = $0; next }
        /^# [0-9]+ "/ { split($0, parts, "\""); header = sub(root, "", parts[2]) ? parts[2] : ""; next }
        header != "" {
            for (rest = $0; match(rest, /[A-Za-z_][A-Za-z0-9_]* *\(/); rest = substr(rest, RSTART + RLENGTH)) {
                name = substr(rest, RSTART, RLENGTH)
                sub(/ *\(/, "", name)
                if (name in rows) { print header, rows[name]; count++ }
            }
        }
        END { exit !count }' "$1" - | sort -u
}

# Prints the header on stdin, with each function under another name where its condition holds. A macro does that, as
# some names are pasted together. It takes arguments, so that a struct of the same name is spared.
# Usage: without_declarations HEADER PLACES
without_declarations() {
    awk -v header="$1" '$1 == header {
        name = $2; $1 = $2 = ""
        printf "#pragma push_macro(\"%s\")\n#if%s\n#undef %s\n", name, $0, name
        printf "#define %s(...) __too_new_%s(__VA_ARGS__)\n#endif\n", name, name
    }' "$2"
    echo '#line 1'
    cat
    echo
    awk -v header="$1" '$1 == header { printf "#pragma pop_macro(\"%s\")\n", $2 }' "$2"
}

# Does so to the headers themselves. Usage: remove_declarations PLACES
remove_declarations() {
    local header
    cut -d ' ' -f 1 "$1" | uniq | while read -r header; do
        without_declarations "$header" "$1" <"$OUT/include/$header" >edited.h
        mv edited.h "$OUT/include/$header"
    done
}
