#!/bin/bash
# The commands that BinaryBuilder's scripts call. Each is a link to this file.
# shellcheck disable=SC2154 # The build sets the variables in lower case.
set -euo pipefail

case ${0##*/} in
install_license)
    mkdir -p "$prefix/share/licenses/$SRC_NAME"
    for file; do
        install -m 644 "$file" "$prefix/share/licenses/$SRC_NAME/"
    done
    ;;
atomic_patch)
    # The last argument is the patch. If any hunk fails, no file is changed.
    patch --force --dry-run "${@:1:$#-1}" <"${*: -1}"
    patch --force --silent --no-backup-if-mismatch "${@:1:$#-1}" <"${*: -1}"
    ;;
update_configure_scripts)
    newest=("$(dirname "$(command -v automake)")"/../share/automake-*)
    for name in config.sub config.guess; do
        find . -name "$name" -type f -exec install -m 755 "${newest[0]}/$name" {} \;
    done
    if [[ ${1:-} == --reconf ]]; then autoreconf --force --install; fi
    ;;
flagon)
    # Spells an option of GNU's linker for the target's.
    case $target:$1 in
        *-apple-*:--whole-archive) echo -all_load ;;
        *-apple-*:--no-whole-archive) echo -noall_load ;;
        *:--whole-archive | *:--no-whole-archive) echo "$1" ;;
        *) echo "flagon: $1 is not a flag that abismith can translate" >&2 && exit 1 ;;
    esac
    ;;
git)
    # A source has its submodules already, and no .git to find them by.
    [[ " $* " != *" submodule "* ]] || exit 0
    PATH=${PATH//"${0%/*}:"/} exec git "$@"
    ;;
apk)
    echo "abismith: there is no apk here, so \`apk $*\` cannot run. List conda-forge packages in \`tools\` under [build]." >&2
    # A script may ignore this status, and then build less than it should.
    touch "$WORKSPACE/.ran-apk"
    exit 1
    ;;
esac
