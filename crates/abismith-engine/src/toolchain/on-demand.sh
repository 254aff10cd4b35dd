# shellcheck shell=bash
# Read by a compiler's or a linker's wrapper while a part of the runtime is missing. $tool is the wrapper's name.

# Usage: uses_part TOOLS PATTERNS HAS-PLACEHOLDERS ARGUMENT...
uses_part() {
    local tools=$1 has_placeholders=$3 patterns pattern argument listed words=() is_used=''
    read -ra patterns <<<"$2"
    shift 3
    for argument; do
        words+=("$argument")
        if [[ $argument == @* && -f ${argument#@} ]]; then
            read -rd '' -a listed <"${argument#@}"
            words+=("${listed[@]//\"/}")
        fi
    done
    for argument in "${words[@]}"; do
        # A part with placeholders has only libraries.
        [[ $has_placeholders && $argument =~ ^-(E|M|MM|fsyntax-only)$ ]] && return 1
        # Without an input, the command is a question such as --version.
        [[ " $tools " == *" ${tool:-} "* && ($argument != -* && $argument != '/?' || $argument == -) ]] && is_used=1
        for pattern in "${patterns[@]}"; do
            # shellcheck disable=SC2053 # The pattern has wildcards.
            [[ $argument == $pattern ]] && is_used=1
        done
    done
    [[ $is_used ]]
}

# Build systems try the C++ compiler even in a C project. If such a probe passes on the placeholders, it has taken
# nothing from them, and the wrapper is done.
try_probe() {
    local output
    [[ " $* " != *' - '* ]] || return
    case "$PWD/ $*" in
        *conftest* | */CMakeScratch/* | */CMakeTmp/* | */meson-private/*) ;;
        # These use no library, and some are meant to fail.
        */CompilerId* | */CMakeFiles/ShowIncludes/*) ABISMITH_PROBING=1 exec "$0" "$@" ;;
        *) return ;;
    esac
    [[ " $* " != *' '[-/]'c '* ]] || ABISMITH_PROBING=1 exec "$0" "$@"
    output=$(/bin/mktemp -d -p /tmp)
    if ABISMITH_PROBING=1 "$0" "$@" >"$output/out" 2>"$output/err"; then
        /bin/cat "$output/out"
        /bin/cat "$output/err" >&2
        /bin/rm -r "$output"
        exit 0
    fi
    /bin/rm -r "$output"
}

# Usage: wait_if_used FOLDER TOOLS PATTERNS HAS-PLACEHOLDERS ARGUMENT...
wait_if_used() {
    uses_part "${@:2}" || return 0
    if [[ $4 ]]; then
        [[ -z ${ABISMITH_PROBING:-} ]] || return 0
        try_probe "${@:5}"
    fi
    : >"/opt/part-requests/${1##*/}" || exit 1
    until [[ -e $1/.ready ]]; do
        [[ ! -e $1/.failed ]] || exit 1
        /bin/sleep 0.1
    done
}
