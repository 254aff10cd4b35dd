//! The lock beside a recipe, which pins the conda packages in its `tools`.

use std::path::Path;

use abismith_common::{Error, Result};
use serde::{Deserialize, Serialize};
use toml::Spanned;

use super::Recipe;
use crate::fetch::artifact::{Artifact, Relock};
use crate::fetch::conda::{self, Spec};
use crate::fetch::{Fetcher, Pin};
use crate::toolchain::Host;
use crate::util::catalog::Location;
use crate::util::document::FormatVersion;
use crate::util::files;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ToolsLock {
    #[serde(default)]
    format: FormatVersion,
    /// One for each list in the recipe, as a `[target]` may have its own.
    #[serde(default)]
    tools: Vec<LockedTools>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct LockedTools {
    /// Kept so that a change to the recipe is noticed.
    requested: Vec<Spec>,
    package: Vec<Pin>,
}

impl ToolsLock {
    fn entry_for(&self, tools: &[Spec]) -> Option<&LockedTools> {
        let requested = sorted_specs(tools);
        self.tools.iter().find(|locked| locked.requested == requested)
    }
}

fn sorted_specs(tools: &[Spec]) -> Vec<Spec> {
    tools.iter().cloned().collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

impl Recipe {
    fn read_lock(&self) -> Result<ToolsLock> {
        let location = match &self.location {
            Location::Disk(path) => Location::Disk(path.with_extension("lock")),
            Location::Bundled(path) => Location::Bundled(format!("{}.lock", path.trim_end_matches(".toml"))),
        };
        if location.is_file() { location.document()?.parse() } else { Ok(ToolsLock::default()) }
    }

    fn tool_lists(&self) -> impl Iterator<Item = &Spanned<Vec<Spec>>> {
        let lists = self.layers().filter_map(|layer| layer.build.as_ref()?.tools.as_ref());
        lists.filter(|tools| !tools.get_ref().is_empty())
    }

    pub(super) fn locked_tools(&self, tools: &Spanned<Vec<Spec>>) -> Result<Artifact> {
        match self.lock.get_or_init(|| self.read_lock()).as_ref().map_err(Error::clone)?.entry_for(tools.get_ref()) {
            Some(locked) => Artifact::of_conda_packages("host-tools".parse()?, locked.package.clone()),
            None => {
                let advice = format!("run `abismith lock {}`, and keep the lock with the recipe", self.location);
                Err(self.refuse(tools.span(), "these tools are not locked", advice))
            }
        }
    }

    pub fn has_tools(&self) -> bool {
        self.tool_lists().next().is_some()
    }

    pub fn tools_are_locked(&self) -> Result<bool> {
        if !self.has_tools() {
            return Ok(true);
        }
        let lock = self.read_lock()?;
        Ok(self.tool_lists().all(|tools| lock.entry_for(tools.get_ref()).is_some()))
    }

    /// Solves the lists that `relock` selects, and writes the lock. `path` is the recipe's file.
    pub fn lock_tools(
        &self,
        path: &Path,
        fetcher: &Fetcher,
        resolver: &mut conda::Resolver,
        relock: Relock,
    ) -> Result<()> {
        if !self.has_tools() {
            return Ok(());
        }
        let old = if relock == Relock::All { ToolsLock::default() } else { self.read_lock()? };
        let mut new = ToolsLock::default();
        for tools in self.tool_lists() {
            if new.entry_for(tools.get_ref()).is_some() {
                continue;
            }
            new.tools.push(match old.entry_for(tools.get_ref()) {
                Some(locked) => locked.clone(),
                None => {
                    let requested = sorted_specs(tools.get_ref());
                    let package = resolver
                        .resolve(fetcher, &conda::CondaRequest::new(Host::CONDA_SUBDIR.parse()?, requested.clone()))
                        .map_err(|error| {
                            self.document.error_at(tools.span(), error.context("cannot lock the tools"))
                        })?;
                    LockedTools { requested, package }
                }
            });
        }
        let text = toml::to_string(&new).map_err(Error::failed)?;
        files::write_atomically(&path.with_extension("lock"), |file| {
            write!(file, "# Written by `abismith lock`.\n{text}")
        })
    }
}
