//! Runs one command under bubblewrap, with nothing of the host but what it is given.

mod interactive;
pub(crate) mod layout;
mod log;
mod probe;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use abismith_common::{Error, Mounts, Result};

use crate::util::files::{self, FileMode};

pub use log::BuildLog;

/// The same user and host name on every machine, with no way back to the host's.
const ISOLATION: &str = "--unshare-user --unshare-net --unshare-pid --unshare-ipc --unshare-uts --unshare-cgroup-try \
    --uid 1000 --gid 1000 --hostname abismith --cap-drop ALL --new-session --die-with-parent --proc /proc --dev /dev";

/// What a command can see.
#[derive(Default, Clone)]
pub struct SandboxView {
    mounts: Vec<OsString>,
    variables: BTreeMap<String, String>,
    /// Whether the command may add files outside its mounts. They are in memory, and go when it ends.
    pub has_writable_root: bool,
}

impl SandboxView {
    fn add(&mut self, option: &str, source: impl Into<OsString>, inside: &str) {
        self.mounts.extend([option.into(), source.into(), inside.into()]);
    }

    pub fn mount(&mut self, host: &Path, inside: &str) {
        self.add("--ro-bind", host, inside);
    }

    pub fn mount_if_present(&mut self, host: &Path, inside: &str) {
        self.add("--ro-bind-try", host, inside);
    }

    /// Makes the host's folder if it is missing, with a mode that does not depend on the umask.
    pub fn mount_writable(&mut self, host: &Path, inside: &str) -> io::Result<()> {
        self.add("--bind", host, inside);
        fs_err::create_dir_all(host)?;
        files::set_mode(host, FileMode::Executable)
    }

    pub fn link(&mut self, target: &str, inside: &str) {
        self.add("--symlink", target, inside);
    }

    /// Adds `other`'s mounts after this view's. Its variables override this view's.
    pub fn extend(&mut self, other: &Self) {
        self.mounts.extend_from_slice(&other.mounts);
        self.variables.extend(other.variables.clone());
    }

    /// The files as a command in `folder` sees them.
    pub fn files(&self, folder: &str) -> Mounts {
        let mut files = Mounts::starting_in(folder);
        for [_, host, inside] in
            self.mounts.as_chunks::<3>().0.iter().filter(|[option, ..]| option != "--symlink").rev()
        {
            files.add(Path::new(host), inside);
        }
        files
    }

    pub fn set(&mut self, name: &str, value: impl ToString) {
        self.variables.insert(name.to_owned(), value.to_string());
    }
}

pub struct SandboxJob<'a> {
    pub view: &'a SandboxView,
    pub folder: &'a str,
    pub command: Vec<String>,
    pub time_limit: Option<Duration>,
}

impl<'a> SandboxJob<'a> {
    /// A script for the sandbox's bash.
    pub fn shell(view: &'a SandboxView, folder: &'a str, script: &str) -> Self {
        let command = ["/bin/bash", "-e", "-c", script].map(str::to_owned).into();
        Self { view, folder, command, time_limit: None }
    }
}

#[derive(Clone)]
pub struct Sandbox {
    bwrap: PathBuf,
    /// How many processes a job should run at once, which it gets as `$JOBS`.
    pub jobs: usize,
}

impl Sandbox {
    fn command(&self, job: &SandboxJob<'_>) -> Command {
        let mut command = Command::new(&self.bwrap);
        command.args(ISOLATION.split_whitespace()).args(&job.view.mounts).args([
            "--setenv",
            "JOBS",
            &self.jobs.to_string(),
        ]);
        for (name, value) in &job.view.variables {
            command.args(["--setenv", name, value]);
        }
        if !job.view.has_writable_root {
            command.args(["--remount-ro", "/"]);
        }
        command.args(["--chdir", job.folder, "--"]).args(&job.command);
        // Bubblewrap is process 1 in the sandbox, so the job could read its environment.
        command.env_clear();
        files::reset_inherited_state(&mut command);
        command
    }

    /// Runs the job with its stdout and stderr going to `log`. If it fails, the error calls it `what` and quotes the
    /// log.
    pub fn run(&self, what: &str, job: &SandboxJob<'_>, log: &mut BuildLog) -> Result<()> {
        self.run_into(job, log)?.into_result(what, log)
    }

    /// Runs the job with its stdout and stderr going to `output`. A job that fails is an [`Exit`], not an error.
    pub fn run_into(&self, job: &SandboxJob<'_>, output: &mut (impl Write + Send)) -> Result<Exit> {
        // A pipe rather than the log file, which `> /dev/stderr` would reopen and empty.
        let (mut reader, writer) = io::pipe()?;
        let mut command = self.command(job);
        command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
        let mut child = command.spawn().map_err(|error| Error::from(error).context("cannot start the sandbox"))?;
        drop(command);

        let (status, copied) = std::thread::scope(|scope| {
            let copier = scope.spawn(move || io::copy(&mut reader, output).and_then(|_| output.flush()));
            (wait(&mut child, job.time_limit), copier.join().expect("copying does not panic"))
        });
        copied?;
        Ok(match status?.map(|status| status.code()) {
            Some(Some(code)) => Exit::Status(code),
            Some(None) => Exit::Killed,
            None => Exit::TimedOut(job.time_limit.unwrap_or_default()),
        })
    }
}

/// How a job ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Status(i32),
    Killed,
    TimedOut(Duration),
}

impl Exit {
    pub const SUCCESS: Self = Self::Status(0);

    /// For a failure, an error that calls the job `what` and quotes its log.
    pub fn into_result(self, what: &str, log: &BuildLog) -> Result<()> {
        let ending = match self {
            Self::SUCCESS => return Ok(()),
            Self::Status(code) => format!("exited with status {code}"),
            Self::Killed => "was killed".to_owned(),
            Self::TimedOut(limit) => format!("did not finish in {} s", limit.as_secs()),
        };
        Err(log.failure(&format!("{what} {ending}")))
    }
}

/// `None` if the time ran out. Killing bubblewrap ends every process inside.
fn wait(child: &mut Child, time_limit: Option<Duration>) -> io::Result<Option<ExitStatus>> {
    let Some(time_limit) = time_limit else { return child.wait().map(Some) };
    let start = Instant::now();
    while start.elapsed() < time_limit {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status));
        }
        std::thread::sleep((start.elapsed() / 10).clamp(Duration::from_millis(1), Duration::from_millis(100)));
    }
    child.kill()?;
    child.wait().map(|_| None)
}
