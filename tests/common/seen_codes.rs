//! Records the findings that abismith really reports in a run of the tests. `tests/coverage.rs` reads the record.

use std::path::Path;
use std::process::Output;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

/// Leaves an empty file for each code, in the folder that `tests/run` names.
pub(crate) fn record(output: &Output) {
    static HEADING: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?m)^(?:error|warning)\[([a-z0-9-]+)\]: ").unwrap());
    let Some(folder) = std::env::var_os("ABISMITH_TEST_SEEN_CODES") else { return };
    let mut codes = Vec::new();
    for stream in [&output.stdout, &output.stderr] {
        codes.extend(HEADING.captures_iter(&String::from_utf8_lossy(stream)).map(|found| found[1].to_owned()));
    }
    let json: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    let reports = json["builds"].as_array().into_iter().flatten().chain([&json]);
    let findings = reports.flat_map(|report| report["findings"].as_array().into_iter().flatten());
    codes.extend(findings.filter_map(|finding| Some(finding["code"].as_str()?.to_owned())));
    for code in codes {
        fs_err::write(Path::new(&folder).join(code), "").unwrap();
    }
}
