//! The builder behind abismith's command line. It is internal to abismith, and has no stable API.
//!
//! The modules are listed from the top layer down, and each uses only those below it.

#[cfg(fuzzing)]
pub mod fuzzing;

#[cfg(test)]
mod properties;

pub mod author;

pub mod ci;

pub mod distribute;

pub mod build;

pub mod recipe;

pub mod toolchain;

pub mod fetch;

pub mod util;
