//! Puts dependencies into a prefix as links to their read-only folders, so that a build finds them where it installs.

use std::collections::HashMap;
use std::path::Path;

use abismith_common::Result;

use super::plan::Provider;
use crate::build::Worker;
use crate::toolchain::sandbox::SandboxView;
use crate::toolchain::sandbox::layout::{self, PREFIX};
use crate::util::files::{Node, Tree};

/// The dependencies of one build or test: their mounts, and the links that stand for their files.
pub(super) struct MountedDependencies {
    pub(super) mounts: SandboxView,
    links: Tree,
    /// The files that those links lead to, by their paths in the sandbox.
    files: HashMap<String, Node>,
}

pub(super) fn mount_dependencies(worker: &Worker<'_>, providers: &[&Provider]) -> Result<MountedDependencies> {
    let (mut mounts, mut links, mut files) = (SandboxView::default(), Tree::default(), HashMap::new());
    // Where two have the same file, the nearer dependency's is used.
    for provider in providers.iter().rev() {
        let folder = worker.unpacked(provider)?;
        let mount_point = layout::dependency(provider.name());
        mounts.mount(&folder, &mount_point);
        let tree = Tree::scan_all(&folder)?;
        files.extend(tree.0.iter().map(|(path, node)| (format!("{mount_point}/{path}"), node.clone())));
        links.0.extend(tree.linked_from(&mount_point).0);
    }
    Ok(MountedDependencies { mounts, links, files })
}

impl MountedDependencies {
    pub(super) fn link_into(&self, prefix: &Path) -> Result<()> {
        self.links.write_to(prefix)
    }

    /// What the build itself left in `prefix`, with no link that works only in the sandbox.
    pub(super) fn installed_over(&self, prefix: &Path) -> Result<Tree> {
        let mut tree = Tree::scan_all(prefix)?;
        tree.0.retain(|path, node| match (node, self.links.0.get(path)) {
            (Node::Link(target), Some(Node::Link(ours))) => target != ours,
            (Node::Folder, _) => false,
            _ => true,
        });
        for (path, node) in &mut tree.0 {
            let Node::Link(target) = node else { continue };
            if let Some(file @ Node::File { .. }) = self.files.get(target) {
                // `cp -a` of a dependency's file copied our link to it.
                *node = file.clone();
            } else if let Some(relative) = relative_target(path, target) {
                *target = relative;
            }
        }
        Ok(tree)
    }
}

/// The relative form of `target` for the link at `path`, if `target` is the prefix or an absolute path into it.
fn relative_target(path: &str, target: &str) -> Option<String> {
    let inner = Path::new(target).strip_prefix(PREFIX).ok()?.iter().filter_map(|part| part.to_str());
    let parts: Vec<&str> = path.matches('/').map(|_| "..").chain(inner).collect();
    Some(if parts.is_empty() { ".".to_owned() } else { parts.join("/") })
}
