//! Work for a CI system: the graph of jobs, pipelines that run it, and results in the forms that it shows.

pub(crate) mod batches;
mod dropping;
mod graph;
mod history;
pub(crate) mod init;
pub(crate) mod junit;
mod parallel;
pub(crate) mod pipelines;
mod request;
pub(crate) mod summary;
mod survey;

pub(crate) use request::Request;
