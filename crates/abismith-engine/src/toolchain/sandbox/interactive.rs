//! Runs a job with the user's own input and output.

use std::io::IsTerminal;
use std::process::Command;

use abismith_common::{Error, Result};

use super::{Sandbox, SandboxJob};
use crate::util::files;

impl Sandbox {
    /// Returns the job's exit status.
    pub fn enter(&self, job: &SandboxJob<'_>) -> Result<u8> {
        let mut plain = self.command(job);
        let status = match on_own_terminal(&plain).map(|mut command| command.status()) {
            Some(Ok(status)) => Ok(status),
            _ => plain.status(),
        };
        let status = status.map_err(|error| Error::from(error).context("cannot start the sandbox"))?;
        Ok(status.code().and_then(|code| u8::try_from(code).ok()).unwrap_or(1))
    }
}

/// Job control and Ctrl-C need a controlling terminal, but a program can inject input into its terminal. So the sandbox
/// gets a new one from util-linux's `script`, and never the user's.
fn on_own_terminal(sandbox: &Command) -> Option<Command> {
    std::io::stdin().is_terminal().then_some(())?;
    let words = [sandbox.get_program()].into_iter().chain(sandbox.get_args().filter(|word| *word != "--new-session"));
    let line = shlex::try_join(words.map(|word| word.to_str()).collect::<Option<Vec<_>>>()?).ok()?;
    let mut command = Command::new("script");
    command.args(["--quiet", "--return", "--command", &format!("exec env -i {line}"), "/dev/null"]);
    command.env("SHELL", "/bin/sh");
    files::reset_inherited_state(&mut command);
    Some(command)
}
