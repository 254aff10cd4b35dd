//! `abismith check`, `audit`, `diff`, `inspect`, `explain` and `implib`, through the real binary.

mod audit;
mod bad_input;
mod builtins;
mod cases;
mod damaged;
mod devices;
mod diff;
mod explain;
mod implib;
mod inspect;
mod limits;
mod machine;
mod output;
mod search;
mod terminal;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;

fn cases_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/abi-cases")
}

/// A temporary folder in which tools and abismith run.
struct Scratch(tempfile::TempDir);

impl Scratch {
    fn new() -> Self {
        Self(tempfile::tempdir().expect("a temporary folder"))
    }

    fn with(script: &str) -> Self {
        let scratch = Self::new();
        scratch.shell(script);
        scratch
    }

    fn of_case(name: &str) -> Self {
        let scratch = Self::new();
        let built = scratch.step(&cases_folder().join(name), &["build"]);
        assert!(built.status.success(), "{}", said(&built));
        scratch
    }

    fn run(&self, command: &mut Command) -> Output {
        command.current_dir(&self.0).output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"))
    }

    fn shell(&self, script: &str) {
        let output = self.run(Command::new("sh").args(["-ec", script]));
        assert!(output.status.success(), "{script}\n{}", said(&output));
    }

    fn step(&self, case: &Path, arguments: &[&str]) -> Output {
        let wine_prefix = Path::new(env!("CARGO_TARGET_TMPDIR")).join("check-wine");
        self.run(Command::new(cases_folder().join("run")).arg(case).args(arguments).env("WINEPREFIX", wine_prefix))
    }

    fn check(&self, arguments: &str) -> Output {
        self.abismith(&format!("check {arguments}"))
    }

    fn abismith(&self, arguments: &str) -> Output {
        self.run(Command::new(env!("CARGO_BIN_EXE_abismith")).args(arguments.split_whitespace()))
    }

    /// Fails at a panic, a hang, or a need of more than 1 GB of memory.
    fn bounded(&self, arguments: &str) -> Result<Output, String> {
        let mut command = Command::new("timeout");
        command.args(["600", "prlimit", "--data=1000000000", "--cpu=60", "--core=0", env!("CARGO_BIN_EXE_abismith")]);
        let output = self.run(command.args(arguments.split_whitespace()).env("RUST_BACKTRACE", "0"));
        let errors = String::from_utf8_lossy(&output.stderr);
        if !matches!(output.status.code(), Some(0..=2)) || errors.contains("out of memory") {
            return Err(format!("{arguments}: {}: {errors:.2000}", output.status));
        }
        Ok(output)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs_err::write(self.0.path().join(name), content).expect("a scratch file");
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs_err::read(self.0.path().join(name)).expect("a scratch file")
    }

    /// The codes that `explain --log` finds. With none, it must say that it does not know the log.
    fn explained(&self, log: impl AsRef<[u8]>, options: &str) -> Vec<String> {
        self.write("tool.log", log);
        let output = self.abismith(&format!("explain --log tool.log --format json {options}"));
        if output.status.code() == Some(2) && said(&output).contains("tool.log has no linker or loader error") {
            return Vec::new();
        }
        let report: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{}", said(&output)));
        let findings = report["findings"].as_array().expect("a list of findings");
        findings.iter().map(|finding| finding["code"].as_str().expect("a code").to_owned()).collect()
    }

    fn findings(&self, arguments: &str) -> Vec<Value> {
        self.reported(&format!("check {arguments}"))
    }

    fn reported(&self, command: &str) -> Vec<Value> {
        let output = self.abismith(&format!("{command} --format json"));
        let report: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{}", said(&output)));
        let findings = report["findings"].as_array().expect("a list of findings").clone();
        let has_error = findings.iter().any(|finding| finding["severity"] == "error");
        assert_eq!(output.status.code(), Some(has_error.into()));
        findings
    }

    fn verdict(&self, arguments: &str) -> Vec<String> {
        self.findings(arguments).iter().map(heading).collect()
    }
}

/// Such as `error: missing-symbol`.
fn heading(finding: &Value) -> String {
    format!("{}: {}", finding["severity"], finding["code"]).replace('"', "")
}

fn said(output: &Output) -> String {
    format!("{}{}", String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr))
}

/// Runs `work` on every item, on every core, and gathers what it returns.
fn in_parallel<T: Sync>(items: &[T], work: impl Fn(&T) -> Option<String> + Sync) -> Vec<String> {
    let queue = std::sync::Mutex::new(items.iter());
    let next = || queue.lock().expect("no worker panics in the queue").next();
    std::thread::scope(|scope| {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let worker = || std::iter::from_fn(next).filter_map(&work).collect::<Vec<_>>();
        let workers: Vec<_> = (0..cores).map(|_| scope.spawn(worker)).collect();
        workers.into_iter().flat_map(|worker| worker.join().expect("a worker panicked")).collect()
    })
}
