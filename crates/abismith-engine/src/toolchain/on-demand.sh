# shellcheck shell=bash
# Read by a compiler's or a linker's wrapper while a part of the runtime is missing. $tool is the wrapper's name.

# Sets $words to the arguments, with those in response files.
read_words() {
    local argument listed
    for argument; do
        words+=("$argument")
        if [[ $argument == @* && -f ${argument#@} ]]; then
            read -rd '' -a listed <"${argument#@}"
            words+=("${listed[@]//\"/}")
        fi
    done
}

# Usage: uses_part TOOLS PATTERNS HAS-PLACEHOLDERS
uses_part() {
    local tools=$1 has_placeholders=$3 patterns pattern argument is_used=''
    read -ra patterns <<<"$2"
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

is_link() {
    local argument has_input=''
    for argument in "${words[@]}"; do
        case $argument in
            [-/]c | [-/]E | [-/]EP | [-/]P | [-/]Zs | -S | -M | -MM | -fsyntax-only) return 1 ;;
        esac
        [[ -f $argument ]] && has_input=1
    done
    [[ $has_input ]]
}

is_probe() {
    case "$PWD/ $*" in
        *conftest* | */CMakeScratch/* | */CMakeTmp/* | */meson-private/*) ;;
        *) identifies_compiler "$@" ;;
    esac
}

identifies_compiler() {
    [[ "$PWD/ $*" == */CompilerId* || "$PWD/ $*" == */CMakeFiles/ShowIncludes/* ]]
}

# A command that passes on the placeholders has taken nothing from them, and the wrapper is done. A failure leaves no
# trace, as the command will run again.
try_on_placeholders() {
    local output
    # Standard input can be read only once.
    [[ " $* " != *' - '* ]] || return
    output=$(/bin/mktemp -d -p /tmp)
    if ABISMITH_PROBING=1 ABISMITH_LINKS='' "$0" "$@" >"$output/out" 2>"$output/err"; then
        /bin/cat "$output/out"
        /bin/cat "$output/err" >&2
        /bin/rm -r "$output"
        exit 0
    fi
    /bin/rm -r "$output"
}

# Build systems try the C++ compiler even in a C project.
try_probe() {
    # These use no library, and some are meant to fail.
    if identifies_compiler "$@" || [[ " $* " == *' '[-/]'c '* ]]; then
        ABISMITH_PROBING=1 exec "$0" "$@"
    fi
    try_on_placeholders "$@"
}

# Usage: wait_if_used FOLDER TOOLS PATTERNS HAS-PLACEHOLDERS IS-IN-EVERY-LINK ARGUMENT...
wait_if_used() {
    local folder=$1 tools=$2 signs=$3 has_placeholders=$4 is_in_every_link=$5 words=()
    shift 5
    [[ $has_placeholders && ${ABISMITH_PROBING:-} ]] && return 0
    read_words "$@"
    if uses_part "$tools" "$signs" "$has_placeholders"; then
        [[ $has_placeholders ]] && is_probe "$@" && try_probe "$@"
    elif [[ $is_in_every_link ]] && is_link && ! is_probe "$@"; then
        # No argument shows that a prebuilt object needs the part. Probes are left out, as many are meant to fail.
        [[ $has_placeholders ]] && try_on_placeholders "$@"
    else
        return 0
    fi
    : >"/opt/part-requests/${folder##*/}" || exit 1
    until [[ -e $folder/.ready ]]; do
        [[ ! -e $folder/.failed ]] || exit 1
        /bin/sleep 0.1
    done
}
