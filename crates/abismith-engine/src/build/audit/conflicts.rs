//! Checks that a package can share a prefix with its run-time dependencies: no two of them may have different files at
//! the same path.

use std::collections::BTreeMap;
use std::io;

use abismith_abi::diagnose::{Code, Finding};
use abismith_common::Result;

use super::AuditContext;
use crate::util::digest::Sha256;
use crate::util::files::{Node, Tree};

pub(super) fn check(package: &Tree, context: &AuditContext) -> Result<Vec<Finding>> {
    // Each path with the nearest dependency that has it.
    let mut taken = BTreeMap::<String, (&str, Node)>::new();
    let mut between_dependencies = BTreeMap::<(&str, &str), Vec<String>>::new();
    for dependency in context.runtime_dependencies() {
        for (path, node) in Tree::scan_all(&dependency.folder)?.0 {
            match taken.get(&path) {
                None => _ = taken.insert(path, (&dependency.name, node)),
                Some((_, first)) if are_same(first, &node)? => {}
                Some((owner, _)) => between_dependencies.entry((owner, &dependency.name)).or_default().push(path),
            }
        }
    }

    let mut findings = Vec::new();
    for (path, node) in &package.0 {
        let Some((owner, theirs)) = taken.get(path) else { continue };
        if !are_same(node, theirs)? {
            let message =
                format!("{path} replaces a file of the dependency {owner}, so the two cannot be installed together");
            let advice = format!("install it under another name, or move {owner} to [build-dependencies]");
            findings.push(Finding::build_error(Code::FileConflict, path, message).help(advice));
        }
    }
    // These are only warnings: this package's own files are fine, and its recipe may be unable to change its
    // dependencies'.
    for ((first, second), paths) in between_dependencies {
        let more = if paths.len() > 1 { format!(" and {} more", paths.len() - 1) } else { String::new() };
        let message = format!("the dependencies {first} and {second} differ on {}{more}", paths[0]);
        let finding = Finding::build_error(Code::FileConflict, &paths[0], message)
            .help("`abismith install` refuses them together without --overwrite: remove the file from one of them");
        findings.push(finding.warning());
    }
    Ok(findings)
}

fn are_same(one: &Node, other: &Node) -> io::Result<bool> {
    Ok(match (one, other) {
        (Node::Folder, Node::Folder) => true,
        (Node::Link(one), Node::Link(other)) => one == other,
        (Node::File { content: one, executable }, Node::File { content: other, executable: other_executable }) => {
            let ((one, size), (other, other_size)) = (one.open()?, other.open()?);
            (executable, size) == (other_executable, other_size)
                && Sha256::of_copy(one, io::sink())? == Sha256::of_copy(other, io::sink())?
        }
        _ => false,
    })
}
