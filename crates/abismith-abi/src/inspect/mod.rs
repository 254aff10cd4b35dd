//! Says what binaries are: a summary of each, or its symbols.

mod callers;
mod listing;
mod summary;

pub use callers::{Usable, Verdict};
pub use listing::{ListedRole, ListedSymbol, symbols};
pub use summary::{Summary, summarise};
