//! Resolves symbolic links below a root that is not the host's, such as a sysroot, a sandbox or a package.

use std::path::{Component, Path, PathBuf};

/// Linux has the same limit.
const MAX_LINKS: usize = 40;

/// How to treat an absolute path, or a `..` at the root.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AtRoot {
    /// It stays at the root, as after `chroot`.
    Stay,
    /// It leads outside, so the path has no resolution.
    Fail,
}

/// Replaces every link in `path` by its target. The result, and the paths that `read_link` gets, are relative to the
/// root.
///
/// Returns `None` if the links form a loop. The result need not exist.
pub fn resolve(path: &Path, at_root: AtRoot, read_link: impl Fn(&Path) -> Option<PathBuf>) -> Option<PathBuf> {
    let (mut resolved, mut remaining, mut links) = (PathBuf::new(), path.to_owned(), 0);
    'restart: loop {
        let mut components = remaining.components();
        while let Some(component) = components.next() {
            match component {
                Component::CurDir => {}
                Component::ParentDir if resolved.pop() => {}
                Component::ParentDir | Component::RootDir | Component::Prefix(_) => match at_root {
                    AtRoot::Stay => resolved.clear(),
                    AtRoot::Fail => return None,
                },
                Component::Normal(name) => {
                    resolved.push(name);
                    if let Some(target) = read_link(&resolved) {
                        links += 1;
                        if links > MAX_LINKS {
                            return None;
                        }
                        resolved.pop();
                        remaining = target.join(components.as_path());
                        continue 'restart;
                    }
                }
            }
        }
        return Some(resolved);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resolved(path: &str, at_root: AtRoot) -> Option<String> {
        let links = [("lib", "usr/lib"), ("usr/lib/a", "/opt/a"), ("usr/lib/b", "../../../b"), ("loop", "loop")];
        let read_link = |path: &Path| links.iter().find(|(link, _)| path == *link).map(|(_, target)| target.into());
        resolve(Path::new(path), at_root, read_link).map(|path| path.display().to_string())
    }

    #[test]
    fn dots_apply_after_a_link_is_followed() {
        assert_eq!(resolved("./lib/../share", AtRoot::Fail).unwrap(), "usr/share");
    }

    #[test]
    fn a_link_never_leaves_the_root() {
        assert_eq!(resolved("/lib/a/x", AtRoot::Stay).unwrap(), "opt/a/x");
        assert_eq!(resolved("lib/b", AtRoot::Stay).unwrap(), "b");
        assert_eq!([resolved("lib/a", AtRoot::Fail), resolved("lib/b", AtRoot::Fail)], [None, None]);
    }

    #[test]
    fn a_loop_has_no_resolution() {
        assert_eq!(resolved("loop/x", AtRoot::Stay), None);
    }
}
