//! What a check left out, so that its output claims no more than it examined.

use std::collections::BTreeSet;

use super::Finding;

/// The result of a check.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Diagnosis {
    /// One finding for each cause, the most serious first.
    pub findings: Vec<Finding>,
    /// What could hide a problem from this check. Each is a phrase for people, and may be reworded in any release.
    pub not_examined: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unexamined {
    /// A library that was taken to be present, and to have whatever is wanted of it.
    Library(String),
    /// A file that is part of the link or the package, and that was not read.
    File(String),
    DefaultLibraries,
    SystemLibraries,
    /// A plug-in takes some symbols from the program that loads it.
    Host,
    LinkOrder,
    /// A shared library may leave symbols undefined.
    LeftToLoader,
    LoadingTheOutput,
    RunTimeLoads,
    HostCode,
    Types,
}

const MAX_NAMES_SHOWN: usize = 8;

pub fn describe_unexamined(all: &BTreeSet<Unexamined>) -> Vec<String> {
    let (mut libraries, mut files, mut phrases) = (Vec::new(), Vec::new(), Vec::new());
    for item in all {
        match item {
            Unexamined::Library(name) => libraries.push(name.as_str()),
            Unexamined::File(name) => files.push(name.as_str()),
            Unexamined::DefaultLibraries => phrases.push("the compiler's default libraries, which were assumed"),
            Unexamined::SystemLibraries => phrases.push("the system's own libraries, which were assumed to be present"),
            Unexamined::Host => phrases.push("the symbols that a plug-in takes from the program that loads it"),
            Unexamined::LinkOrder => {
                phrases.push("the order of libraries, and relocations: give the link command after `--`")
            }
            Unexamined::LeftToLoader => {
                phrases.push("the symbols that this shared library leaves for the loader to find")
            }
            Unexamined::LoadingTheOutput => phrases.push("whether the output will load: check that file too"),
            Unexamined::RunTimeLoads => phrases.push("libraries that are opened while the program runs"),
            Unexamined::HostCode => phrases.push("the host's symbols: give its libraries with --against"),
            Unexamined::Types => phrases.push("whether the two sides agree on the layout of types"),
        }
    }
    let listed = |names: &[&str], what: &str| {
        let shown = names[..names.len().min(MAX_NAMES_SHOWN)].join(", ");
        match names.len().saturating_sub(MAX_NAMES_SHOWN) {
            _ if names.is_empty() => None,
            0 => Some(format!("{what}: {shown}")),
            rest => Some(format!("{what}: {shown} and {rest} more")),
        }
    };
    let named =
        [listed(&libraries, "libraries that were assumed to be present"), listed(&files, "files that were not read")];
    named.into_iter().flatten().chain(phrases.into_iter().map(str::to_owned)).collect()
}
