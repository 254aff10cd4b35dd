//! The only calls that need Unix. Elsewhere they refuse, so that commands which only read still compile and work.

pub(super) use implementation::is_executable;
pub(crate) use implementation::{set_executable, symlink};

#[cfg(unix)]
mod implementation {
    use std::fs::{Metadata, Permissions};
    use std::io;
    use std::os::unix::fs::PermissionsExt;
    use std::path::Path;

    pub(crate) fn is_executable(metadata: &Metadata) -> bool {
        metadata.permissions().mode() & 0o100 != 0
    }

    pub(crate) fn set_executable(path: &Path, executable: bool) -> io::Result<()> {
        fs_err::set_permissions(path, Permissions::from_mode(if executable { 0o755 } else { 0o644 }))
    }

    pub(crate) fn symlink(target: &str, link: &Path) -> io::Result<()> {
        fs_err::os::unix::fs::symlink(target, link)
    }
}

#[cfg(not(unix))]
mod implementation {
    use std::fs::Metadata;
    use std::io;
    use std::path::Path;

    pub(crate) fn is_executable(_: &Metadata) -> bool {
        false
    }

    pub(crate) fn set_executable(_: &Path, _: bool) -> io::Result<()> {
        Ok(())
    }

    pub(crate) fn symlink(_: &str, link: &Path) -> io::Result<()> {
        Err(io::Error::new(io::ErrorKind::Unsupported, format!("making the link {} needs Unix", link.display())))
    }
}
