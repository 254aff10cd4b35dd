//! Exports that were removed, added or changed.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap, HashSet};

use super::pairing::ReleaseFile;
use super::{AbiChange, AbiChangeKind};
use crate::binary::{Binary, BinaryKind, Binding, Symbol, SymbolKind, Visibility};
use crate::diagnose::is_interface;
use crate::symbol::{CxxName, Difference, SimilarNames, best_match, entity_key, readable, strip_import};

/// Some linkers export these from every library, and others from none.
const LINKER_SYMBOLS: [&str; 8] =
    ["_init", "_fini", "_end", "_edata", "__bss_start", "__bss_start__", "__bss_end__", "__end__"];

/// Each name with all its versions.
type ExportsByName<'f, 'a> = BTreeMap<&'a str, Vec<&'f Symbol<'a>>>;

pub(super) fn compare(old: &ReleaseFile<'_>, new: &ReleaseFile<'_>) -> Vec<AbiChange> {
    let (before, after) = (exports(old), exports(new));
    let mut added: HashMap<_, Vec<&str>> = HashMap::new();
    for name in after.keys().filter(|name| !before.contains_key(*name)) {
        added.entry(entity_key(name)).or_default().push(name);
    }

    // A class's vtable and type information are weak symbols. But if the class has a member that is not inline, only
    // its library defines them.
    let non_inline_classes = LazyCell::new(|| {
        let strong = before.iter().filter(|(_, versions)| versions[0].binding == Binding::Strong);
        strong
            .filter_map(|(name, _)| Some(CxxName::parse(name)?.path.scope.as_ref()?.to_string()))
            .collect::<HashSet<_>>()
    });
    let (mut changes, mut successors, mut similar_names) = (Vec::new(), HashSet::new(), HashMap::new());
    for (name, versions) in &before {
        if let Some(now) = after.get(name) {
            changes.extend(versions.iter().filter_map(|symbol| altered(new, symbol, now)));
            let is_new = |symbol: &&&Symbol<'_>| versions.iter().all(|old| version_of(old) != version_of(symbol));
            let is_kept = versions.iter().all(|old| now.iter().any(|symbol| version_of(old) == version_of(symbol)));
            changes.extend(now.iter().filter(is_new).filter(|_| is_kept).map(|symbol| addition(new, symbol)));
            continue;
        }
        let removal = AbiChange::new(new, AbiChangeKind::ExportRemoved, readable(name))
            .with_old_and_new(versions[0].versioned_name(), None);
        let parsed = CxxName::parse(name);
        let is_copied = |name: &CxxName| {
            name.described_class().is_none_or(|class| !non_inline_classes.contains(&class.to_string()))
        };
        if versions[0].binding != Binding::Strong && parsed.as_ref().is_some_and(is_copied) {
            let detail = Some("it is inline or a template, so callers usually have their own copy".to_owned());
            changes.push(AbiChange { breaking: false, detail, ..removal });
            continue;
        }
        let candidates = entity_key(name).and_then(|key| {
            let names = added.get(&Some(key))?;
            Some(
                &*similar_names
                    .entry(key)
                    .or_insert_with(|| SimilarNames::new(names.iter().map(|name| (*name, *name)))),
            )
        });
        changes.push(
            match parsed.as_ref().zip(candidates).and_then(|(name, candidates)| successor(name, candidates)) {
                Some(other) => {
                    successors.insert(other);
                    let detail = Some(format!("it is now {}", crate::symbol::demangle(other)));
                    AbiChange { kind: AbiChangeKind::ExportChanged, new: Some(other.to_owned()), detail, ..removal }
                }
                None => removal,
            },
        );
    }
    let added = added.into_values().flatten().filter(|name| !successors.contains(name));
    changes.extend(added.map(|name| addition(new, after[name][0])));
    changes
}

/// The exports that other programs may rely on.
pub(super) fn interface<'f, 'a>(binary: &'f Binary<'a>) -> impl Iterator<Item = &'f Symbol<'a>> {
    // A program's exports are for its own plug-ins, and change with every link.
    let public =
        binary.exports().filter(|it| it.visibility == Visibility::Public && binary.kind != BinaryKind::Program);
    public.filter(|symbol| {
        let (name, _) = strip_import(symbol.name);
        let is_leaked = || CxxName::parse(name).is_some_and(|parsed| !is_interface(symbol, &parsed));
        !(LINKER_SYMBOLS.contains(&name)
            || binary.versions.contains(&name)
            || symbol.binding != Binding::Strong && is_leaked())
    })
}

fn exports<'f, 'a>(file: &'f ReleaseFile<'a>) -> ExportsByName<'f, 'a> {
    let mut all = ExportsByName::new();
    for symbol in file.binaries.iter().flat_map(interface) {
        let versions = all.entry(strip_import(symbol.name).0).or_default();
        if versions.iter().all(|known| version_of(known) != version_of(symbol)) {
            versions.push(symbol);
        }
    }
    all
}

pub(super) fn version_of<'a>(symbol: &Symbol<'a>) -> Option<&'a str> {
    symbol.version.map(|version| version.name)
}

fn addition(file: &ReleaseFile<'_>, symbol: &Symbol<'_>) -> AbiChange {
    AbiChange::new(file, AbiChangeKind::ExportAdded, readable(strip_import(symbol.name).0))
        .with_old_and_new(None, symbol.versioned_name())
}

/// The new export that is the same function or variable, with different types or in a different versioned namespace.
fn successor<'a>(removed: &CxxName, candidates: &SimilarNames<&'a str>) -> Option<&'a str> {
    let (name, difference) =
        best_match(removed, candidates.candidates_for(removed).into_iter().map(|(name, parsed)| (*name, parsed)))?;
    (!matches!(difference, Difference::Variant | Difference::Unrelated)).then_some(name)
}

/// Reports an export that kept its name, but has a different version, kind or size.
fn altered(file: &ReleaseFile<'_>, old: &Symbol<'_>, now: &[&Symbol<'_>]) -> Option<AbiChange> {
    // A reference with no version binds to any version.
    let same = now.iter().find(|symbol| old.version.is_none() || version_of(symbol) == version_of(old));
    let word = |kind| match kind {
        SymbolKind::Code => Some("a function"),
        SymbolKind::Data => Some("a variable"),
        SymbolKind::ThreadLocal => Some("a thread-local variable"),
        SymbolKind::Unknown => None,
    };
    let detail = match same {
        None => format!("it no longer has the version {}", version_of(old)?),
        Some(new) => match (word(old.kind).zip(word(new.kind)), old.size.zip(new.size)) {
            (Some((was, is)), _) if was != is => format!("it was {was}, and is {is}"),
            (_, Some((was, is))) if was != is => format!("it had {was} bytes, and has {is}"),
            _ => return None,
        },
    };
    let change = AbiChange::new(file, AbiChangeKind::ExportChanged, readable(strip_import(old.name).0));
    Some(AbiChange {
        detail: Some(detail),
        ..change.with_old_and_new(old.versioned_name(), same.unwrap_or(&now[0]).versioned_name())
    })
}
