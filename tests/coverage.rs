//! `tests/run` runs this last, after a run of all the other tests.

use std::collections::BTreeSet;

use abismith_abi::Code;

/// These come only from building a device library, which takes Intel's compiler.
const ONLY_WITH_ALL: [Code; 2] = [Code::DeviceExportMissing, Code::DeviceSourceClash];

#[test]
fn every_code_was_reported_in_some_test() {
    let folder = std::env::var_os("ABISMITH_TEST_SEEN_CODES").expect("only tests/run can run this test");
    let seen: BTreeSet<_> = fs_err::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    let mut unseen: Vec<_> =
        Code::ALL.iter().filter(|code| !seen.contains(std::ffi::OsStr::new(code.name()))).collect();
    if std::env::var_os("ABISMITH_TEST_ALL").is_none() {
        unseen.retain(|code| !ONLY_WITH_ALL.contains(code));
    }
    assert!(unseen.is_empty(), "no test got a finding of these codes: {unseen:?}");
}
