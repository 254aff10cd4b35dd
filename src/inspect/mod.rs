//! Says what binaries are: a summary of each, or its symbols.

mod callers;
mod listing;
mod summary;
mod walk;

pub(crate) use callers::{Usable, Verdict};
pub(crate) use listing::{Listed, Role, symbols};
pub(crate) use summary::{Summary, summarise};
pub(crate) use walk::{Found, Visit, walk};
