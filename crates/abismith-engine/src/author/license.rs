//! Finds a source tree's licence files, and which licences they are.

use std::collections::BTreeSet;

use abismith_abi::file_names::{file_name, folder_of};
use abismith_common::Mounts;
use spdx::detection::{Store, TextData};

use crate::build::audit::is_license_name;
use crate::util::files::Tree;

const LARGEST_LICENSE: u64 = 256 << 10;
/// Below this similarity score, a text could as easily be a different licence of the same family.
const MIN_SCORE: f32 = 0.85;

/// The licence files at the top of the tree, or else those in the folder that the build starts in.
pub(super) fn files(tree: &Tree, mounts: &Mounts, folder: &str) -> Vec<String> {
    let within = |folder: &str| -> Vec<String> {
        let named = tree.0.keys().filter(|path| folder_of(path) == folder && is_license_name(file_name(path)));
        named.filter(|path| mounts.is_file(path)).cloned().collect()
    };
    Some(within("")).filter(|found| !found.is_empty()).unwrap_or_else(|| within(folder))
}

/// An SPDX expression, if every file is a known licence. Texts do not say whether a user may choose, so all apply.
pub(super) fn identify(paths: &[String], mounts: &Mounts) -> Option<String> {
    let store = paths.first().and_then(|_| Store::load_inline().ok())?;
    let identify = |path: &String| {
        let found = store.analyze(&TextData::from(mounts.text(path, LARGEST_LICENSE)?));
        (found.score >= MIN_SCORE).then(|| found.name.to_owned())
    };
    let names: BTreeSet<String> = paths.iter().map(identify).collect::<Option<_>>()?;
    Some(Vec::from_iter(names).join(" AND "))
}
