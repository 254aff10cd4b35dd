//! Moves a recipe to another upstream version: its `version`, its sources' addresses, and their hashes and commits.

use std::ops::Range;
use std::path::PathBuf;

use abismith_common::{Error, Result};
use serde::Serialize;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::edit::{self, Edits};
use super::release_names::respell;
use super::{Recipe, parsed};
use crate::fetch::git::{self, Checkout, Commit};
use crate::fetch::{Address, Addresses, Fetcher, Origin};
use crate::util::catalog::Location;
use crate::util::document::Document;
use crate::util::names::{InnerPath, Version};

/// An update whose sources have been fetched, and that is not yet written.
pub struct Update {
    path: PathBuf,
    text: String,
    pub changes: Vec<RecipeChange>,
    /// What the user must look at.
    pub warnings: Vec<Error>,
}

#[derive(Serialize)]
pub struct RecipeChange {
    pub key: &'static str,
    pub old: String,
    pub new: String,
}

impl Update {
    pub fn save(&self) -> Result<()> {
        edit::save(&self.path, &self.text)
    }
}

struct Updater<'a> {
    recipe: &'a Recipe,
    fetcher: &'a Fetcher,
    old: &'a Version,
    new: &'a Version,
    edits: Edits<'a>,
    changes: Vec<RecipeChange>,
    warnings: Vec<Error>,
}

impl Recipe {
    /// `commit` overrides the commit of the new version's tag, in a recipe with one Git source.
    pub fn update(&self, new: &Version, commit: Option<&Commit>, fetcher: &Fetcher) -> Result<Update> {
        let (name, old) = (&self.package().name, &self.package().version);
        let Location::Disk(path) = &self.location else {
            return Err(Error::input(format!("{name} is built in, and cannot be edited"))
                .help(format!("copy its folder from abismith's repository to recipes/{name}")));
        };
        if new == old {
            return Err(Error::input(format!("{} is at {old} already", self.location))
                .help("if its addresses were edited by hand, `abismith lock --update` pins them again"));
        }
        let repositories = self.all_sources().filter(|source| source.git.is_some()).count();
        if commit.is_some() && repositories != 1 {
            return Err(Error::input(format!(
                "--commit needs one Git source, and {} has {repositories}",
                self.location
            )));
        }

        let (edits, changes, warnings) = (Edits::of(&self.document), Vec::new(), Vec::new());
        let mut updater = Updater { recipe: self, fetcher, old, new, edits, changes, warnings };
        updater.package()?;
        // The first source is assumed to be the project's own. Later ones may be other projects, which keep their
        // versions.
        for (index, source) in self.all_sources().filter(|source| source.path.is_none()).enumerate() {
            let changes_before = updater.changes.len();
            match source.checkout().zip(source.commit.as_ref()) {
                Some((checkout, written)) => updater.repository(checkout, written.span(), commit)?,
                None => updater.download(source)?,
            }
            if index == 0 && updater.changes.len() == changes_before {
                let error =
                    Error::input(format!("the first source of {} does not show where to find {new}", self.location));
                return Err(error.help(if source.git.is_some() {
                    format!("its commit has no tag for {old}: name the new version's commit with --commit")
                } else {
                    format!("its address does not have {old}: edit both by hand, and run `abismith lock --update`")
                }));
            }
        }
        let Updater { edits, changes, mut warnings, .. } = updater;
        let text = edits.finish();
        warnings.extend(other_mentions(&Document::new(&self.location.to_string(), text.as_bytes())?, old, new));
        Ok(Update { path: path.clone(), text, changes, warnings })
    }
}

impl Updater<'_> {
    fn record(&mut self, key: &'static str, old: impl ToString, new: impl ToString) {
        self.changes.push(RecipeChange { key, old: old.to_string(), new: new.to_string() });
    }

    fn warn_at(&mut self, span: Range<usize>, message: String) {
        self.warnings.push(self.recipe.document.error_at(span, Error::input(message)));
    }

    fn package(&mut self) -> Result<()> {
        let document = &self.recipe.document;
        let table = DeTable::parse(document.text()).map_err(|error| document.locate(&error))?;
        let span_of = |key: &str| table.get_ref().get("package")?.get_ref().get(key).map(Spanned::span);
        if let Some(span) = span_of("version") {
            self.edits.set_string(span, self.new);
            self.record("version", self.old, self.new);
        }
        let revision = self.recipe.package().revision;
        if let Some(span) = span_of("revision").filter(|_| revision > 0) {
            self.edits.replace(span, "0".to_owned());
            self.record("revision", revision, 0);
        }
        Ok(())
    }

    /// Respells the addresses in the string or the list at `span`, and returns those that changed.
    fn addresses(&mut self, key: &'static str, span: Option<Range<usize>>) -> Result<Vec<String>> {
        let (Some(span), document) = (span, &self.recipe.document) else { return Ok(Vec::new()) };
        let value = DeValue::parse(&document.text()[span.clone()]).map_err(|error| document.locate(&error))?;
        let items = value.get_ref().as_array().map_or(std::slice::from_ref(&value), |list| list);
        let mut changed = Vec::new();
        for item in items {
            let place = span.start + item.span().start..span.start + item.span().end;
            let old = item.get_ref().as_str().unwrap_or_default();
            // A server's name and port may well have the version's digits.
            let path_start =
                old.split_once("://").and_then(|(_, rest)| rest.find('/').map(|it| old.len() - rest.len() + it));
            let (server, path) = old.split_at(path_start.unwrap_or(0));
            match respell(path, self.old, self.new) {
                Some(new_path) => {
                    self.edits.set_string(place, &format!("{server}{new_path}"));
                    changed.push(format!("{server}{new_path}"));
                    // An address is printed without its password.
                    let shown = |text: &str| text.parse().map_or(text.to_owned(), |it: Address| it.to_string());
                    self.record(key, shown(old), shown(&format!("{server}{new_path}")));
                }
                None => {
                    self.warn_at(place, format!("an address does not have {} in it, and is left as it is", self.old))
                }
            }
        }
        Ok(changed)
    }

    fn download(&mut self, source: &parsed::SourceTable) -> Result<()> {
        let urls = self.addresses("url", source.url.as_ref().map(Spanned::span))?;
        let pool_path = self.addresses("debian", source.debian.as_ref().map(Spanned::span))?.pop();
        if urls.is_empty() && pool_path.is_none() {
            return Ok(());
        }
        let url = Addresses(urls.iter().map(|url| url.parse()).collect::<Result<_>>()?);
        let origin = Origin::Upstream { url, debian: pool_path.as_deref().map(str::parse::<InnerPath>).transpose()? };
        let (sha256, old) = (self.fetcher.fetch_unpinned(&origin)?, source.sha256.as_ref().map(|it| *it.get_ref()));
        if old == Some(sha256) {
            let name = origin.file_name();
            return Err(Error::failed(format!("{name} is the very file that the recipe has for {}", self.old))
                .help("the server ignores the version in this address: find the address of the new release"));
        }
        self.edits.set_sha256(source, sha256);
        self.record("sha256", old.map(|it| it.to_string()).unwrap_or_default(), sha256);
        Ok(())
    }

    fn repository(&mut self, old: Checkout, span: Range<usize>, given: Option<&Commit>) -> Result<()> {
        let found = match given {
            Some(commit) => Some(commit.clone()),
            None => self.tagged_commit(&old)?,
        };
        let Some(commit) = found else {
            self.warn_at(span, format!("the commit {} has no tag for {}, and is left as it is", old.commit, self.old));
            return Ok(());
        };
        if commit == old.commit {
            return Err(Error::failed(format!("{commit} is the very commit that the recipe has for {}", self.old))
                .help("if the two versions are the same source, edit `version` by hand"));
        }
        git::check_out(self.fetcher, &Checkout { commit: commit.clone(), ..old.clone() }, None)?;
        self.edits.set_string(span, &commit);
        self.record("commit", old.commit, commit);
        Ok(())
    }

    /// The old commit's tag shows how the repository names releases. A commit with no tag may belong to a different
    /// project.
    fn tagged_commit(&self, old: &Checkout) -> Result<Option<Commit>> {
        let tags = git::tags(self.fetcher, old)?;
        let old_tags = tags.iter().filter(|(_, commit)| **commit == old.commit);
        let wanted: Vec<String> = old_tags.filter_map(|(tag, _)| respell(tag, self.old, self.new)).collect();
        match wanted.iter().find_map(|tag| tags.get(tag)) {
            None if !wanted.is_empty() => {
                Err(Error::failed(format!("{} has no tag {}", old.url.0[0], wanted.join(" or ")))
                    .help("check the version, or name its commit with --commit"))
            }
            found => Ok(found.cloned()),
        }
    }
}

/// A script or a folder's name may have the version too, and only the user can tell whether that must change.
fn other_mentions(updated: &Document, old: &Version, new: &Version) -> Vec<Error> {
    let (mut warnings, mut start) = (Vec::new(), 0);
    for line in updated.text().split_inclusive('\n') {
        // The old version may be the start of the new one, as 2.0 is of 2.0-rc1.
        let rest = if new.contains(&**old) { line.replace(&**new, "") } else { line.to_owned() };
        if old.contains('.')
            && rest.contains(&**old)
            && respell(&rest, old, new).is_some()
            && !line.trim_start().starts_with('#')
        {
            let warning =
                Error::input(format!("this line still has {old}")).help("edit it, if that is this package's version");
            warnings.push(updated.error_at(start..start + line.trim_end().len(), warning));
        }
        start += line.len();
    }
    warnings
}
