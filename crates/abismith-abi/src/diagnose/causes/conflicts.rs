//! `crt-mismatch`: objects of one link whose recorded settings disagree.

use std::collections::HashMap;
use std::rc::Rc;

use super::default_library;
use crate::binary::Directive;
use crate::diagnose::CrtOption;
use crate::diagnose::details::Details;
use crate::diagnose::details::RuntimeMismatch;
use crate::diagnose::unit::Unit;
use crate::diagnose::{Evidence, Finding};

pub(in crate::diagnose) fn check(loaded: &[Rc<Unit<'_>>]) -> Vec<Finding> {
    let mut first: HashMap<&str, (&str, &Unit<'_>)> = HashMap::new();
    let mut findings = Vec::new();
    for unit in loaded {
        for directive in &unit.binary.directives {
            let Directive::FailIfMismatch { key, value } = *directive else { continue };
            let (expected, by) = *first.entry(key).or_insert((value, unit));
            if value == expected {
                continue;
            }
            let (ours, theirs) = (expected.to_owned(), value.to_owned());
            let details = Details::Setting { other: unit.file.clone(), key: key.to_owned(), ours, theirs };
            let evidence = Evidence {
                wanted: expected.to_owned(),
                wanted_by: by.label(),
                name: key.to_owned(),
                offered: Some(value.to_owned()),
                offered_by: Some(unit.label()),
                difference: None,
            };
            let finding = Finding::new(&by.file, details)
                .needs_rebuild("the compiler records a setting because it changes layouts or the heap")
                .help(format!("rebuild {} with {}", unit.file, flag(key, expected)));
            findings.push(finding.with_evidence([evidence]));
        }
    }
    if findings.is_empty() { check_default_libraries(loaded).into_iter().collect() } else { findings }
}

fn flag(key: &str, value: &str) -> String {
    match (key, value) {
        ("RuntimeLibrary", _) => format!("/{}", value.split('_').next().unwrap_or(value)),
        ("_MSC_VER", _) => "the same toolset".to_owned(),
        _ if key.starts_with('_') => format!("/D{key}={value}"),
        _ => format!("the options that give {key}={value}"),
    }
}

/// C objects record their runtime only as a default library, and the linker only warns if two of those conflict.
fn check_default_libraries(loaded: &[Rc<Unit<'_>>]) -> Option<Finding> {
    let flag_of = |directive: &Directive<'_>| match directive {
        Directive::DefaultLibrary(name) => CrtOption::of_default_library(&default_library::stem(name)),
        _ => None,
    };
    let mut flags =
        loaded.iter().filter_map(|unit| Some((unit.binary.directives.iter().find_map(flag_of)?, &unit.file)));
    let (ours, user) = flags.next()?;
    let (theirs, file) = flags.find(|(flag, _)| *flag != ours)?;
    let finding = super::runtime_finding(user, RuntimeMismatch::CrtOption { ours, theirs, other: file.clone() });
    Some(finding.needs_rebuild("each runtime has its own heap").help(format!("rebuild {file} with {ours}")).warning())
}
