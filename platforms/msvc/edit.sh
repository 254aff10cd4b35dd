# shellcheck shell=bash
# Edits that fail when they match nothing, so that another libc++ cannot end up half ported.

# edit FILE SED_SCRIPT
edit() {
    sed -e "$2" "$1" >"$1.edited"
    if cmp -s "$1" "$1.edited"; then
        echo "$1: nothing matches $2" >&2
        return 1
    fi
    mv "$1.edited" "$1"
}

# replace FILE FIRST_LINE LAST_LINE TEXT
replace() {
    edit "$1" "/$2/,/$3/c\\$4"
}
