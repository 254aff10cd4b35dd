//! Changes to the signatures of exports, and to the types that they reach.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::exports::{interface, version_of};
use super::pairing::{Release, ReleaseFile};
use super::{AbiChange, AbiChangeKind, DiffEvidence};
use crate::binary::{Binary, BinaryKind, FormatError, Symbol};
use crate::diagnose::{Unexamined, describe_unexamined};
use crate::symbol::readable;
use crate::types::{ComparisonPurpose, DebugInfo, DescribedBy, Effect, LayoutCause, LayoutComparison, TypeMismatch};

/// An export of the old release, and the same one of the new.
type ExportPair<'f, 'a> = (&'f Symbol<'a>, &'f Symbol<'a>);

pub(super) struct TypeDiffer<'r, 'a> {
    old: &'r Release<'a>,
    new: &'r Release<'a>,
    headers: Option<&'r HashSet<String>>,
    /// For each library, whether the types of most of its exports were compared.
    are_compared: Vec<bool>,
    unexamined: BTreeSet<Unexamined>,
}

impl<'r, 'a> TypeDiffer<'r, 'a> {
    pub(super) fn new(old: &'r Release<'a>, new: &'r Release<'a>, headers: Option<&'r HashSet<String>>) -> Self {
        Self { old, new, headers, are_compared: Vec::new(), unexamined: BTreeSet::new() }
    }

    pub(super) fn coverage(self) -> (DiffEvidence, Vec<String>) {
        let has_types = !self.are_compared.is_empty() && !self.are_compared.contains(&false);
        (if has_types { DiffEvidence::Types } else { DiffEvidence::Symbols }, describe_unexamined(&self.unexamined))
    }

    /// Adds to the changes that the symbols of these two files show.
    pub(super) fn compare(&mut self, old: &ReleaseFile<'a>, new: &ReleaseFile<'a>, changes: &mut Vec<AbiChange>) {
        // A package's DLL has the types that its import library lacks.
        if self.new.is_package && new.binaries.iter().any(|binary| binary.kind == BinaryKind::Import) {
            return;
        }
        let groups = export_pairs(old, new);
        let breaks = changes.iter().enumerate().filter(|(_, it)| it.breaking);
        let mut reported: HashMap<_, _> = breaks.map(|(position, it)| ((it.kind, it.name.clone()), position)).collect();
        let (mut opened, mut lacking, mut described) = (HashMap::new(), BTreeSet::new(), 0);
        for (&(before, after), pairs) in &groups {
            let sides = [(self.old, old, before), (self.new, new, after)];
            for (side, (release, file, number)) in sides.into_iter().enumerate() {
                opened.entry((side, number)).or_insert_with(|| {
                    let binary = Some(&file.binaries[number]).filter(|binary| binary.kind != BinaryKind::Import);
                    binary.map_or(Ok(None), |binary| release.debug_search.open(&file.place, binary))
                });
            }
            let infos = [&opened[&(0, before)], &opened[&(1, after)]];
            let found = match infos {
                [Ok(Some(ours)), Ok(Some(theirs))] => {
                    self.between((ours, &old.binaries[before]), (theirs, &new.binaries[after]), pairs, &mut described)
                }
                _ => {
                    described -= pairs.len() as isize;
                    Vec::new()
                }
            };
            for ((release, file, _), info) in sides.into_iter().zip(infos) {
                let shown = if release.is_package {
                    release.path.join(&file.path).display().to_string()
                } else {
                    file.path.clone()
                };
                match info.as_ref().map(|info| info.as_ref().map(DebugInfo::damage)) {
                    Ok(Some(None)) => {}
                    Ok(None) => _ = lacking.insert(Unexamined::TypesOf(shown)),
                    Ok(Some(Some(reason))) => return self.give_up(new, &shown, reason, changes),
                    Err(FormatError(reason)) => return self.give_up(new, &shown, reason, changes),
                }
            }
            // Several members of an archive may reach one type.
            for mut change in found.into_iter().map(|mismatch| change(new, mismatch, pairs)) {
                let position = *reported.entry((change.kind, change.name.clone())).or_insert(changes.len());
                match changes.get_mut(position) {
                    Some(known) if known.breaking || !change.breaking => known.symbols.append(&mut change.symbols),
                    Some(known) => *known = change,
                    None => changes.push(change),
                }
            }
        }
        if !groups.is_empty() {
            self.are_compared.push(described > 0);
            self.unexamined.extend(lacking);
        }
    }

    fn give_up(&mut self, new: &ReleaseFile<'a>, shown: &str, reason: &str, changes: &mut Vec<AbiChange>) {
        let detail = Some(format!("its debug information cannot be read: {reason}"));
        changes.push(AbiChange { detail, ..AbiChange::new(new, AbiChangeKind::NotInspected, shown) });
        self.are_compared.push(false);
    }

    /// Adds 1 to `described` for each export that both sides describe, and takes 1 off for each other one.
    fn between(
        &mut self,
        (ours, old): (&DebugInfo<'a>, &Binary<'a>),
        (theirs, new): (&DebugInfo<'a>, &Binary<'a>),
        pairs: &[ExportPair<'_, 'a>],
        described: &mut isize,
    ) -> Vec<TypeMismatch> {
        let mut comparison = LayoutComparison::new(ours, theirs, ComparisonPurpose::Releases { headers: self.headers });
        for (number, &(before, after)) in pairs.iter().enumerate() {
            match comparison.add(number, (old, before), (new, after)) {
                DescribedBy::Both => *described += 1,
                DescribedBy::NoCompiler => {}
                DescribedBy::OnlyTheirs | DescribedBy::NotTheirs => {
                    self.unexamined.insert(Unexamined::ExportTypes(readable(before.name)));
                    *described -= 1;
                }
            }
        }
        let (mismatches, skipped) = comparison.finish();
        self.unexamined.extend(skipped.into_iter().map(Unexamined::from));
        mismatches
    }
}

/// The exports that both files have, by the numbers of the archive members or slices that have them.
fn export_pairs<'f, 'a>(
    old: &'f ReleaseFile<'a>,
    new: &'f ReleaseFile<'a>,
) -> BTreeMap<(usize, usize), Vec<ExportPair<'f, 'a>>> {
    let mut by_name = HashMap::<_, Vec<_>>::new();
    for (number, binary) in new.binaries.iter().enumerate() {
        binary.exports().for_each(|symbol| by_name.entry(symbol.name).or_default().push((number, symbol)));
    }
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (number, binary) in old.binaries.iter().enumerate() {
        for symbol in interface(binary) {
            let fits = |(other, it): &&(usize, &Symbol<'a>)| {
                let is_its_version = version_of(it) == version_of(symbol)
                    || symbol.version.is_none() && it.version.is_some_and(|it| it.is_default);
                is_its_version && new.binaries[*other].target.mixes_with(&binary.target)
            };
            if let Some(&(other, counterpart)) = by_name.get(symbol.name).into_iter().flatten().find(fits) {
                groups.entry((number, other)).or_default().push((symbol, counterpart));
            }
        }
    }
    groups
}

fn change(
    file: &ReleaseFile<'_>,
    TypeMismatch { type_name, conflict, symbols, .. }: TypeMismatch,
    pairs: &[ExportPair<'_, '_>],
) -> AbiChange {
    let mut detail = format!("{} was {}, and is {}", conflict.aspect, conflict.ours, conflict.theirs);
    // Between releases, these are simply what the author changed.
    let is_of_options = |cause: &&LayoutCause| !matches!(cause, LayoutCause::MemberOnOneSide(_) | LayoutCause::Ilp64);
    detail.extend(
        conflict.cause.iter().filter(is_of_options).map(|cause| format!("; the likely cause is {}", cause.phrase())),
    );
    let (first, breaking, detail) = (pairs[symbols[0]], conflict.effect != Effect::Harmless, Some(detail));
    let Some(name) = type_name else {
        let change = AbiChange::new(file, AbiChangeKind::ExportChanged, readable(first.0.name));
        return AbiChange {
            breaking,
            detail,
            ..change.with_old_and_new(first.0.versioned_name(), first.1.versioned_name())
        };
    };
    let symbols = symbols.iter().map(|number| pairs[*number].0.name.to_owned()).collect();
    AbiChange {
        breaking,
        detail,
        symbols,
        ..AbiChange::new(file, AbiChangeKind::TypeChanged, name).with_old_and_new(conflict.ours, conflict.theirs)
    }
}
