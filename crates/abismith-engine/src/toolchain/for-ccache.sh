#!/bin/bash
# The compiler as ccache runs it. It makes sure that a cached object is the one that a clean build would give.
declare -a command
eval "command=($ABISMITH_COMPILER)"
preprocesses=''
for argument; do
    [[ $argument == -E ]] && preprocesses=1
done
# ccache reorders the arguments, and debug information records their order.
[[ $preprocesses ]] || eval "exec $ABISMITH_COMPILER $ABISMITH_ARGUMENTS"

set -o pipefail
# Preprocessed text lacks the comments and spacing that columns and checksums in debug information depend on, so the
# hash of each file is added. What an assembler's .include reads is unknown, and a failure makes ccache step aside.
"${command[@]}" "$@" | /bin/awk -F '"' '
    { print }
    /\.include[ \t]*\\?"/ { is_unknown = 1 }
    /^#(line)? [0-9]+ "[^<]/ && $2 !~ /\/\/$/ { files[$2] }
    END {
        fflush()
        hash = "/bin/sort | /bin/xargs -d \"\\n\" /bin/md5sum --"
        for (file in files) print file | hash
        exit close(hash) || is_unknown || !length(files)
    }'
