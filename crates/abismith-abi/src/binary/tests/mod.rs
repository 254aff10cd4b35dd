//! Tests the readers on the output of real compilers, with LLVM's tools as the oracle.

mod apple;
mod damaged;
mod elf;
mod objects;
mod windows;

use std::collections::BTreeSet;
use std::process::Command;

use super::*;

/// Every kind of symbol that an object can have.
const SOURCE: &str = r#"
extern int wanted_data;
int wanted(void);
__attribute__((weak)) int optional(void);
int tentative;
int variable = 1;
__attribute__((used)) static int private_variable = 2;
__attribute__((weak)) int replaceable(void) { return 0; }
int function_with_a_long_name(void) { return wanted() + wanted_data + (optional ? optional() : 0); }
"#;

/// A folder in which tools have been run.
struct Fixture {
    folder: tempfile::TempDir,
    store: FileStore,
}

impl Fixture {
    fn new(script: &str) -> Self {
        let fixture = Self { folder: tempfile::tempdir().unwrap(), store: FileStore::default() };
        fs_err::write(fixture.folder.path().join("all.c"), SOURCE).unwrap();
        fixture.run(script);
        fixture
    }

    fn run(&self, script: &str) -> String {
        let output = Command::new("sh").args(["-ec", script]).current_dir(&self.folder).output().unwrap();
        assert!(output.status.success(), "{script}\n{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    fn lines(&self, script: &str) -> BTreeSet<String> {
        let lines: BTreeSet<String> = self.run(script).lines().map(str::to_owned).collect();
        assert!(!lines.is_empty(), "{script} printed nothing");
        lines
    }

    fn read(&self, name: &str) -> Contents<'_> {
        self.store.read(&self.folder.path().join(name)).unwrap()
    }

    fn binary(&self, name: &str) -> Binary<'_> {
        self.read(name).binaries()[0].1.clone()
    }
}

fn names<'a>(symbols: impl Iterator<Item = &'a Symbol<'a>>) -> BTreeSet<String> {
    symbols.map(|symbol| symbol.name.to_owned()).collect()
}

fn find<'a>(binary: &Binary<'a>, name: &str) -> Symbol<'a> {
    *binary.symbols.iter().find(|symbol| symbol.name == name).unwrap_or_else(|| panic!("no {name} in {binary:#?}"))
}
