//! Takes out of a script the steps that abismith does in another way.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::{Losses, tools};
use crate::build::absent_from_binarybuilder_mode;

/// Yggdrasil's shared step that unpacks a macOS SDK, from its first line to the end of its `if`.
static SDK_STEP: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?ms)^macos_sdk_version=.*?^fi$\n?").expect("it is well formed"));

pub(super) struct PortedScript {
    pub(super) text: String,
    pub(super) tools: BTreeSet<&'static str>,
    /// Whether it no longer unpacks the macOS SDK that is among its sources.
    pub(super) has_dropped_sdk: bool,
}

pub(super) fn port(script: &str, has_go: bool, losses: &mut Losses) -> PortedScript {
    let without_sdk =
        SDK_STEP.replace(script, "# The toolchain's own macOS SDK is used, or the one given by --macos-sdk.\n");
    let (mut text, mut tools) = (String::new(), BTreeSet::new());
    for line in without_sdk.trim_start_matches('\n').trim_end().lines() {
        match packages_added_by(line) {
            Some(packages) if packages.iter().all(|name| tools::conda_packages(name).is_some()) => {
                tools.extend(packages.into_iter().filter_map(tools::conda_packages).flatten());
                // `:` does nothing, and unlike a comment it may be all that an `if` holds.
                let indent = &line[..line.len() - line.trim_start().len()];
                text += &format!("{indent}: # {}\n", line.trim_start());
                continue;
            }
            Some(packages) => {
                for name in packages.into_iter().filter(|name| tools::conda_packages(name).is_none()) {
                    losses.add(format!("it installs {name} with apk, and no conda-forge package is known for that"));
                }
            }
            None => {}
        }
        text += &format!("{line}\n");
    }
    for name in absent_from_binarybuilder_mode(&text, has_go) {
        losses.add(format!("its script uses `{name}`, which BinaryBuilder's mode does not have"));
    }
    PortedScript { text, tools, has_dropped_sdk: without_sdk.len() != script.len() }
}

/// `None` unless the line runs apk and nothing else.
fn packages_added_by(line: &str) -> Option<Vec<&str>> {
    let code = line.split(" #").next()?.trim().trim_end_matches("|| true").trim_end_matches(';');
    let mut added = Vec::new();
    for command in code.split("&&") {
        let mut words = command.split_whitespace().filter(|word| !word.starts_with('-'));
        if command.contains(['\\', '$', ';', '|', '>']) || words.next()? != "apk" {
            return None;
        }
        match words.next()? {
            "add" => added.extend(words),
            // Scripts remove a package only so that a newer one is found.
            "del" | "update" | "upgrade" => {}
            _ => return None,
        }
    }
    Some(added)
}
