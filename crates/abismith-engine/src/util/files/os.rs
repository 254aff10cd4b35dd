//! The only calls that need Unix. Elsewhere they are stubs, so that read-only commands still compile and work.

pub(super) use implementation::{inode, is_executable};
pub use implementation::{open_new_pipe, reset_inherited_state, set_mode, symlink};

#[cfg(unix)]
mod implementation {
    use std::fs::{Metadata, Permissions};
    use std::io;
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    use std::os::unix::process::CommandExt;
    use std::path::Path;
    use std::process::Command;

    use fs_err::os::unix::fs::OpenOptionsExt;

    use crate::util::files::FileMode;

    /// Stops the child process from inheriting the caller's open descriptors and umask.
    #[allow(unsafe_code, reason = "only code between fork and exec can change these for the child alone")]
    pub fn reset_inherited_state(command: &mut Command) {
        // SAFETY: Each call is async-signal-safe, and none allocates.
        unsafe {
            command.pre_exec(|| {
                close_fds::set_fds_cloexec(libc::STDERR_FILENO + 1, &[]);
                libc::umask(0o022);
                Ok(())
            });
        }
    }

    /// What the hard links to one file have in common.
    pub(crate) fn inode(metadata: &Metadata) -> Option<(u64, u64)> {
        Some((metadata.dev(), metadata.ino()))
    }

    pub(crate) fn is_executable(metadata: &Metadata) -> bool {
        metadata.permissions().mode() & 0o100 != 0
    }

    pub fn set_mode(path: &Path, mode: FileMode) -> io::Result<()> {
        fs_err::set_permissions(path, Permissions::from_mode(mode.bits()))
    }

    pub fn symlink(target: &str, link: &Path) -> io::Result<()> {
        fs_err::os::unix::fs::symlink(target, link)
    }

    /// Makes a named pipe in place of any earlier one, and opens both of its ends. Writing to it never blocks.
    pub fn open_new_pipe(path: &Path) -> io::Result<fs_err::File> {
        let _ = fs_err::remove_file(path);
        rustix::fs::mkfifoat(rustix::fs::CWD, path, rustix::fs::Mode::RUSR | rustix::fs::Mode::WUSR)?;
        fs_err::OpenOptions::new().read(true).write(true).custom_flags(libc::O_NONBLOCK).open(path)
    }
}

#[cfg(not(unix))]
mod implementation {
    use std::fs::Metadata;
    use std::io;
    use std::path::Path;
    use std::process::Command;

    use crate::util::files::FileMode;

    pub fn reset_inherited_state(_: &mut Command) {}

    pub fn inode(_: &Metadata) -> Option<(u64, u64)> {
        None
    }

    pub fn is_executable(_: &Metadata) -> bool {
        false
    }

    pub fn set_mode(_: &Path, _: FileMode) -> io::Result<()> {
        Ok(())
    }

    pub fn symlink(_: &str, link: &Path) -> io::Result<()> {
        Err(io::Error::new(io::ErrorKind::Unsupported, format!("making the link {} needs Unix", link.display())))
    }

    pub fn open_new_pipe(path: &Path) -> io::Result<fs_err::File> {
        Err(io::Error::new(io::ErrorKind::Unsupported, format!("making the pipe {} needs Unix", path.display())))
    }
}
