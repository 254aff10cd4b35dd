//! The results of many builds as one HTML page.

mod details;
mod grid;
mod logs;
mod page;
mod results;
mod text;

pub use logs::{LogSelection, Logs};
pub use page::page;
pub use results::Results;
