//! What abismith's crates share. It is internal to abismith, and has no stable API.

mod error;
mod mounts;
mod string_form;
pub mod suggest;
pub mod symlinks;

pub use error::{Error, ErrorCategory, Excerpt, Result, SharedCause, with_causes};
pub use mounts::Mounts;
