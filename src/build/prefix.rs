//! Puts dependencies into a prefix as links to their read-only folders, so that a build finds them where it installs.

use std::path::Path;

use super::Builder;
use super::plan::{Provider, mount_point};
use crate::error::Result;
use crate::fetch::unpack::unpack;
use crate::files::{Node, Tree};
use crate::sandbox::View;

/// The dependencies of one build or test: their mounts, and the links that stand for their files.
pub(super) struct Dependencies {
    pub(super) mounts: View,
    links: Tree,
}

impl Builder<'_> {
    pub(super) fn dependencies(&self, providers: &[&Provider]) -> Result<Dependencies> {
        let (mut mounts, mut links) = (View::default(), Tree::default());
        // Where two have the same file, the nearer dependency's is used.
        for provider in providers.iter().rev() {
            let folder = match provider {
                Provider::Artifact(artifact) => artifact.unpacked(self.fetcher)?,
                Provider::Recipe(plan) => {
                    let built = self.built(plan)?;
                    let name = format!("{}-{}", provider.name(), built.packed.sha256.short());
                    self.fetcher.cache.tree(&name, |root| unpack(&built.tarball, root, |path| Some(path.to_owned())))?
                }
            };
            let mount_point = mount_point(provider.name());
            mounts.mount(&folder, &mount_point);
            links.0.extend(Tree::scan_all(&folder)?.linked_from(&mount_point).0);
        }
        Ok(Dependencies { mounts, links })
    }
}

impl Dependencies {
    pub(super) fn link_into(&self, prefix: &Path) -> Result<()> {
        self.links.write_to(prefix)
    }

    /// What the build itself left in `prefix`.
    pub(super) fn installed_over(&self, prefix: &Path) -> Result<Tree> {
        let mut tree = Tree::scan_all(prefix)?;
        tree.0.retain(|path, node| match (node, self.links.0.get(path)) {
            (Node::Link(target), Some(Node::Link(ours))) => target != ours,
            (Node::Folder, _) => false,
            _ => true,
        });
        Ok(tree)
    }
}
