//! The permissions that abismith gives a file.

/// Only the execute bit is kept, so that no output depends on a umask.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileMode {
    Plain,
    /// The mode of a program or a folder.
    Executable,
}

impl FileMode {
    pub fn from_execute_bit(is_set: bool) -> Self {
        if is_set { Self::Executable } else { Self::Plain }
    }

    pub fn bits(self) -> u32 {
        match self {
            Self::Plain => 0o644,
            Self::Executable => 0o755,
        }
    }
}
