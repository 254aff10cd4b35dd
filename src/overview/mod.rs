//! The results of many builds as one HTML page.

mod details;
mod grid;
mod logs;
mod page;
mod results;
mod text;

pub(crate) use logs::{Logs, Wanted};
pub(crate) use page::page;
pub(crate) use results::Results;
