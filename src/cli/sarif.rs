//! Findings in SARIF 2.1.0, which code-scanning services read.

use abismith_abi::diagnose::{Code, Finding};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::explain;
use super::findings::{details, level};

const SCHEMA: &str = "https://json.schemastore.org/sarif-2.1.0.json";
const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub(super) fn log(findings: &[Finding]) -> Value {
    let driver = json!({
        "name": env!("CARGO_PKG_NAME"),
        "version": env!("CARGO_PKG_VERSION"),
        "rules": Code::ALL.iter().map(rule).collect::<Vec<_>>(),
    });
    let results: Vec<Value> = findings.iter().map(result).collect();
    json!({"$schema": SCHEMA, "version": "2.1.0", "runs": [{"tool": {"driver": driver}, "results": results}]})
}

/// GitHub's code scanning asks for all three texts.
fn rule(code: &Code) -> Value {
    let page = explain::page(*code).unwrap_or(code.summary());
    let first_paragraph = page.split("\n\n").next().unwrap_or(page).replace('\n', " ");
    json!({
        "id": code,
        "shortDescription": {"text": code.summary()},
        "fullDescription": {"text": first_paragraph},
        "help": {"text": page, "markdown": page},
    })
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
