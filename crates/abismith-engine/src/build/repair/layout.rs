//! Repairs that add, move or remove entries.

use std::io::Read;

use abismith_abi::file_names::{file_name, folder_of};

use super::Changes;
use crate::util::files::{Node, Tree};

/// Links to folders can nest, and each level copies all that is below it.
const DEEPEST_LINKED_FOLDERS: usize = 4;

/// These files hold the build's paths, and are not needed on systems where libraries record their own dependencies.
pub(super) fn remove_libtool_files(tree: &mut Tree, changes: &mut Changes) {
    tree.0.retain(|path, _| {
        let is_libtool_file = path.starts_with("lib") && path.ends_with(".la");
        is_libtool_file.then(|| changes.record(path, "removed, as libtool's files hold the build's paths")).is_none()
    });
}

/// Few Windows users may create symbolic links. A link whose target is not in the package is left for the audit.
pub(super) fn copy_links(tree: &mut Tree, changes: &mut Changes) {
    for _ in 0..DEEPEST_LINKED_FOLDERS {
        let links = tree.0.iter().filter(|(_, node)| matches!(node, Node::Link(_)));
        let links = links.filter_map(|(path, _)| Some((path.clone(), tree.destination(path)?)));
        let links: Vec<_> = links.filter(|(_, to)| !to.is_empty()).collect();
        let mut copies = Vec::new();
        for (path, destination) in &links {
            for (source, node) in tree.at_or_under(destination) {
                let node = match (node, tree.destination(source)) {
                    // `include/ncurses -> .` would otherwise be copied into itself endlessly.
                    (Node::Link(_), Some(end)) if source.starts_with(&format!("{end}/")) => continue,
                    // A copied link needs a new relative path to the same file.
                    (Node::Link(_), Some(end)) => {
                        let folder = folder_of(&format!("{path}{}", &source[destination.len()..])).to_owned();
                        Node::Link(format!(".{}", super::relative_path(&folder, &end)))
                    }
                    _ => node.clone(),
                };
                copies.push((format!("{path}{}", &source[destination.len()..]), node));
            }
            changes.record(path, format!("replaced the link with a copy of {destination}"));
        }
        links.iter().for_each(|(path, _)| _ = tree.0.remove(path));
        tree.0.extend(copies);
    }
}

/// Windows looks for DLLs beside the program. Returns the names of the DLLs that were moved.
pub(super) fn move_dlls(tree: &mut Tree, changes: &mut Changes) -> Vec<String> {
    let in_lib = tree.0.iter().filter(|(path, _)| folder_of(path) == "lib" && path.to_lowercase().ends_with(".dll"));
    // Some projects give an import library this extension.
    let dlls = in_lib.filter(|(_, node)| !is_archive(node));
    let mut names: Vec<String> = dlls.map(|(path, _)| file_name(path).to_owned()).collect();
    names.retain(|name| !tree.0.contains_key(&format!("bin/{name}")));
    for name in &names {
        let moved = tree.0.remove(&format!("lib/{name}")).map(|node| (format!("bin/{name}"), node));
        tree.0.extend(moved);
        changes.record(&format!("bin/{name}"), "moved here from lib");
    }
    names
}

fn is_archive(node: &Node) -> bool {
    let (Node::File { content, .. }, mut start) = (node, [0; 8]) else { return false };
    content.open().and_then(|(mut file, _)| file.read_exact(&mut start)).is_ok() && &start == b"!<arch>\n"
}
