//! Tests of code that `abismith check` does not reach. `tests/check` covers the rest through the binary.

use std::process::Command;

use super::*;

/// Builds `one.so` from C++ sources, each with its own string ABI.
fn library(sources: &[(u8, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let mut script = String::new();
    for (index, (abi, source)) in sources.iter().enumerate() {
        fs_err::write(folder.path().join(format!("{index}.cpp")), format!("#include <string>\n{source}")).unwrap();
        script += &format!("g++ -fPIC -D_GLIBCXX_USE_CXX11_ABI={abi} -c {index}.cpp\n");
    }
    script += "g++ -shared *.o -o one.so";
    assert!(Command::new("sh").args(["-ec", &script]).current_dir(&folder).status().unwrap().success());
    folder
}

#[test]
fn a_string_boundary_depends_only_on_exports() {
    let (takes, returns) = ("void take(const std::string &) {}", "std::string name() { return {}; }");
    let inside = "int length(const char *text) { return (std::string(text) + text).size(); }";
    for (sources, expected) in [
        (&[(0, takes)][..], StringBoundary::Old),
        (&[(1, returns)], StringBoundary::New),
        (&[(0, takes), (1, takes)], StringBoundary::Both),
        (&[(1, inside)], StringBoundary::Neutral),
    ] {
        let (folder, store) = (library(sources), FileStore::default());
        let contents = store.read(&folder.path().join("one.so")).unwrap();
        assert_eq!(string_boundary(contents.binaries().into_iter().map(|(_, binary)| binary)), expected);
    }
}
