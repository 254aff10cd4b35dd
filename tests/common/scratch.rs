//! A temporary folder in which compilers and abismith run.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;

pub(crate) fn cases_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/abi-cases")
}

pub(crate) struct Scratch(pub(crate) tempfile::TempDir);

impl Scratch {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().expect("a temporary folder"))
    }

    pub(crate) fn with(script: &str) -> Self {
        let scratch = Self::new();
        scratch.shell(script);
        scratch
    }

    pub(crate) fn of_case(name: &str) -> Self {
        let scratch = Self::new();
        let built = scratch.step(&cases_folder().join(name), &["build"]);
        assert!(built.status.success(), "{}", said(&built));
        scratch
    }

    pub(crate) fn run(&self, command: &mut Command) -> Output {
        let output = command.current_dir(&self.0).output();
        output.inspect(crate::seen_codes::record).unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"))
    }

    pub(crate) fn shell(&self, script: &str) {
        let output = self.run(Command::new("sh").args(["-ec", script]));
        assert!(output.status.success(), "{script}\n{}", said(&output));
    }

    pub(crate) fn step(&self, case: &Path, arguments: &[&str]) -> Output {
        let wine_prefix = Path::new(env!("CARGO_TARGET_TMPDIR")).join("check-wine");
        self.run(Command::new(cases_folder().join("run")).arg(case).args(arguments).env("WINEPREFIX", wine_prefix))
    }

    pub(crate) fn check(&self, arguments: &str) -> Output {
        self.abismith(&format!("check {arguments}"))
    }

    pub(crate) fn abismith(&self, arguments: &str) -> Output {
        self.run(Command::new(env!("CARGO_BIN_EXE_abismith")).args(arguments.split_whitespace()))
    }

    /// Fails at a panic, a hang, or a need of more than 1 GB of memory.
    pub(crate) fn bounded(&self, arguments: &str) -> Result<Output, String> {
        let mut command = Command::new("timeout");
        command.args(["600", "prlimit", "--data=1000000000", "--cpu=60", "--core=0", env!("CARGO_BIN_EXE_abismith")]);
        let output = self.run(command.args(arguments.split_whitespace()).env("RUST_BACKTRACE", "0"));
        let errors = String::from_utf8_lossy(&output.stderr);
        if !matches!(output.status.code(), Some(0..=2)) || errors.contains("out of memory") {
            return Err(format!("{arguments}: {}: {errors:.2000}", output.status));
        }
        Ok(output)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs_err::write(self.0.path().join(name), content).expect("a scratch file");
    }

    pub(crate) fn read(&self, name: &str) -> Vec<u8> {
        fs_err::read(self.0.path().join(name)).expect("a scratch file")
    }

    /// The codes that `explain --log` finds. With none, it must say that it does not know the log.
    pub(crate) fn explained(&self, log: impl AsRef<[u8]>, options: &str) -> Vec<String> {
        self.write("tool.log", log);
        let output = self.abismith(&format!("explain --log tool.log --format json {options}"));
        if output.status.code() == Some(2) && said(&output).contains("tool.log has no linker or loader error") {
            return Vec::new();
        }
        let report: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{}", said(&output)));
        let findings = report["findings"].as_array().expect("a list of findings");
        findings.iter().map(|finding| finding["code"].as_str().expect("a code").to_owned()).collect()
    }

    pub(crate) fn findings(&self, arguments: &str) -> Vec<Value> {
        self.reported(&format!("check {arguments}"))
    }

    pub(crate) fn reported(&self, command: &str) -> Vec<Value> {
        let (options, link) =
            command.split_once(" -- ").map_or((command, String::new()), |(own, link)| (own, format!("-- {link}")));
        let output = self.abismith(&format!("{options} --format json {link}"));
        let report: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{}", said(&output)));
        let findings = report["findings"].as_array().expect("a list of findings").clone();
        let has_error = findings.iter().any(|finding| finding["severity"] == "error");
        assert_eq!(output.status.code(), Some(has_error.into()));
        findings
    }

    pub(crate) fn verdict(&self, arguments: &str) -> Vec<String> {
        self.findings(arguments).iter().map(heading).collect()
    }
}

/// Such as `error: missing-symbol`.
pub(crate) fn heading(finding: &Value) -> String {
    format!("{}: {}", finding["severity"], finding["code"]).replace('"', "")
}

pub(crate) fn said(output: &Output) -> String {
    format!("{}{}", String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr))
}
