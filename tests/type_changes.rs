//! A test for each change in `tests/type-changes/changes.toml`, on each kind of debug information.
//!
//! On ELF, the old caller is run on the new library, and libabigail gives a second opinion.

#[allow(dead_code, reason = "other test programs use the rest")]
#[path = "common/scratch.rs"]
mod scratch;
#[path = "common/seen_codes.rs"]
mod seen_codes;

use std::collections::BTreeMap;
use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Trial};
use serde::Deserialize;
use serde_json::Value;

use scratch::{Scratch, heading, said};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/type-changes");
const PRELUDE: &str = "#define COMMA ,
#if IS_NEW
#define PICK(old, new) new
#else
#define PICK(old, new) old
#endif
#if !defined _WIN32
#define API
#elif defined IS_LIBRARY
#define API __declspec(dllexport)
#else
#define API __declspec(dllimport)
#endif";

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct Change {
    header: String,
    library: String,
    caller: String,
    #[serde(default)]
    callers: String,
    breaks: Option<String>,
    cause: Option<String>,
    #[serde(default)]
    cxx: bool,
    #[serde(default)]
    only_declarations: bool,
    not_declared_by: Option<String>,
    not_in_pdb: Option<String>,
    check_passes: Option<String>,
    abidiff: Option<String>,
}

impl Change {
    fn build(&self, toolchain: &str) -> Scratch {
        let (scratch, (language, extension)) = (Scratch::new(), if self.cxx { ("c++", "cpp") } else { ("c", "c") });
        let Self { header, library, callers, caller, .. } = self;
        scratch.write("api.h", format!("{PRELUDE}\n{header}\n"));
        scratch.write(&format!("library.{extension}"), format!("#define IS_LIBRARY\n#include \"api.h\"\n{library}\n"));
        let main = format!(
            "#include \"api.h\"\n{callers}\nstatic int works(void) {{ {caller} }}\nint main(void) {{ return !works(); }}\n"
        );
        scratch.write(&format!("caller.{extension}"), main);
        scratch.shell(&format!("'{FOLDER}/build' {toolchain} {language}"));
        scratch
    }

    fn run(&self, toolchain: &str) {
        let (scratch, is_elf) = (self.build(toolchain), matches!(toolchain, "gcc" | "clang"));
        let (caller, library) = if is_elf { ("caller", "library.so") } else { ("caller.exe", "library.dll") };
        if is_elf {
            let works_with =
                |folder| scratch.run(Command::new("./caller").env("LD_LIBRARY_PATH", folder)).status.success();
            assert_eq!((works_with("old"), works_with("new")), (true, self.breaks.is_none()), "the real runs");
        }
        if toolchain == "gcc" {
            let opinion =
                scratch.run(Command::new("abidiff").args(["--no-added-syms", "old/library.so", "new/library.so"]));
            let sees_a_break = self.breaks.is_some() != self.abidiff.is_some();
            assert_eq!(!opinion.status.success(), sees_a_break, "abidiff: {}", said(&opinion));
        }

        let broken = self.breaks.as_ref().filter(|_| toolchain != "pdb" || self.not_in_pdb.is_none());
        let output = scratch.abismith(&format!("diff old/{library} new/{library} --format json"));
        let diff: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{}", said(&output)));
        assert_eq!(
            (&diff["evidence"], output.status.code()),
            (&"types".into(), Some(broken.is_some().into())),
            "{diff:#}"
        );
        let breaks: Vec<_> =
            diff["changes"].as_array().unwrap().iter().filter(|change| change["breaking"] == true).collect();
        assert!(
            broken.is_none_or(|name| breaks.iter().any(|it| it["name"].as_str().unwrap().contains(name))),
            "{diff:#}"
        );
        assert!(breaks.len() <= 1, "{diff:#}");

        assert_eq!(scratch.findings(&format!("{caller} --against old/{library}")), [Value::Null; 0]);
        let is_undeclared =
            toolchain == "pdb" && self.only_declarations || self.not_declared_by.as_deref() == Some(toolchain);
        let is_seen = broken.is_some() && self.check_passes.is_none() && !is_undeclared;
        self.assert_checked(&scratch, &format!("{caller} --against new/{library}"), is_seen);

        // MinGW's DWARF is held against a PDB.
        if toolchain == "mingw" && !self.cxx {
            let other = self.build("pdb");
            let against = |folder| format!("caller.exe --against {}/{folder}/library.dll", other.0.path().display());
            assert_eq!(scratch.findings(&against("old")), [Value::Null; 0]);
            self.assert_checked(&scratch, &against("new"), is_seen && self.not_in_pdb.is_none());
        }
    }

    fn assert_checked(&self, scratch: &Scratch, arguments: &str, is_seen: bool) {
        let findings = scratch.findings(arguments);
        let shown = said(&scratch.check(arguments));
        assert_eq!(
            Vec::from_iter(findings.iter().map(heading)),
            Vec::from_iter(is_seen.then_some("error: layout-mismatch")),
            "{shown}"
        );
        if is_seen {
            assert!(
                findings[0]["message"].as_str().unwrap().contains(&format!(" of {}", self.breaks.as_ref().unwrap())),
                "{shown}"
            );
            let cause = shown.split_once("the likely cause is").map_or("", |(_, rest)| rest);
            assert!(self.cause.as_ref().is_none_or(|expected| cause.contains(expected)), "{shown}");
        }
    }
}

fn main() -> ExitCode {
    let text = fs_err::read_to_string(format!("{FOLDER}/changes.toml")).unwrap();
    let changes: BTreeMap<String, Change> = toml::from_str(&text).unwrap();
    let trials = changes.iter().flat_map(|(name, change)| {
        ["gcc", "clang", "mingw", "pdb"].map(|toolchain| {
            let change = change.clone();
            Trial::test(format!("{name}::{toolchain}"), move || {
                change.run(toolchain);
                Ok(())
            })
        })
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}
