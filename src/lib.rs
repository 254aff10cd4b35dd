//! Turns a TOML recipe into one reproducible tarball per platform.
//!
//! The stable interface is the command line. As a library, the crate offers that and [`platform`].

// From the top layer down: a module uses only those below it.
pub mod cli;

mod diagnose;

mod binary;

mod symbol;

pub mod platform;

mod string_form;

mod suggest;

mod error;
