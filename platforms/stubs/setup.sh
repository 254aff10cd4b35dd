#!/bin/bash
# Copies Zig's stubs of the C library as a loader would find them, for an audit that cannot get the real library.
set -euo pipefail
mkdir "$OUT/lib"
for stub in /opt/runtime/lib/*.so*; do
    # The others are linker scripts.
    [[ $(head -c 4 "$stub") == $'\x7fELF' ]] || continue
    soname=$(/opt/clang/bin/llvm-readelf -d "$stub" | sed -n 's/.*(SONAME).*\[\(.*\)\]/\1/p')
    copy=$OUT/lib/${soname:-${stub##*/}}
    install -m 644 "$stub" "$copy"
    # Zig's stubs have no code, so lld flags them as soft-float.
    if [[ $ZIG_TARGET == arm-*hf ]]; then
        printf '\x04' | dd of="$copy" bs=1 seek=37 conv=notrunc status=none
    fi
done
