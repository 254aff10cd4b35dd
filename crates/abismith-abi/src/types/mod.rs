//! The types behind symbols, from DWARF and CodeView, and how those of two files differ.
//!
//! Both formats are read into one model, and only as far as the symbols that are asked about reach. Layouts are
//! compared, and not spellings, so the two files may come from different compilers.

mod codeview;
mod compare;
mod debug_info;
mod dwarf;
mod locate;
mod model;
mod names;
mod reached;
mod shape;

pub use compare::{
    ComparisonPurpose, Conflict, DescribedBy, Effect, LayoutCause, LayoutComparison, SkippedType, TypeMismatch,
};
pub use debug_info::DebugInfo;
pub use locate::DebugSearch;
pub use reached::{HeldStandardType, standard_types_held};
