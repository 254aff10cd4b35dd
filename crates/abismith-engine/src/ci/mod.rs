//! CI support: the graph of jobs, pipelines that run it, and results in the formats that CI systems display.

pub mod batches;
mod dropping;
mod graph;
mod history;
pub mod init;
pub mod junit;
mod parallel;
pub mod pipelines;
mod pool_needs;
pub mod report;
mod request;
pub mod summary;
mod survey;

pub use request::MatrixRequest;
