#!/bin/bash
# The atomic operations that a CPU lacks.
set -euo pipefail
# shellcheck source=platforms/gcc-libraries/build.sh
source "$(dirname "$0")/build.sh"

unpack libatomic
# musl has no indirect functions.
libat_cv_have_ifunc=no build libatomic --disable-static --disable-werror
keep libatomic libatomic.so.1
