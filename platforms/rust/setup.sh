#!/bin/bash
# Compiles Rust's standard library for $RUST_TARGET, as a sysroot for rustc. Nothing is linked for the target.
set -euo pipefail
export PATH=$PATH:/opt/rust/bin LD_LIBRARY_PATH=/opt/rust/lib RUSTC_BOOTSTRAP=1
libraries=$OUT/lib/rustlib/$RUST_TARGET/lib
mkdir -p "$libraries"
cp -r /opt/rust-src/{library,crates} .
sed -i 's/^crate-type = .*/crate-type = ["rlib"]/' library/std/Cargo.toml

# Each crate's archive has been checked, so its files need no sums of their own.
awk -F '"' '/^name/ { name = $2 } /^version/ { version = $2 } /^checksum/ {
    printf "{\"files\": {}, \"package\": \"%s\"}", $2 >("crates/" name "-" version "/.cargo-checksum.json")
}' library/Cargo.lock
printf '%s\n' '#!/bin/bash' 'exec /opt/gcc-x86_64/bin/x86_64-conda-linux-gnu-gcc --sysroot=/opt/host-sysroot "$@"' >host-cc
chmod +x host-cc
cat >cargo.toml <<END
source = { crates-io.replace-with = "locked", locked.directory = "$PWD/crates" }
target.x86_64-unknown-linux-gnu.linker = "$PWD/host-cc"
target.$RUST_TARGET.rustflags = [
    "-Zforce-unstable-if-unmarked", "-Cembed-bitcode=yes", "-Ctarget-feature=-crt-static",
    "-Cdlltool=/opt/clang/bin/llvm-dlltool", "--remap-path-prefix=$PWD=rust",
]
END

# The variable keeps these crates apart from a package's own copies of them.
__CARGO_DEFAULT_LIB_METADATA=std cargo --config "$PWD/cargo.toml" build --release --offline --locked --jobs "$JOBS" \
    --manifest-path library/sysroot/Cargo.toml --features backtrace --target "$RUST_TARGET" --target-dir build
cp "build/$RUST_TARGET"/release/deps/*.{rlib,rmeta} "$libraries"
if [[ $RUST_TARGET == *-windows-gnu ]]; then
    for name in rsbegin rsend; do
        rustc --target "$RUST_TARGET" --emit obj "library/rtstartup/$name.rs" -o "$libraries/$name.o"
    done
fi
# The libc crate names these for any FreeBSD program. The standard library uses none, and the toolchain has no stubs of them.
if [[ $RUST_TARGET == *-freebsd ]]; then
    for name in devstat kvm memstat procstat; do
        printf '!<arch>\n' >"$libraries/lib$name.a"
    done
fi
