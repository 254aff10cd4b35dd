#!/bin/bash
# Prints an LLVM file system overlay in which the files of folder $1 can be named in any case, as on Windows.
set -euo pipefail
echo "{version: 0, case-sensitive: false, redirecting-with: fallback, roots: [{name: '$1', type: directory, contents: ["
find "$1" ! -type d -printf "{name: '%P', type: file, external-contents: '%p'},\n" | sort
echo ']}]}'
