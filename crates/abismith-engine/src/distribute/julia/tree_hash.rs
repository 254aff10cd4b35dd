//! Git's tree hash, by which Julia identifies an artifact.

use std::io::{self, Read};

use abismith_common::Result;
use sha1::{Digest, Sha1};

use crate::util::files::{Node, Tree};

/// Why Julia would compute a different hash than Git does, if it would.
pub(super) fn unusable_reason(tree: &Tree) -> Option<String> {
    tree.0.iter().find_map(|(path, node)| match node {
        Node::Link(target) if !target.is_ascii() => {
            Some(format!("Julia hashes {path} wrongly, as its target is not ASCII"))
        }
        _ => path.split('/').any(|part| part == ".git").then(|| format!("Julia leaves {path} out of a tree's hash")),
    })
}

/// `tree` has no entries for folders.
pub fn compute(tree: &Tree) -> Result<String> {
    let entries: Vec<(&str, &Node)> = tree.0.iter().map(|(path, node)| (&**path, node)).collect();
    Ok(hex::encode(hash_folder(&entries)?))
}

fn hash_object(kind: &str, size: u64, mut content: impl Read) -> io::Result<[u8; 20]> {
    let (mut hasher, mut buffer) = (Sha1::new_with_prefix(format!("{kind} {size}\0")), vec![0; 64 * 1024]);
    while let count @ 1.. = content.read(&mut buffer)? {
        hasher.update(&buffer[..count]);
    }
    Ok(hasher.finalize().into())
}

/// Git sorts a folder as if its name ended in `/`, which is the order of whole paths.
fn hash_folder(entries: &[(&str, &Node)]) -> io::Result<[u8; 20]> {
    let mut listing = Vec::new();
    let top = |path: &str| path.split_once('/').map(|(top, _)| top.to_owned());
    for group in entries.chunk_by(|(a, _), (b, _)| top(a).is_some() && top(a) == top(b)) {
        let (mode, name, id) = match (group[0].0.split_once('/'), group[0]) {
            (Some((folder, _)), _) => {
                let inside: Vec<_> = group.iter().map(|(path, node)| (&path[folder.len() + 1..], *node)).collect();
                ("40000", folder, hash_folder(&inside)?)
            }
            (None, (name, Node::Link(target))) => {
                ("120000", name, hash_object("blob", target.len() as u64, target.as_bytes())?)
            }
            (None, (name, Node::File { content, executable })) => {
                let (reader, size) = content.open()?;
                (if *executable { "100755" } else { "100644" }, name, hash_object("blob", size, reader)?)
            }
            (None, (_, Node::Folder)) => continue,
        };
        listing.extend(format!("{mode} {name}\0").bytes().chain(id));
    }
    hash_object("tree", listing.len() as u64, &listing[..])
}
