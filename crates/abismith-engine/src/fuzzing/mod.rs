//! What the targets in `fuzz/` run. Any input may be refused, but none may panic, hang or take much memory.

mod binaries;
mod folder;
mod packages;
mod texts;

pub use binaries::{binary, device, resolve, types};
pub use packages::{archive, audit};
pub use texts::{document, log, symbol, text};

use std::sync::LazyLock;

use abismith_platform::Platform;

use crate::toolchain::Definitions;
use crate::util::catalog::Catalog;

static DEFINITIONS: LazyLock<Definitions> =
    LazyLock::new(|| Definitions::load(&Catalog::built_in()).expect("the built-in platforms load"));

/// One of each format and C++ ABI.
static PLATFORMS: LazyLock<[Platform; 4]> = LazyLock::new(|| {
    ["x86_64-linux-gnu", "x86_64-w64-mingw32", "x86_64-pc-windows-msvc", "aarch64-apple-darwin"]
        .map(|triple| triple.parse().expect("it is a triple"))
});
