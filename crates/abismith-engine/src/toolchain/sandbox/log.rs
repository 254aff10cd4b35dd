//! The file that a job's output goes to.

use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::sync::Arc;

use abismith_common::{Error, Result};

use crate::util::progress::Progress;

const TAIL_LINES: usize = 30;
const TAIL_BYTES: u64 = 8 * 1024;

pub struct BuildLog {
    file: fs_err::File,
    progress: Arc<dyn Progress>,
}

impl BuildLog {
    pub fn create(path: &Path, progress: Arc<dyn Progress>) -> Result<Self> {
        Ok(Self { file: fs_err::File::create(path)?, progress })
    }

    pub fn path(&self) -> &Path {
        self.file.path()
    }

    /// An error that shows the end of the log and says where the rest is.
    pub fn failure(&self, message: &str) -> Error {
        let tail = self.tail().unwrap_or_default();
        let lines: Vec<&str> = tail.lines().collect();
        let shown = &lines[lines.len().saturating_sub(TAIL_LINES)..];
        self.explained_failure(&shown.iter().fold(message.to_owned(), |text, line| format!("{text}\n  | {line}")))
    }

    /// An error that only says where the log is.
    pub fn explained_failure(&self, message: &str) -> Error {
        Error::failed(message).help(format!("the whole log is {}", self.path().display()))
    }

    fn tail(&self) -> io::Result<String> {
        let mut file = fs_err::File::open(self.path())?;
        file.seek(io::SeekFrom::Start(file.metadata()?.len().saturating_sub(TAIL_BYTES)))?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}

impl Write for BuildLog {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write_all(bytes)?;
        self.progress.build_output(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
