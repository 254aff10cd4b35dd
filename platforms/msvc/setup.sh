#!/bin/bash
# Makes a stand-in for Microsoft's SDK in $OUT. It runs once, in the sandbox, with the toolchain's own $CC and $CXX.
set -euo pipefail
here=$(dirname "$0")
echo "==> the C and Windows headers (1 of 3)"
bash "$here/port-headers.sh"
bash "$here/ignore-case.sh" "$OUT/include/c" >"$OUT/headers.yaml"
echo "==> the start-up code and import libraries (2 of 3)"
bash "$here/build-crt.sh"
echo "==> the C++ headers (3 of 3)"
bash "$here/port-libcxx.sh"
# A platform file has $PARTS if it makes the C++ library as a part.
[[ ${PARTS:-} ]] || bash "$here/build-libcxx.sh"
bash "$here/ignore-case.sh" "$OUT/lib" >"$OUT/libraries.yaml"
