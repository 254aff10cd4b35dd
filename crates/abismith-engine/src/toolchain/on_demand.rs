//! Parts of a runtime that are made only when a build uses them.
//!
//! A compiler's wrapper asks for a missing part by creating a file, and waits. The part is made in a sandbox of its own
//! and copied to where the build is looking, so the build can still write to no runtime.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use abismith_common::Result;

use super::definition::Demand;
use super::runtime::RuntimeBuild;
use super::sandbox::SandboxView;
use super::sandbox::layout::{PART_REQUESTS, TOOLCHAIN};
use super::usage::LibraryUsage;
use super::{RuntimeMaker, Toolchain, quoted};
use crate::util::files::{self, FileMode, Node, Tree};

/// A part has this file once it is whole, or the other if it could not be made.
pub(super) const READY: &str = ".ready";
const FAILED: &str = ".failed";
const EMPTY_ARCHIVE: &[u8] = b"!<arch>\n";
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// What each compiler and linker runs first, with its own name in `$tool`.
pub(super) fn hook<'a>(runtimes: impl Iterator<Item = &'a RuntimeBuild>) -> String {
    let line = |runtime: &RuntimeBuild| {
        let Demand { tools, arguments, placeholders, in_every_link, .. } = runtime.demand.as_ref()?;
        let tools = tools.iter().map(|tool| &**tool).collect::<Vec<_>>().join(" ");
        let [has_placeholders, in_every_link] =
            [!placeholders.is_empty(), *in_every_link].map(|is_set| if is_set { "1" } else { "" });
        let part = runtime.mount_point();
        let settings = quoted([&part, &tools, &arguments.join(" "), has_placeholders, in_every_link]);
        Some(format!(
            "[[ -e {part}/{READY} ]] || {{ source {TOOLCHAIN}/on-demand.sh; wait_if_used {settings} \"$@\"; }}\n"
        ))
    };
    runtimes.filter_map(line).collect()
}

/// Serves the requests of one sandbox.
pub struct PartServer<'a> {
    maker: RuntimeMaker<'a>,
    folder: PathBuf,
    missing: Vec<&'a RuntimeBuild>,
}

impl Toolchain {
    /// Mounts the parts that are made already, and those that the libraries under `users` need. The server has the
    /// rest, and keeps its files in `folder`.
    pub fn serve_parts<'a>(
        &'a self,
        maker: RuntimeMaker<'a>,
        users: &[PathBuf],
        folder: &Path,
        view: &mut SandboxView,
    ) -> Result<PartServer<'a>> {
        let (usage, mut missing) = (LibraryUsage::new(users), Vec::new());
        files::recreate_folder(folder)?;
        for (runtime, demand) in self.runtimes.iter().filter_map(|it| Some((&**it, it.demand.as_ref()?))) {
            if maker.fetcher.cache.mark_tree_used(&runtime.tree_name()) || usage.meets(demand)? {
                view.mount(&maker.get(runtime)?, &runtime.mount_point());
                continue;
            }
            let mut placeholders = Tree::default();
            demand.placeholders.iter().for_each(|it| placeholders.add_file(&**it, EMPTY_ARCHIVE, FileMode::Plain));
            let place = folder.join(runtime.tree_name());
            placeholders.write_to(&place)?;
            view.mount(&place, &runtime.mount_point());
            missing.push(runtime);
        }
        if !missing.is_empty() {
            view.mount_writable(&folder.join("requests"), PART_REQUESTS)?;
        }
        Ok(PartServer { maker, folder: folder.to_owned(), missing })
    }
}

impl PartServer<'_> {
    /// Runs `job`, and makes the parts that it asks for. A part that cannot be made is an error even if the job goes on
    /// without it, as a configure script would.
    pub fn during<T>(mut self, job: impl FnOnce() -> Result<T>) -> Result<T> {
        if self.missing.is_empty() {
            return job();
        }
        let (running, ended) = mpsc::channel::<()>();
        std::thread::scope(|scope| {
            let server = scope.spawn(move || {
                let mut outcome = Ok(());
                while ended.recv_timeout(POLL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                    outcome = outcome.and(self.serve_requests());
                }
                outcome
            });
            let result = job();
            drop(running);
            server.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).and(result)
        })
    }

    /// Makes every part now, for a job whose time must not include that.
    pub fn supply_all(&mut self) -> Result<()> {
        std::mem::take(&mut self.missing).into_iter().try_for_each(|runtime| self.supply(runtime))
    }

    fn serve_requests(&mut self) -> Result<()> {
        let requests = self.folder.join("requests");
        let is_requested = |it: &&RuntimeBuild| it.part.as_ref().is_some_and(|name| requests.join(&**name).exists());
        let Some(place) = self.missing.iter().position(is_requested) else { return Ok(()) };
        let runtime = self.missing.remove(place);
        self.supply(runtime).inspect_err(|_| _ = fs_err::write(self.folder.join(runtime.tree_name()).join(FAILED), ""))
    }

    fn supply(&self, runtime: &RuntimeBuild) -> Result<()> {
        let (place, staged) = (self.folder.join(runtime.tree_name()), self.folder.join("staged"));
        let mut tree = Tree::scan_all(&self.maker.get(runtime)?)?;
        tree.0.retain(|path, node| path != READY && !matches!(node, Node::Folder));
        files::recreate_folder(&staged)?;
        tree.write_to(&staged)?;
        // Another link may be reading a placeholder, so each file is replaced in one step.
        for path in tree.0.keys() {
            let target = place.join(path);
            target.parent().map(fs_err::create_dir_all).transpose()?;
            fs_err::rename(staged.join(path), target)?;
        }
        Ok(fs_err::write(place.join(READY), "")?)
    }
}
