//! What every part of the builder uses: data files, folders on disk, validated names, hashes, keys and progress.

pub mod catalog;
pub mod digest;
pub mod document;
pub mod environment;
pub mod files;
pub mod memo;
pub mod names;
pub mod progress;
pub mod signing;
pub(crate) mod string_types;
