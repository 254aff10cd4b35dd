# shellcheck shell=bash
# How the set-up scripts call Zig and LLVM's tools.
export ZIG_GLOBAL_CACHE_DIR=/tmp/zig ZIG_LOCAL_CACHE_DIR=/tmp/zig
PATH=$PATH:/opt/clang/bin

# Usage: zig_driver cc|c++ ARGUMENT...
zig_driver() {
    /opt/zig/zig "$1" -target "$ZIG_TARGET${GLIBC:+.$GLIBC}" -mcpu="${ZIG_CPU:-baseline}" -O2 -g0 -s "${@:2}"
}

# Links an empty program, and copies what Zig compiled for that into a new folder.
# Usage: collect_runtimes cc|c++ FOLDER [ARGUMENT...]
collect_runtimes() {
    local kinds=('-fPIE -pie -dynamic') kind file
    [[ ${3:-} == -static ]] && kinds=('-fPIE -pie')
    # Only on Windows does a library have start-up code of its own.
    [[ $ZIG_TARGET == *-windows-* ]] && kinds=('' -shared)
    echo 'int main(void) { return 0; }' >empty.c
    mkdir "$2"
    for kind in "${kinds[@]}"; do
        # shellcheck disable=SC2086 # A kind is several words, or none.
        zig_driver "$1" $kind -v empty.c "${@:3}" -o empty 2>link.log || {
            cat link.log >&2
            return 1
        }
        # The cache also holds the pieces of these files, under the same names. The last link tells them apart.
        while read -r file; do
            cp "$file" "$2"
        done < <(grep -E '^(ld\.lld|lld-link|zig ld) ' link.log | tail -n 1 | grep -oE '[^ ]*zig/o/[^ ]+')
    done
}

# Zig would compile the main runtime's libraries again for each part.
restore_zig_cache() { [[ -d /tmp/zig ]] || tar -C /tmp -xf /opt/runtime/zig-cache.tar; }

# Usage: merge_archives NEW ARCHIVE...
merge_archives() { llvm-ar qcsL "$@"; }

# For libraries that builds ask for by habit, and whose code is elsewhere.
empty_archives() {
    local name
    for name; do
        printf '!<arch>\n' >"$OUT/lib/lib$name.a"
    done
}

defined_names() { llvm-nm --defined-only --extern-only --just-symbol-name "$@" | sed '/:$/d; /^$/d; s/@@\?[A-Z].*//'; }

# Zig's builtins are one object, with fall-backs for the likes of memcpy, sin and the stack guard. A module that needs
# any builtin would get those in place of the system's, so the names on stdin are moved out of the way.
# Usage: builtins_without ZIG'S-ARCHIVE NEW
builtins_without() {
    sort -u | comm -12 - <(defined_names "$1" | sort -u) | sed 's/.*/& __zig_&/' >renamed.txt
    llvm-objcopy --redefine-syms=renamed.txt "$1" "$2"
    if [[ $ZIG_TARGET == x86* ]]; then
        zig_driver cc -fPIC -c "$(dirname "${BASH_SOURCE[0]}")/cpu_model.c" -o cpu_model.o
        llvm-ar q "$2" cpu_model.o
    fi
    llvm-ranlib "$2"
}
