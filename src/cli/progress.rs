//! Progress on stderr: a line for each step, and on a terminal a bar for each download.

use std::io::Write;

use abismith_engine::util::environment;
use abismith_engine::util::progress::{Progress, Transfer};
use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::ci::github;
use super::output::printable;

/// Whether a build's output goes to stderr, as well as to its log.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum BuildOutput {
    Shown,
    LogOnly,
}

pub(super) struct TerminalProgress {
    bars: MultiProgress,
    build_output: BuildOutput,
}

impl TerminalProgress {
    pub(super) fn new(build_output: BuildOutput) -> Self {
        // Some CI systems give a job a terminal, and then keep each frame of a bar in the log.
        let is_ci = environment::variable("CI").is_some_and(|value| value != "false" && value != "0");
        let target = if is_ci { ProgressDrawTarget::hidden() } else { ProgressDrawTarget::stderr() };
        Self { bars: MultiProgress::with_draw_target(target), build_output }
    }

    /// Progress that cannot be shown is not worth stopping for.
    fn write(&self, text: &str) {
        let mut text = printable(text);
        if github::is_running() {
            // Each write ends its line, so that two writes cannot combine into a workflow command.
            text = format!("{}\n", github::fenced(text.strip_suffix('\n').unwrap_or(&text))).into();
        }
        let _ = self.bars.suspend(|| std::io::stderr().write_all(text.as_bytes()));
    }
}

impl Progress for TerminalProgress {
    fn step(&self, verb: &str, subject: &str) {
        self.write(&format!("{verb:>10} {subject}\n"));
    }

    fn note(&self, message: &str) {
        self.write(&format!("note: {message}\n"));
    }

    fn build_output(&self, bytes: &[u8]) {
        if self.build_output == BuildOutput::Shown {
            self.write(&String::from_utf8_lossy(bytes).replace("\r\n", "\n"));
        }
    }

    fn download(&self, name: &str, total: Option<u64>) -> Box<dyn Transfer> {
        let template = "{wide_msg} {bar:24} {bytes:>10} / {total_bytes:10} {bytes_per_sec:>12}";
        let style = ProgressStyle::with_template(template).expect("the template is well formed");
        let bar = total.map_or_else(ProgressBar::no_length, ProgressBar::new);
        Box::new(Bar(self.bars.add(bar.with_style(style).with_message(printable(name).into_owned()))))
    }
}

struct Bar(ProgressBar);

impl Transfer for Bar {
    fn set_position(&self, bytes: u64) {
        self.0.set_position(bytes);
    }
}
