//! Compares a new build and its inputs with what a manifest says.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use abismith_common::Result;
use serde::Serialize;
use serde_json::Value;

use crate::build::package::recorded::from_json;
use crate::build::package::{self, Packed, PackedFile};
use crate::build::{self, ChangeKind, InputChange, Plan, RebuiltTarball, Worker};
use crate::distribute::package::Tarball;
use crate::distribute::{Package, Repository};
use crate::util::digest::Sha256;
use crate::util::files::{HardLinks, Tree};

#[derive(Serialize)]
pub struct TarballComparison {
    /// `None` for the main tarball.
    pub output: Option<String>,
    pub recorded: Option<Sha256>,
    pub rebuilt: Option<Sha256>,
    pub files: Vec<FileChange>,
}

#[derive(Serialize)]
pub struct FileChange {
    pub path: String,
    pub change: ChangeKind,
}

fn changes<'a, T>(
    then: &'a BTreeMap<String, T>,
    now: &'a BTreeMap<String, T>,
    compare: impl Fn(&T, &T) -> Option<ChangeKind>,
) -> impl Iterator<Item = (String, ChangeKind)> {
    then.keys().chain(now.keys()).collect::<BTreeSet<_>>().into_iter().filter_map(move |key| {
        let change = match (then.get(key), now.get(key)) {
            (Some(then), Some(now)) => compare(then, now)?,
            (Some(_), None) => ChangeKind::Removed,
            _ => ChangeKind::Added,
        };
        Some((key.clone(), change))
    })
}

/// How a manifest records its inputs.
#[derive(Clone, Copy, PartialEq, Eq)]
enum InputRecord {
    Hashes,
    /// An older manifest has no `hashes` table, and only describes its inputs.
    Descriptions,
}

/// A manifest's inputs by name.
fn named_inputs(manifest: &Value, record: InputRecord) -> BTreeMap<String, Value> {
    let (inputs, mut named) = (&manifest["inputs"], BTreeMap::new());
    let items = |list: &Value| list.as_array().cloned().unwrap_or_default();
    let fields = |table: &Value| table.as_object().cloned().unwrap_or_default();
    for dependency in [&manifest["runtime_dependencies"], &inputs["build_dependencies"]].into_iter().flat_map(items) {
        let name = dependency["name"].as_str().unwrap_or_default();
        if dependency["kind"] == "recipe" {
            // A dependency can have the same key but different bytes.
            named.insert(format!("tarball of {name}"), dependency["sha256"].clone());
        } else if record == InputRecord::Descriptions {
            named.insert(format!("dependency {name}"), dependency["packages"].clone());
        }
    }
    if record == InputRecord::Hashes {
        named.extend(fields(&inputs["hashes"]));
        return named;
    }
    named.extend((1..).zip(items(&inputs["sources"])).map(|(number, source)| (format!("source {number}"), source)));
    named.extend((1..).zip(items(&inputs["patches"])).map(|(number, patch)| (format!("patch {number}"), patch)));
    named.extend(fields(&inputs["build"]).into_iter().map(|(key, value)| (format!("build setting {key}"), value)));
    named.extend(["version", "revision"].map(|key| (key.to_owned(), manifest[key].clone())));
    named.insert("toolchain".to_owned(), manifest["toolchain"]["key"].clone());
    named
}

/// How the plan's inputs differ from those that the package was built from.
pub(super) fn inputs(package: &Package, plan: &Plan, worker: &Worker<'_>) -> Result<Vec<InputChange>> {
    let (then, now): (Value, _) =
        (from_json(&package.text, &package.identity)?, build::inputs_as_recorded(worker, plan)?);
    let record = if then["inputs"]["hashes"].is_object() { InputRecord::Hashes } else { InputRecord::Descriptions };
    let [before, after] = [&then, &now].map(|manifest| named_inputs(manifest, record));
    let differing = changes(&before, &after, |before, after| (before != after).then_some(ChangeKind::Changed));
    let mut inputs: Vec<_> = differing.map(|(input, change)| InputChange { input, change }).collect();
    if inputs.is_empty() && then["inputs"]["key"] != now["inputs"]["key"] {
        inputs
            .push(InputChange { input: "one that the manifest does not name".to_owned(), change: ChangeKind::Changed });
    }
    Ok(inputs)
}

/// The tarballs' contents. Available tarballs are verified and read, so that a manifest cannot misdescribe them.
pub(super) fn recorded(package: &Package, repository: &Repository) -> Result<Vec<(Option<String>, Packed)>> {
    let read = |tarball: Tarball<'_>| {
        let mut files = tarball.files.to_vec();
        if !repository.is_known_to_lack(&package.identity.name, &tarball.file) {
            let scratch = repository.scratch()?;
            repository.unpack(package, std::slice::from_ref(&tarball), scratch.path())?;
            files = PackedFile::list(&Tree::scan_all(scratch.path())?)?;
        }
        Ok((tarball.output.map(ToString::to_string), Packed { sha256: tarball.sha256, size: tarball.size, files }))
    };
    package.tarballs().into_iter().map(read).collect()
}

/// Packs a tarball again as older releases did, with a copy for each name of a file.
fn without_hard_links(tarball: &Path, packed: &Packed, folder: &Path) -> Result<Packed> {
    let scratch = tempfile::Builder::new().prefix(".abismith-").tempdir_in(folder)?;
    package::unpack(tarball, &packed.files, scratch.path())?;
    package::pack(&Tree::scan_all(scratch.path())?, &HardLinks::default(), tarball)
}

/// Compares each of the `tarballs`, which are in `folder`, with its counterpart.
pub(super) fn tarballs(
    recorded: &[(Option<String>, Packed)],
    tarballs: Vec<RebuiltTarball>,
    folder: &Path,
) -> Result<Vec<TarballComparison>> {
    let mut rebuilt = Vec::new();
    for RebuiltTarball { output, path: tarball, mut packed } in tarballs {
        let then = recorded.iter().find(|(name, _)| *name == output).map(|(_, it)| it);
        if then.is_some_and(|then| then.sha256 != packed.sha256 && then.files == packed.files) {
            packed = without_hard_links(&tarball, &packed, folder)?;
        }
        rebuilt.push((output, packed));
    }
    let outputs: BTreeSet<_> = recorded.iter().chain(&rebuilt).map(|(output, _)| output).collect();
    let compare = |output: &Option<String>| {
        let sides = [recorded, &rebuilt].map(|side| side.iter().find(|(name, _)| name == output).map(|(_, it)| it));
        let [then, now] =
            sides.map(|side| side.iter().flat_map(|it| &it.files).map(|file| (file.path().to_owned(), file)).collect());
        let files = changes(&then, &now, |then, now| match (then, now) {
            _ if then == now => None,
            (PackedFile::File { sha256: a, .. }, PackedFile::File { sha256: b, .. }) if a == b => {
                Some(ChangeKind::Mode)
            }
            _ => Some(ChangeKind::Changed),
        });
        let files = files.map(|(path, change)| FileChange { path, change }).collect();
        let [recorded, rebuilt] = sides.map(|side| side.map(|packed| packed.sha256));
        TarballComparison { output: output.clone(), recorded, rebuilt, files }
    };
    Ok(outputs.into_iter().map(compare).collect())
}
