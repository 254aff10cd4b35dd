//! A build's share of the jobs, which grows when other builds end. Make, Ninja and Cargo follow it as a jobserver.
//!
//! Each build has a pipe of its own, so one that is killed loses no other's tokens, and none can signal to another.

use std::io::Write;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard};

use abismith_common::Result;

use crate::toolchain::sandbox::SandboxView;
use crate::toolchain::sandbox::layout::JOBSERVER;
use crate::util::files;

/// No pipe holds fewer bytes, so writing this many never blocks.
const MOST_TOKENS: usize = 4096;

pub(super) struct JobShare(Mutex<ShareState>);

struct ShareState {
    jobs: usize,
    pipe: Option<fs_err::File>,
}

impl JobShare {
    pub(super) fn new(jobs: usize) -> Arc<Self> {
        Arc::new(Self(Mutex::new(ShareState { jobs, pipe: None })))
    }

    fn state(&self) -> MutexGuard<'_, ShareState> {
        self.0.lock().expect("no holder of this lock panics")
    }

    pub(super) fn jobs(&self) -> usize {
        self.state().jobs
    }

    pub(super) fn add(&self, jobs: usize) {
        let mut state = self.state();
        state.jobs += jobs;
        // If the build has filled its pipe, it has tokens enough.
        let _ = state.pipe.as_mut().map(|pipe| pipe.write(&vec![b'+'; jobs.min(MOST_TOKENS)]));
    }

    /// Makes the pipe at `path`, and shows it to the build.
    pub(super) fn serve(&self, path: &Path, view: &mut SandboxView) -> Result<()> {
        let (mut state, mut pipe) = (self.state(), files::open_new_pipe(path)?);
        // A client runs one job without a token.
        pipe.write_all(&vec![b'+'; state.jobs.saturating_sub(1).min(MOST_TOKENS)])?;
        state.pipe = Some(pipe);
        view.mount(path, JOBSERVER);
        Ok(())
    }
}
