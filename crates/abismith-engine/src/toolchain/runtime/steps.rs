//! Shows the steps of a toolchain's set-up script, which can run for minutes.

use std::io::{self, Write};

use crate::toolchain::sandbox::BuildLog;
use crate::util::progress::Progress;

/// A script announces a step with a line that starts so.
const STEP: &[u8] = b"==> ";
const LONGEST_STEP: usize = 200;

/// Passes all output on to the log.
pub(super) struct StepWatcher<'a> {
    log: &'a mut BuildLog,
    progress: &'a dyn Progress,
    subject: &'a str,
    line: Vec<u8>,
}

impl<'a> StepWatcher<'a> {
    pub(super) fn new(log: &'a mut BuildLog, progress: &'a dyn Progress, subject: &'a str) -> Self {
        Self { log, progress, subject, line: Vec::new() }
    }
}

impl Write for StepWatcher<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            self.line.extend(piece.iter().take(LONGEST_STEP - self.line.len()));
            if piece.ends_with(b"\n")
                && let Some(step) = std::mem::take(&mut self.line).strip_prefix(STEP)
            {
                let step = String::from_utf8_lossy(step);
                self.progress.step("Preparing", &format!("{}: {}", self.subject, step.trim_end()));
            }
        }
        self.log.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.log.flush()
    }
}
