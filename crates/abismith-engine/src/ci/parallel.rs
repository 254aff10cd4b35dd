//! Runs read-only work on several threads.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use abismith_common::Result;

/// The stack is large because planning recurses through chains of dependencies.
const STACK_SIZE: usize = 64 << 20;

/// The results are in the items' order.
pub(super) fn map<T: Sync, R: Send>(items: &[T], threads: usize, work: impl Fn(&T) -> R + Sync) -> Result<Vec<R>> {
    let next = AtomicUsize::new(0);
    let take = || Some(next.fetch_add(1, Relaxed)).and_then(|index| Some((index, work(items.get(index)?))));
    std::thread::scope(|scope| {
        let start = |_| {
            let thread = std::thread::Builder::new().stack_size(STACK_SIZE);
            thread.spawn_scoped(scope, || std::iter::from_fn(&take).collect::<Vec<_>>())
        };
        let threads = (0..threads.min(items.len())).map(start).collect::<Result<Vec<_>, _>>()?;
        let ended = threads.into_iter().map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        let mut results: Vec<_> = ended.flatten().collect();
        results.sort_unstable_by_key(|(index, _)| *index);
        Ok(results.into_iter().map(|(_, result)| result).collect())
    })
}

pub(super) fn with_large_stack<R: Send>(work: impl Fn() -> R + Sync) -> Result<R> {
    Ok(map(&[()], 1, |()| work())?.remove(0))
}
