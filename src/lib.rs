//! Turns a TOML recipe into one reproducible tarball per platform.
//!
//! The stable interface is the command line. As a library, this crate offers [`cli::main`] and [`platform`]. The crate
//! `abismith-abi` checks binaries without the builder.

mod built_in;
pub mod cli;

/// Platforms: triples in BinaryBuilder's spelling, how they match, and selectors over them.
pub mod platform {
    pub use abismith_platform::{Arch, ParseError, Platform, Selector, System};
}

/// The entry points of the targets in `fuzz/`.
#[cfg(fuzzing)]
pub mod fuzzing {
    pub use abismith_engine::fuzzing::*;

    /// Each target calls this once, before its first input.
    pub fn init() {
        crate::built_in::register();
    }
}
