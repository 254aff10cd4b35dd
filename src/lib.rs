//! Turns a TOML recipe into one reproducible tarball per platform.
//!
//! The stable interface is the command line. As a library, the crate offers that and [`platform`].

// From the top layer down: a module uses only those below it.
pub mod cli;

#[cfg(fuzzing)]
pub mod fuzzing;

#[cfg(test)]
mod properties;

mod author;

mod overview;

mod ci;

mod distribute;

mod build;

mod diff;

mod repair;

mod audit;

mod inspect;

mod package;

mod recipe;

mod toolchain;

mod artifact;

mod remote;

mod fetch;

mod sandbox;

mod implib;

mod device;

mod diagnose;

mod binary;

mod symbol;

pub mod platform;

mod catalog;

mod document;

mod files;

mod names;

mod digest;

mod report;

mod string_form;

mod suggest;

mod error;
