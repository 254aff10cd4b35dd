#!/bin/bash
# Runs a link. If it fails, keeps what is needed to diagnose it in a new folder under $ABISMITH_LINKS, and lists that
# folder in $ABISMITH_LINKS/failed. Usage: watch-link compiler|linker COMMAND...
kind=$1
shift

# The probes of Autoconf, CMake and Meson are many, and are meant to fail.
case "$PWD/ $*" in
    *conftest* | */CMakeScratch/* | */CMakeTmp/* | */CompilerId* | */meson-private/*) exec "$@" ;;
esac
[[ -d ${ABISMITH_LINKS:-} ]] || exec "$@"

record=$ABISMITH_LINKS/$$-$RANDOM
"$@" 2>"$record.log"
status=$?
[[ -s $record.log ]] && /bin/cat "$record.log" >&2
((status == 0)) && exit

keep_inputs() {
    local argument previous='' options=() sources=() temporary=() index
    mkdir -p "$record/files"
    printf '%s\0' "$PWD" "$@" >"$record/command"
    for argument in "$@"; do
        case $previous:$argument in
            -o:* | -MF:* | -MT:* | *:-o | *:-MF | *:-MT | *:-MD | *:-MMD) ;;
            -include:*) options+=("$argument") ;;
            *:*.c | *:*.cc | *:*.cpp | *:*.cxx | *:*.C | *:*.[sS] | *:*.[fF] | *:*.[fF]90) sources+=("$argument") ;;
            # rustc and libtool delete these as soon as the link fails.
            *:*.o | *:*.obj | *:@*) [[ -f ${argument#@} ]] && temporary+=("$(realpath -s "${argument#@}")") ;;
            *) options+=("$argument") ;;
        esac
        previous=$argument
    done
    ((${#temporary[@]})) && cp --parents "${temporary[@]}" "$record/files"
    # The driver has deleted the objects that it made from sources, so they are made again.
    if [[ $kind == compiler ]]; then
        for index in "${!sources[@]}"; do
            "${options[@]}" -w -c "${sources[index]}" -o "$record/$index.o" || return
            printf '%s\0' "${sources[index]}" >>"$record/sources"
        done
    fi
    echo "${record##*/}" >>"$ABISMITH_LINKS/failed"
}
PATH=/bin:$PATH keep_inputs "$@" </dev/null &>/dev/null
exit $status
