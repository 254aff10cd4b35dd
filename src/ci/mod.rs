//! Work for a CI system: the graph of jobs, pipelines that run it, and results in the forms that it shows.

pub(crate) mod batches;
mod graph;
mod history;
pub(crate) mod init;
pub(crate) mod junit;
pub(crate) mod pipelines;
mod request;
pub(crate) mod summary;

pub(crate) use request::Request;
