//! Makes what a build installed work from any folder. Every change is logged, and depends on the files alone.

mod binaries;
mod editor;
mod layout;
mod text;

use std::io::Write;
use std::path::Path;

use abismith_common::Result;
use abismith_platform::Platform;

use crate::build::audit::AuditedDependency;
use crate::build::package::manifest::Repair;
use crate::fetch::Fetcher;
use crate::toolchain::sandbox::layout::{PREFIX, dependency};
use crate::toolchain::sandbox::{BuildLog, Sandbox};
use crate::util::files::Tree;

pub(super) use editor::tools;

/// What editing a binary takes.
pub(super) struct RepairContext<'a> {
    pub fetcher: &'a Fetcher,
    pub sandbox: &'a Sandbox,
    /// Edited copies are kept here. The files themselves may be hard links, or a dependency's.
    pub folder: &'a Path,
    pub log: &'a mut BuildLog,
}

#[derive(Default)]
struct Changes(Vec<Repair>);

impl Changes {
    fn record(&mut self, file: &str, change: impl Into<String>) {
        self.0.push(Repair { file: file.to_owned(), change: change.into() });
    }
}

/// Changes `tree` and no file that it refers to.
pub(super) fn repair(
    tree: &mut Tree,
    platform: &Platform,
    dependencies: &[AuditedDependency],
    mut context: RepairContext<'_>,
) -> Result<Vec<Repair>> {
    let (mut changes, is_windows) = (Changes::default(), platform.system().is_windows());
    layout::remove_libtool_files(tree, &mut changes);
    if is_windows {
        layout::copy_links(tree, &mut changes);
    }
    let moved = if is_windows { layout::move_dlls(tree, &mut changes) } else { Vec::new() };
    text::relocate(tree, dependencies, &moved, &mut changes)?;
    binaries::repair(tree, platform, dependencies, &mut context, &mut changes)?;
    for Repair { file, change } in &changes.0 {
        writeln!(context.log, "repaired {file}: {change}")?;
    }
    Ok(changes.0)
}

/// The relative path from one folder of a prefix to another, starting with `/`, or empty if they are the same.
fn relative_path(from: &str, to: &str) -> String {
    let parts = |folder| str::split(folder, '/').filter(|part| !part.is_empty()).collect::<Vec<_>>();
    let (from, to) = (parts(from), parts(to));
    let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
    "/..".repeat(from.len() - shared) + &to[shared..].iter().flat_map(|part| ["/", part]).collect::<String>()
}

/// The folders that a build sees its prefix in: the prefix itself, and where the links to each dependency lead.
fn prefixes(dependencies: &[AuditedDependency]) -> Vec<String> {
    let mounted = dependencies.iter().map(|it| dependency(&it.name));
    [PREFIX.to_owned()].into_iter().chain(mounted).collect()
}
