//! Explains why binaries do not fit together.

// From the top layer down: a module uses only those below it.
#[doc(hidden)]
pub mod diff;

#[doc(hidden)]
pub mod inspect;

#[doc(hidden)]
pub mod implib;

#[doc(hidden)]
pub mod device;

#[doc(hidden)]
pub mod diagnose;

#[doc(hidden)]
pub mod binary;

#[doc(hidden)]
pub mod symbol;

#[doc(hidden)]
pub mod file_names;
