//! Every folder of `tests/abi-cases`, and its repaired twin, against a real linker or loader.

use std::sync::Mutex;

use super::*;

/// The shell's status for a tool that is not installed.
const NOT_FOUND: i32 = 127;

struct Case {
    folder: PathBuf,
    script: String,
}

impl Case {
    fn all() -> Vec<Self> {
        let folders = fs_err::read_dir(cases_folder()).expect("the cases").map(|entry| entry.expect("a case").path());
        let read = |folder: PathBuf| Self {
            script: fs_err::read_to_string(folder.join("case.sh")).expect("a script"),
            folder,
        };
        folders.filter(|folder| folder.is_dir()).map(read).collect()
    }

    fn field(&self, name: &str) -> Option<&str> {
        self.script.lines().find_map(|line| line.strip_prefix("# ")?.strip_prefix(name)?.strip_prefix(": "))
    }

    fn run(&self, is_fixed: bool) -> Result<(), String> {
        let (scratch, twin) = (Scratch::new(), if is_fixed { "fixed" } else { "" });
        let built = scratch.step(&self.folder, &["build", twin]);
        if !built.status.success() {
            return Err(format!("does not build: {}", said(&built)));
        }
        let findings = scratch.findings(self.field("check").ok_or("has nothing to check")?);
        let expected = ["error", "warning"].iter().filter_map(|level| Some(format!("{level}: {}", self.field(level)?)));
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
        if lacks_tool || oracle.status.success() != (is_fixed || self.field("error").is_none()) {
            return Err(format!("the oracle disagrees ({}): {}", oracle.status, said(&oracle)));
        }
        if oracle.status.success() { Ok(()) } else { self.explain(&scratch, &said(&oracle)) }
    }

    /// The oracle's own words must lead to the same cause, unless the case's `log` says that they show less.
    fn explain(&self, scratch: &Scratch, log: &str) -> Result<(), String> {
        let against =
            self.field("check").into_iter().flat_map(|line| line.split(' ')).skip_while(|word| *word != "--against");
        let against: Vec<&str> = against.take_while(|word| *word == "--against" || !word.starts_with('-')).collect();
        let mut found = scratch.explained(log, &against.join(" "));
        found.dedup();
        let expected = self.field("log").or(self.field("error")).filter(|code| *code != "nothing");
        if found == Vec::from_iter(expected) { Ok(()) } else { Err(format!("explain gives {found:?} for: {log}")) }
    }
}

#[test]
fn check_agrees_with_real_linkers_and_loaders() {
    let cases = Case::all();
    let twins = cases.iter().filter(|case| case.field("error").is_some());
    let runs: Vec<_> = cases.iter().map(|case| (case, false)).chain(twins.map(|case| (case, true))).collect();
    let failures = in_parallel(&runs, |&(case, is_fixed)| {
        let why = case.run(is_fixed).err()?;
        Some(format!("{}{}: {why}", case.folder.file_name()?.display(), if is_fixed { " (fixed)" } else { "" }))
    });
    assert!(failures.is_empty(), "{} of {} failed:\n{}", failures.len(), runs.len(), failures.join("\n"));
}

#[test]
fn every_code_has_a_case_or_a_planted_fault() {
    let output = Scratch::of_case("ok-comdat").check("main.obj --format sarif");
    let log: Value = serde_json::from_slice(&output.stdout).unwrap();
    let of_hosts = concat!(include_str!("audit.rs"), include_str!("../build/guards.rs"));
    let of_devices = concat!(include_str!("builtins.rs"), include_str!("devices.rs"), include_str!("../build/sycl.rs"));
    let (cases, planted) = (Case::all(), [of_hosts, of_devices].concat());
    for rule in log["runs"][0]["tool"]["driver"]["rules"].as_array().unwrap() {
        let code = rule["id"].as_str().unwrap();
        let is_planted =
            ["error: ", "warning: ", "warning "].iter().any(|it| planted.contains(&format!("\"{it}{code}")));
        assert!(is_planted || cases.iter().any(|case| case.field("error") == Some(code)), "{code}");
    }
}
