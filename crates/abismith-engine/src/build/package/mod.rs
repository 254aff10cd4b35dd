//! What a build hands over: the tarball, and the manifest beside it.

mod accepted;
mod diff;
pub mod manifest;
mod opened;
mod products;
pub mod recorded;
mod tarball;
pub mod walk;

pub use accepted::AcceptedChanges;
pub use diff::{DiffOptions, diff};
pub use opened::{OpenedPackage, size_listed_beside};
pub use products::{LocatedProducts, import_library, is_library, locate, locate_packed};
pub use tarball::{Packed, PackedFile, pack, pack_gzip, unpack};
