//! Archives, and the audit of a prefix.

use super::folder::FuzzFolder;
use super::{DEFINITIONS, PLATFORMS};
use crate::build::audit::{AuditContext, Rules};
use crate::fetch::{conda, unpack};
use crate::util::files::Tree;

/// Any kind of archive. Nothing may appear beside the folder that it is unpacked into.
pub fn archive(data: &[u8]) {
    let mut folder = FuzzFolder::empty();
    let (file, root) = (folder.add("input", data), folder.path().join("root"));
    if unpack::unpack_upstream(&file, "input", &root, |path| Some(path.to_owned())).is_ok() {
        let _ = conda::relocate(&root, "/opt/input", |path| Some(path.to_owned()));
        if let Ok(tree) = Tree::scan_all(&root) {
            tree.0.keys().for_each(|path| drop(tree.destination(path)));
        }
    }
    let beside = fs_err::read_dir(folder.path()).expect("the folder is there").flatten();
    assert!(beside.map(|entry| entry.path()).all(|path| path == file || path == root));
    assert!(fs_err::read(&file).is_ok_and(|after| after == data));
}

/// A prefix, audited for each kind of platform.
pub fn audit(data: &[u8]) {
    let folder = FuzzFolder::of(data);
    for platform in PLATFORMS.iter() {
        let rules = Rules::for_platform(platform, &DEFINITIONS);
        let _ = crate::build::audit::audit(folder.path(), &rules, &AuditContext::default());
    }
}
