//! Finds the unported standard types that no symbol's name shows: those inside the classes that cross a DLL's boundary.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::LazyLock;

use abismith_abi::binary::FormatError;
use abismith_abi::diagnose::{Code, Evidence, Finding};
use abismith_abi::symbol::{CxxName, Mangling, Type};
use abismith_abi::types::{DebugSearch, standard_types_held};
use regex::Regex;

use super::package::AuditedFile;
use super::{Rules, std_types};

/// These are warnings, as the code on the other side may have been built with this toolchain too.
pub(super) fn check<'a>(file: &AuditedFile<'a>, rules: &Rules, search: &DebugSearch<'a>) -> Vec<Finding> {
    let (Some(binary), path) = (std_types::with_stand_in_types(file, rules), &file.path) else { return Vec::new() };
    let damaged = |reason: &str| {
        let message = format!("the debug information of {path} was not inspected: {reason}");
        vec![Finding::build_error(Code::NotInspected, path, message).warning()]
    };
    let info = match search.open(path.as_ref(), binary) {
        Ok(Some(info)) => info,
        Ok(None) => return Vec::new(),
        Err(FormatError(reason)) => return damaged(&reason),
    };
    let (mut by_class, mut by_type) = (HashMap::new(), BTreeMap::<_, Vec<_>>::new());
    for symbol in std_types::crossing(binary) {
        for class in classes_in(symbol.name) {
            for held in by_class.entry(class).or_insert_with_key(|class| standard_types_held(&info, class)) {
                let mut site = Evidence::for_import(path, symbol);
                (site.offered, site.offered_by) = (Some(held.name.clone()), Some(held.holder.clone()));
                if let Some(name) = unported_in(&held.name) {
                    by_type.entry(name).or_default().push(site);
                }
            }
        }
    }
    let finding = |(name, evidence): (String, Vec<Evidence>)| {
        let holder = evidence[0].offered_by.clone().unwrap_or_default();
        Finding::build_error(
            Code::UntestedStdType,
            path,
            format!("{path} passes std::{name} across its boundary, in {holder}"),
        )
        .with_evidence(evidence)
        .note("it has libc++'s layout here, and no linker can see that; docs/msvc.md lists the types with Microsoft's")
        .help("keep it out of the class, or build with --msvc-sdk")
        .warning()
    };
    info.damage().map_or_else(|| by_type.into_iter().map(finding).collect(), damaged)
}

/// The class that a symbol belongs to, and those in its type.
fn classes_in(symbol: &str) -> BTreeSet<String> {
    let Some(name) = CxxName::parse(symbol).filter(|name| name.mangling == Mangling::Microsoft) else {
        return BTreeSet::new();
    };
    let mut classes =
        BTreeSet::from_iter(name.path.scope.iter().filter(|_| name.member.is_some()).map(|class| format!("{class:#}")));
    name.visit_types(&mut |inner| {
        if let Type::Named(_, path) = inner {
            classes.insert(format!("{path:#}"));
        }
    });
    classes.retain(|class| !class.starts_with("std::"));
    classes
}

/// The unported type in a type's name, without `std::`.
pub(super) fn unported_in(name: &str) -> Option<String> {
    static UNPORTED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?-u)\bstd::(?:__1::(\w+)|vector<bool,)").expect("it is well formed"));
    // The first is the one that the source names. The rest may be its default arguments.
    UNPORTED.captures(name).map(|found| found.get(1).map_or("vector<bool>", |it| it.as_str()).to_owned())
}
