//! No false alarms on the programs of the machine that runs the tests.

use std::io::Read;

use super::*;

/// How many programs are tried, unless `ABISMITH_TEST_ALL_PROGRAMS` is set.
const SPREAD: usize = 120;

fn is_elf(path: &Path) -> bool {
    let mut magic = [0; 4];
    fs_err::File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok() && magic == *b"\x7fELF"
}

#[test]
fn what_ldd_resolves_raises_no_error() {
    let entries = ["/usr/bin", "/usr/sbin"].iter().flat_map(|folder| fs_err::read_dir(folder).unwrap());
    let mut programs: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).filter(|path| is_elf(path)).collect();
    programs.sort();
    if std::env::var_os("ABISMITH_TEST_ALL_PROGRAMS").is_none() {
        programs = programs.iter().step_by(programs.len().div_ceil(SPREAD)).cloned().collect();
    }
    let scratch = Scratch::new();
    programs.retain(|program| {
        let ldd = scratch.run(Command::new("ldd").arg("-r").arg(program));
        ldd.status.success() && !said(&ldd).contains("not found") && !said(&ldd).contains("undefined symbol")
    });
    assert!(programs.len() > SPREAD / 4, "only {} programs resolve", programs.len());
    let alarms = in_parallel(&programs, |program| {
        let output = scratch.check(&format!("--sysroot / {}", program.display()));
        (!output.status.success()).then(|| said(&output))
    });
    assert!(alarms.is_empty(), "{}", alarms.join("\n"));
}
