//! Adds to a finding the change of the command that would mend it.

use super::entries::OpenedLink;
use crate::binary::BinaryKind;
use crate::diagnose::details::{Details, Mismatch};
use crate::diagnose::{Code, Finding, Topic};
use crate::file_names::link_flag;

pub(super) fn for_command(finding: Finding, opened: &OpenedLink<'_>) -> Finding {
    let advice = match finding.details.as_deref() {
        Some(Details::LibraryNotFound { .. }) => {
            Some("add it to the link, or give its folder with -Wl,-rpath-link".to_owned())
        }
        Some(Details::Counterpart { library, mismatch: Mismatch::NotSearched }) => {
            link_flag(library).map(|flag| format!("that is, add {flag} to the command, after {}", finding.file))
        }
        _ if finding.code == Code::DuplicateSymbol => {
            let is_left_open = opened.entries.iter().any(|it| !it.is_named_by_user && it.modifiers.whole_archive);
            let advice =
                "--whole-archive still holds for the compiler's own libraries: end it with -Wl,--no-whole-archive";
            is_left_open.then(|| advice.to_owned())
        }
        _ => on_main_function(&finding, opened).map(str::to_owned),
    };
    advice.into_iter().fold(finding.without(Topic::CommandLine), Finding::help)
}

/// MinGW's start-up code calls `WinMain` where it finds no `main`, and `wWinMain` where it finds no `wmain`.
fn on_main_function(finding: &Finding, opened: &OpenedLink<'_>) -> Option<&'static str> {
    let wants = |name: &str| finding.symbols.iter().any(|symbol| symbol.name == name);
    let defines = |names: [&str; 2]| {
        let own = opened.entries.iter().filter(|entry| entry.is_named_by_user).flat_map(|entry| entry.units());
        own.filter(|unit| unit.binary.kind == BinaryKind::Object)
            .any(|unit| unit.binary.exports().any(|symbol| names.contains(&unit.c_name(symbol.name).identifier)))
    };
    match (wants("WinMain"), wants("wWinMain")) {
        (true, _) if defines(["wmain", "wWinMain"]) => Some("the program starts at a wide `main`: link with -municode"),
        (_, true) if defines(["main", "WinMain"]) => Some("the program starts at a narrow `main`: leave out -municode"),
        (true, _) | (_, true) => Some("the program has no `main`: link the object that has it, or link with -shared"),
        _ => None,
    }
}
