//! What a build hands over: the tarball, and the manifest beside it.

pub(crate) mod manifest;
mod opened;
mod products;
pub(crate) mod recorded;
mod tarball;

pub(crate) use opened::{Opened, size_listed_beside};
pub(crate) use products::{Located, import_library, is_library, locate};
pub(crate) use tarball::{Packed, PackedFile, pack, pack_gzip, unpack};
