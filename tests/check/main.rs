//! `abismith check`, `audit`, `diff`, `inspect`, `explain` and `implib`, through the real binary.

mod audit;
mod bad_input;
mod builtins;
mod command_options;
mod commands;
mod damaged;
mod debug_info;
mod devices;
mod diff;
mod explain;
mod implib;
mod inspect;
mod limits;
mod machine;
mod output;
mod packages;
mod pasted_logs;
mod random_links;
#[path = "../common/scratch.rs"]
mod scratch;
mod search;
#[path = "../common/seen_codes.rs"]
mod seen_codes;
mod terminal;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;

use scratch::{Scratch, heading, said};

/// Runs `work` on every item, on every core, and gathers what it returns.
fn in_parallel<T: Sync>(items: &[T], work: impl Fn(&T) -> Option<String> + Sync) -> Vec<String> {
    let queue = std::sync::Mutex::new(items.iter());
    let next = || queue.lock().expect("no worker panics in the queue").next();
    std::thread::scope(|scope| {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let worker = || std::iter::from_fn(next).filter_map(&work).collect::<Vec<_>>();
        let workers: Vec<_> = (0..cores).map(|_| scope.spawn(worker)).collect();
        workers.into_iter().flat_map(|worker| worker.join().expect("a worker panicked")).collect()
    })
}
