//! Findings in SARIF 2.1.0, which code-scanning services read.

use abismith_abi::diagnose::{Code, Finding};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::findings::{details, level};

const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub(super) fn log(findings: &[Finding]) -> Value {
    let rule = |code: &Code| json!({"id": code, "shortDescription": {"text": code.summary()}});
    let driver = json!({
        "name": env!("CARGO_PKG_NAME"),
        "version": env!("CARGO_PKG_VERSION"),
        "rules": Code::ALL.iter().map(rule).collect::<Vec<_>>(),
    });
    let results: Vec<Value> = findings.iter().map(result).collect();
    json!({"version": "2.1.0", "runs": [{"tool": {"driver": driver}, "results": results}]})
}

fn result(finding: &Finding) -> Value {
    let uri = url::Url::from_file_path(&finding.file)
        .map_or_else(|()| utf8_percent_encode(&finding.file, ESCAPED_IN_PATHS).to_string(), String::from);
    json!({
        "ruleId": finding.code,
        "level": level(finding),
        "message": {"text": format!("{}\n{}", finding.message, details(finding).join("\n"))},
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri}}}],
        "properties": {"mend": finding.fix, "symbols": finding.symbols},
    })
}
