//! Changes in a file's target, its soname and its dependencies.

use std::collections::{BTreeMap, BTreeSet};

use abismith_platform::DottedVersion;

use super::pairing::ReleaseFile;
use super::{AbiChange, AbiChangeKind};
use crate::binary::Binary;
use crate::diagnose::split_version;
use crate::file_names::file_name;
use crate::symbol::readable;

const MAX_SYMBOLS_NAMED: usize = 5;

pub(super) fn compare(old: &ReleaseFile<'_>, new: &ReleaseFile<'_>) -> Vec<AbiChange> {
    let mut changes = Vec::new();
    let is_kept = |before: &Binary<'_>| {
        new.binaries.iter().any(|after| before.format == after.format && before.target.mixes_with(&after.target))
    };
    if let Some(before) = old.binaries.iter().find(|before| !is_kept(before)) {
        let described = |binary: &Binary<'_>| format!("{} {}", binary.format, binary.target);
        let change = AbiChange::new(new, AbiChangeKind::TargetChanged, "target");
        changes.push(change.with_old_and_new(described(before), described(&new.binaries[0])));
    }
    if let Some((before, after)) = old.soname().zip(new.soname()).filter(|(a, b)| file_name(a) != file_name(b)) {
        changes.push(
            AbiChange::new(new, AbiChangeKind::NameChanged, "name")
                .with_old_and_new(before.to_owned(), after.to_owned()),
        );
    }
    if let (Some(true), Some(false), Some(name)) = (old.is_found_by_name, new.is_found_by_name, new.soname()) {
        let detail = Some(format!("the link {name}, by which it is loaded"));
        changes.push(AbiChange { detail, ..AbiChange::new(new, AbiChangeKind::FileRemoved, name) });
    }

    let (before, after) = (needed(old), needed(new));
    changes.extend(after.difference(&before).map(|name| AbiChange::new(new, AbiChangeKind::DependencyAdded, name)));
    changes.extend(before.difference(&after).map(|name| AbiChange::new(new, AbiChangeKind::DependencyRemoved, name)));

    let before = newest_versions(old);
    for (family, version) in newest_versions(new) {
        let earlier = before.get(&family);
        if earlier.is_none_or(|earlier| *earlier < version) {
            let detail = raised_by(new, &family, earlier);
            let change = AbiChange::new(new, AbiChangeKind::VersionRaised, family);
            changes.push(AbiChange {
                detail,
                ..change.with_old_and_new(earlier.map(ToString::to_string), version.to_string())
            });
        }
    }
    changes
}

fn needed(file: &ReleaseFile<'_>) -> BTreeSet<String> {
    let names = file.binaries.iter().flat_map(|binary| binary.needed.iter().map(|needed| needed.name));
    names
        .map(|name| if name.to_lowercase().ends_with(".dll") { name.to_lowercase() } else { name.to_owned() })
        .collect()
}

/// The newest version that the file needs from each family of symbol versions, and of the operating system.
fn newest_versions(file: &ReleaseFile<'_>) -> BTreeMap<String, DottedVersion> {
    let mut all = Vec::new();
    for binary in &file.binaries {
        let versions = binary.needed.iter().flat_map(|needed| &needed.versions).map(|version| split_version(version));
        all.extend(versions.filter_map(|(family, number)| Some((family.to_owned(), number?))));
        all.extend(binary.target.os.map(|os| os.to_string()).zip(binary.target.os_version.clone()));
    }
    all.sort();
    all.into_iter().collect()
}

fn raised_by(file: &ReleaseFile<'_>, family: &str, earlier: Option<&DottedVersion>) -> Option<String> {
    let is_newer =
        |version| matches!(split_version(version), (its, number) if its == family && number.as_ref() > earlier);
    let imports = file.binaries.iter().flat_map(Binary::imports);
    let raising = imports.filter(|symbol| symbol.version.is_some_and(|version| is_newer(version.name)));
    let mut names: Vec<String> = raising.map(|symbol| readable(symbol.name)).collect();
    if names.len() > MAX_SYMBOLS_NAMED {
        let rest = names.split_off(MAX_SYMBOLS_NAMED).len();
        names.push(format!("and {rest} more"));
    }
    (!names.is_empty()).then(|| format!("for {}", names.join(", ")))
}
