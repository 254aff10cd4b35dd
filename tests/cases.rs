//! A test for each folder of `tests/abi-cases`, and one for its fixed twin. A real linker or loader is the oracle.

#[allow(dead_code, reason = "other test programs use the rest")]
#[path = "common/scratch.rs"]
mod scratch;
#[path = "common/seen_codes.rs"]
mod seen_codes;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Mutex;

use libtest_mimic::{Arguments, Trial};
use serde_json::Value;

use scratch::{Scratch, cases_folder, heading, said};

/// The shell's status for a tool that is not installed.
const NOT_FOUND: i32 = 127;

#[derive(Clone)]
struct Case {
    folder: PathBuf,
    script: String,
    /// Whether this is the twin in which the cause is removed.
    is_fixed: bool,
}

impl Case {
    fn all() -> Vec<Self> {
        let folders = fs_err::read_dir(cases_folder()).expect("the cases").map(|entry| entry.expect("a case").path());
        let read = |folder: PathBuf| Self {
            script: fs_err::read_to_string(folder.join("case.sh")).expect("a script"),
            folder,
            is_fixed: false,
        };
        folders.filter(|folder| folder.is_dir()).map(read).collect()
    }

    fn field(&self, name: &str) -> Option<&str> {
        self.script.lines().find_map(|line| line.strip_prefix("# ")?.strip_prefix(name)?.strip_prefix(": "))
    }

    /// The code of the cause for which the oracle fails.
    fn failure(&self) -> Option<&str> {
        self.field("error").or(self.field("hazard"))
    }

    fn run(&self) -> Result<(), String> {
        let is_fixed = self.is_fixed;
        let (scratch, twin) = (Scratch::new(), if is_fixed { "fixed" } else { "" });
        let built = scratch.step(&self.folder, &["build", twin]);
        if !built.status.success() {
            return Err(format!("does not build: {}", said(&built)));
        }
        let findings = scratch.findings(self.field("check").ok_or("has nothing to check")?);
        let levels = [("error", "error"), ("warning", "warning"), ("hazard", "warning")];
        let expected = levels.iter().filter_map(|(field, level)| Some(format!("{level}: {}", self.field(field)?)));
        let expected: Vec<String> = expected.filter(|_| !is_fixed).collect();
        let found: Vec<String> = findings.iter().map(heading).collect();
        let shown = Value::from(findings).to_string();
        if found != expected {
            return Err(format!("expected {expected:?}, found {shown}"));
        }
        if let Some(text) = self.field("names").filter(|text| !is_fixed && !shown.contains(text)) {
            return Err(format!("does not name {text}: {shown}"));
        }

        // Two starts at once would both set up the shared wine prefix.
        static WINE: Mutex<()> = Mutex::new(());
        let _turn = self.script.contains("wine ").then(|| WINE.lock());
        let oracle = scratch.step(&self.folder, &["oracle", twin]);
        let lacks_tool = oracle.status.code() == Some(NOT_FOUND) && said(&oracle).trim_end().ends_with(": not found");
        if lacks_tool || oracle.status.success() != (is_fixed || self.failure().is_none()) {
            return Err(format!("the oracle disagrees ({}): {}", oracle.status, said(&oracle)));
        }
        if oracle.status.success() { Ok(()) } else { self.explain(&scratch, &said(&oracle)) }
    }

    /// The oracle's own words must lead to the same cause, unless the case's `log` says that they show less.
    fn explain(&self, scratch: &Scratch, log: &str) -> Result<(), String> {
        let options = self.field("explain").or(self.field("check"));
        let against = options.into_iter().flat_map(|line| line.split(' ')).skip_while(|word| *word != "--against");
        let against: Vec<&str> = against.take_while(|word| *word == "--against" || !word.starts_with('-')).collect();
        let mut found = scratch.explained(log, &against.join(" "));
        found.dedup();
        let expected = self.field("log").or(self.failure()).filter(|code| *code != "nothing");
        if found == Vec::from_iter(expected) { Ok(()) } else { Err(format!("explain gives {found:?} for: {log}")) }
    }
}

fn main() -> ExitCode {
    let mut cases = Case::all();
    assert!(cases.len() > 100);
    let failing = cases.iter().filter(|case| case.failure().is_some());
    cases.extend(failing.map(|case| Case { is_fixed: true, ..case.clone() }).collect::<Vec<_>>());
    let mut trials = Vec::from_iter(cases.into_iter().map(|case| {
        let folder = case.folder.file_name().expect("a name").display();
        let name = format!("{folder}{}", if case.is_fixed { "::fixed" } else { "" });
        Trial::test(name, move || Ok(case.run()?))
    }));
    trials.sort_by(|one, other| one.name().cmp(other.name()));
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
