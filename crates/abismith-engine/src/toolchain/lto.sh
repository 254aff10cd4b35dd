# shellcheck shell=bash
# Read by a compiler's wrapper whose command writes objects for LTO. Edits $arguments so that they are reproducible.
sources=() files=() previous=''
for index in "${!arguments[@]}"; do
    case $previous:${arguments[index]} in
        -o:* | -include:* | -imacros:* | -M[FQT]:* | *:-o?*) files+=("${arguments[index]}") ;;
        *:-*) ;;
        *.[cCfFimM] | *.cc | *.cp | *.cpp | *.CPP | *.cxx | *.c++ | *.ii | *.mm | *.[fF][09][0358] | *.for) sources+=("$index") ;;
    esac
    previous=${arguments[index]}
done

# `ld -r` tells GCC's objects apart by their seed, and a command has only one, so each source gets its own command.
if ((${#sources[@]} > 1)) && [[ ${is_partial:-} == '' ]]; then
    status=0
    for kept in "${sources[@]}"; do
        alone=("${arguments[@]}")
        for index in "${sources[@]}"; do
            ((index == kept)) || unset "alone[index]"
        done
        "$0" "${alone[@]}" "$@" || status=$?
    done
    exit $status
fi

for index in "${sources[@]}"; do
    path=${arguments[index]}
    files+=("$path")
    # Clang's bitcode keeps a source's path as given, whatever -ffile-prefix-map says.
    if [[ $path == /workspace/* && -f $path ]]; then
        arguments[index]=$(/bin/realpath --relative-to=. "${path%/*}")/${path##*/}
    fi
done

# GCC ends the names of its sections with a random number. A build's own seed comes later, and wins.
seed=$(/bin/md5sum <<<"$PWD ${files[*]}")
arguments=("-frandom-seed=0x${seed:0:15}" "${arguments[@]}")
