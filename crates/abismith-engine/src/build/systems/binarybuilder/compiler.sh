#!/bin/bash
# A compiler with the defaults of a BinaryBuilder recipe's era. abismith fills in the words between @ signs.
read -ra defaults <<<'@FLAGS@'
read -ra folders <<<'@FOLDERS@'
read -ra for_library <<<'@LIBRARIES@'
previous='' libraries=() output='' added_suffix='@ADDED_SUFFIX@'
for argument; do
    # A C standard is refused for C++, which `cc` can compile too.
    case ${0##*/}:$previous:$argument in
        *:-o:* | *:-MF:* | *:-MT:*) ;;
        *++:-x:c) defaults=() ;;
        *++:*) ;;
        *:*.cc | *:*.cpp | *:*.cxx | *:*.C | *:*.mm | *:*.[fF] | *:*.[fF]90 | *:-x:c++*) defaults=() ;;
    esac
    case $argument in
        -c | -S | -E | -M | -MM) folders=() for_library=() libraries=() ;;
        -nostdlib | -nodefaultlibs | -static) for_library=() libraries=() ;;
        -shared) libraries=("${for_library[@]}") ;;
    esac
    [[ $previous != -o ]] || output=$argument
    previous=$argument
done
# A lone option such as -v is a question, and not a link.
(($# > 1)) || [[ ${1:--} != -* ]] || folders=()
set -- @COMPILER@ "${defaults[@]}" "$@" "${folders[@]}" "${libraries[@]}"
[[ $added_suffix && $output && ${output##*/} != *.* ]] || exec "$@"
"$@" || exit
[[ ! -f $output$added_suffix ]] || mv "$output$added_suffix" "$output"
