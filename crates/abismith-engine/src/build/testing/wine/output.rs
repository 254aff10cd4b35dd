//! Passes a Windows test's output on to its log, and reads wine's own messages in it.

use std::io::{self, Write};

use crate::toolchain::sandbox::BuildLog;

/// A block that is freed wrongly does not crash under wine, and only `warn+heap` shows it.
/// `trace+loaddll` shows whether the program was started.
pub(super) const CHANNELS: &str = "err+module,err+seh,err+heap,warn+heap,trace+loaddll";
const LOADED: &[u8] = b":trace:loaddll:";
const LONGEST_LINE: usize = 64 * 1024;

pub(super) struct WineOutput<'a> {
    log: &'a mut BuildLog,
    /// The program's file name, as wine quotes it at the end of a path.
    program: String,
    line: Vec<u8>,
    pub(super) has_started: bool,
    pub(super) has_heap_corruption: bool,
}

impl<'a> WineOutput<'a> {
    pub(super) fn new(log: &'a mut BuildLog, program: &str) -> Self {
        let program = format!("\\{}\"", program.rsplit('/').next().unwrap_or_default());
        Self { log, program, line: Vec::new(), has_started: false, has_heap_corruption: false }
    }

    fn end_line(&mut self) -> io::Result<()> {
        let line = std::mem::take(&mut self.line);
        let has = |text: &str| memchr::memmem::find(&line, text.as_bytes()).is_some();
        // Running out of memory is reported on the same channel, but is not heap corruption.
        self.has_heap_corruption |= (has(":warn:heap:") || has(":err:heap:")) && !has("Could not allocate");
        let Some(trace) = memchr::memmem::find(&line, LOADED) else { return self.log.write_all(&line) };
        self.has_started |= has(&self.program);
        // The message starts with a thread id. Any text before that is an unfinished line from the program, and is
        // kept.
        self.log.write_all(&line[..trace.saturating_sub("0024".len())])
    }
}

impl Write for WineOutput<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            self.line.extend_from_slice(piece);
            if piece.ends_with(b"\n") || self.line.len() > LONGEST_LINE {
                self.end_line()?;
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.end_line().and_then(|()| self.log.flush())
    }
}
