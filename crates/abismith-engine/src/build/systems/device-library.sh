#!/bin/bash
# Compiles files as one, into a SPIR-V module and a fat object.
# Usage: device-library LIST_FILE MODULE OBJECT PATTERN... -- FLAG...
set -euo pipefail
shopt -s globstar
list=$1 module=$2 object=$3
shift 3

refuse() {
    echo "abismith: $*" >&2
    exit 1
}

mkdir -p "${list%/*}"
declare -A included
IFS=
while [[ $1 != -- ]]; do
    # shellcheck disable=SC2206 # It is a pattern, and IFS is empty.
    matches=($1)
    [[ -f $1 ]] && matches=("$1")
    for file in "${matches[@]}"; do
        [[ -f $file ]] || refuse "the device library's source $1 matches no file in $PWD"
        [[ $file != *[\"$'\n']* ]] || refuse "$file cannot be included, as its name has a quote or a line break"
        [[ ${included[$file]:-} ]] || printf '#include "%s"\n' "$PWD/$file"
        included[$file]=1
    done
    shift
done >"$list"
shift

# In one unit, a macro that two files define differently would change the meaning of the second.
common=(-O2 -Werror=macro-redefined "$@" -c "$list")
# device_library.rs looks for this in the log.
failure="cannot compile the device library $(basename "$list" .cpp)"
"$CXX" -fsycl-device-only -fsycl-device-obj=spirv "${common[@]}" -o "$module" || refuse "$failure"
"$CXX" -fPIC "${common[@]}" -o "$object" || refuse "$failure"
