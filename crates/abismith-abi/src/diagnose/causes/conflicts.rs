//! `crt-mismatch`: objects of one link whose recorded settings disagree.

use std::collections::HashMap;
use std::rc::Rc;

use super::default_library;
use crate::binary::Directive;
use crate::diagnose::unit::Unit;
use crate::diagnose::{Code, Evidence, Finding};

pub(in crate::diagnose) fn among(loaded: &[Rc<Unit<'_>>]) -> Vec<Finding> {
    let mut first: HashMap<&str, (&str, &Unit<'_>)> = HashMap::new();
    let mut findings = Vec::new();
    for unit in loaded {
        for directive in &unit.binary.directives {
            let Directive::FailIfMismatch { key, value } = *directive else { continue };
            let (expected, by) = *first.entry(key).or_insert((value, unit));
            if value == expected {
                continue;
            }
            let message = format!("{} has {key}={expected}, but {} has {key}={value}", by.file, unit.file);
            let evidence = Evidence {
                wanted: expected.to_owned(),
                wanted_by: by.label(),
                name: key.to_owned(),
                offered: Some(value.to_owned()),
                offered_by: Some(unit.label()),
                difference: None,
            };
            let finding = Finding::error(Code::CrtMismatch, &by.file, message)
                .caused_by(format!("settings of {}", unit.file))
                .needs_rebuild("the compiler records a setting because it changes layouts or the heap")
                .help(format!("rebuild {} with {}", unit.file, flag(key, expected)));
            findings.push(finding.showing([evidence]));
        }
    }
    if findings.is_empty() { two_runtimes(loaded).into_iter().collect() } else { findings }
}

fn flag(key: &str, value: &str) -> String {
    match (key, value) {
        ("RuntimeLibrary", _) => format!("/{}", value.split('_').next().unwrap_or(value)),
        ("_MSC_VER", _) => "the same toolset".to_owned(),
        _ if key.starts_with('_') => format!("/D{key}={value}"),
        _ => format!("the options that give {key}={value}"),
    }
}

/// C objects record their runtime only as a default library, of which the linker merely warns.
fn two_runtimes(loaded: &[Rc<Unit<'_>>]) -> Option<Finding> {
    let flag_of = |directive: &Directive<'_>| match directive {
        Directive::DefaultLibrary(name) => {
            [("msvcrt", "/MD"), ("msvcrtd", "/MDd"), ("libcmt", "/MT"), ("libcmtd", "/MTd")]
                .into_iter()
                .find_map(|(library, flag)| (default_library::stem(name) == library).then_some(flag))
        }
        _ => None,
    };
    let mut flags =
        loaded.iter().filter_map(|unit| Some((unit.binary.directives.iter().find_map(flag_of)?, &unit.file)));
    let (ours, user) = flags.next()?;
    let (theirs, file) = flags.find(|(flag, _)| *flag != ours)?;
    let finding =
        Finding::error(Code::CrtMismatch, user, format!("{user} was compiled with {ours}, but {file} with {theirs}"));
    Some(
        finding
            .needs_rebuild("each runtime has its own heap")
            .help(format!("rebuild {file} with {ours}"))
            .warning_if(true),
    )
}
