#!/bin/bash
# Finds what Zig's libSystem has and the floor's had not, and lays out in $OUT/floor what the programs of bin/ need to
# keep a build from using it: a table of symbols and releases, a stub without them, one with them alone, and headers.
set -euo pipefail
here=$(dirname "$0")
# shellcheck source=platforms/zig/declarations.sh
source "$here/declarations.sh"
stub=$OUT/lib/libSystem.tbd floor=$OUT/floor
mkdir -p "$floor/lib"

features=(-D_XOPEN_SOURCE=700 -D_DARWIN_C_SOURCE)
(cd "$OUT/include" && find . -path ./c++ -prune -o -name '*.h' -printf '%P\n') | includes >all.c
syntax_tree all.c "${features[@]}" | awk '
    /^[|`]-/ { name = /^..(Function|Var)Decl / && match($0, /([A-Za-z0-9_]+) \047/, found) ? found[1] : "" }
    name != "" && /^[| ] [|`]-AvailabilityAttr / && match($0, / macos ([0-9.]+) /, found) { print "_" name, found[1] }
' >marked.txt
# Without this, a change in Clang's output would leave the floor open.
[[ -s marked.txt ]]
awk '/^#/ { next } /^[0-9]/ { release = $1; next } { for (i = 1; i <= NF; i++) print $i, release }' "$here/macos-additions.txt" >listed.txt

# The later of a symbol's two releases counts.
grep -oE '\b_[A-Za-z0-9_$]+' "$stub" | awk -v oldest="${ZIG_TARGET#*-macos.}" '
    function number(release, parts) { split(release, parts, "."); return parts[1] * 10000 + parts[2] * 100 + parts[3] }
    NR == FNR { exported[$1]; next }
    $1 in exported && number($2) > number($1 in since ? since[$1] : oldest) { since[$1] = $2 }
    END { for (name in since) print name, since[name], number(since[name]) }
' - marked.txt listed.txt | sort >"$floor/newer.txt"
cut -d ' ' -f 1 "$floor/newer.txt" >"$floor/newer-names.txt"

awk 'NR == FNR { newer[$1]; next }
    { for (i = patsplit($0, words, /[A-Za-z0-9_$]+/, gaps); i > 0; i--) gaps[i - 1] = gaps[i - 1] (words[i] in newer ? "__too_new" : "") words[i] gaps[i] }
    { print gaps[0] }' "$floor/newer.txt" "$stub" >"$floor/lib/libSystem.tbd"
for name in c dl m pthread; do
    ln -s libSystem.tbd "$floor/lib/lib$name.tbd"
done
targets='[ x86_64-macos, arm64-macos ]'
{
    printf '%s\n' '--- !tapi-tbd' 'tbd-version: 4' "targets: $targets"
    grep -m 2 -E '^(install-name|current-version):' "$stub"
    printf '%s\n' 'exports:' "  - targets: $targets" "    symbols: [ $(paste -sd , "$floor/newer-names.txt") ]" ...
} >"$floor/newer.tbd"

awk '{ print substr($1, 2), "__ENVIRONMENT_MAC_OS_X_VERSION_MIN_REQUIRED__ <", $3 }' "$floor/newer.txt" >table.txt
places table.txt all.c "${features[@]}" >places.txt
# These come before the C library's own, so that they serve a user's SDK too.
cut -d ' ' -f 1 places.txt | uniq | while read -r header; do
    mkdir -p "$(dirname "$floor/include/$header")"
    without_declarations "$header" places.txt <<<"#include_next <$header>" >"$floor/include/$header"
done
# Where a header does not give the release, as for quick_exit, no call is imported weakly, and so none can be guarded.
awk 'NR == FNR { marked[$1]; next } !("_" $2 in marked)' marked.txt places.txt >unmarked.txt
remove_declarations unmarked.txt
