//! Decides whether two records are a type that both sides know, or one side's private business.

use std::collections::HashSet;
use std::rc::Rc;

use super::{ComparisonPurpose, Conflict, LayoutComparison, NodeSubject, SkippedType, TypePlace, TypeUse};
use crate::types::debug_info::{DebugInfo, ResolvedType};
use crate::types::model::DebugType;
use crate::types::names::{base_name, is_source_file, standard_flavour};

/// How two types came to be paired.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum PairedBy {
    /// The caller's declaration leads to its definition.
    Declarations,
    Name,
}

impl LayoutComparison<'_, '_> {
    /// The node of two records or two enums that are in the same place, if they are to be compared.
    pub(super) fn named_types(&mut self, ours: &ResolvedType, theirs: &ResolvedType, at: &TypePlace) -> Option<usize> {
        if ours.name().zip(theirs.name()).is_some_and(|(one, other)| Conflict::of_standard_names(one, other).is_some())
        {
            return Some(self.reach(Some(ours), theirs, at));
        }
        let complete = |info: &DebugInfo<'_>, own: &ResolvedType, header: Option<Rc<str>>| match own.is_only_declared()
        {
            true => info.definition(own.name()?, header.as_deref()),
            false => Some(own.clone()),
        };
        let header_of =
            |info: &DebugInfo<'_>, it: &ResolvedType| (!it.is_only_declared()).then(|| info.file_of(it.id)).flatten();
        let other = complete(self.theirs, theirs, header_of(self.ours, ours));
        let one = complete(self.ours, ours, other.as_ref().and_then(|other| header_of(self.theirs, other)));
        // CodeView points to a declaration even where the definition is known, so only our side tells.
        let paired_by = if ours.is_only_declared() { PairedBy::Name } else { PairedBy::Declarations };
        match (one, other) {
            (Some(one), Some(other)) => self.if_shared(&one, &other, at, paired_by),
            (None, Some(other)) if self.is_of_a_caller() => {
                self.if_included(&other, at).or_else(|| self.skip(ours, SkippedType::OnlyDeclared))
            }
            _ => self.skip(ours, SkippedType::OnlyDeclared),
        }
    }

    /// Notes a type that is not compared, and so has no node.
    pub(super) fn skip(&mut self, ty: &ResolvedType, why: fn(String) -> SkippedType) -> Option<usize> {
        // The C library's own types have reserved names.
        let name = ty
            .name()
            .filter(|name| standard_flavour(name).is_none() && !name.starts_with("_IO_") && !name.starts_with("__"));
        self.skipped.extend(name.map(|name| why(name.to_string())));
        None
    }

    pub(super) fn if_shared(
        &mut self,
        ours: &ResolvedType,
        theirs: &ResolvedType,
        at: &TypePlace,
        paired_by: PairedBy,
    ) -> Option<usize> {
        if let ComparisonPurpose::Releases { headers } = self.purpose {
            // A value cannot be opaque. But a function that takes a private type is itself private.
            let is_of_a_symbol = matches!(self.nodes[at.node].subject, NodeSubject::Symbol(_));
            let is_exposed = at.held == TypeUse::ByValue && (headers.is_none() || !is_of_a_symbol);
            return match is_exposed || self.is_public(ours) {
                true => Some(self.reach(Some(ours), theirs, at)),
                false => self.skip(ours, SkippedType::Private),
            };
        }
        if at.held == TypeUse::ByValue && paired_by == PairedBy::Declarations {
            return Some(self.reach(Some(ours), theirs, at));
        }
        let (our_file, their_file) = (self.ours.file_of(ours.id), self.theirs.file_of(theirs.id));
        let their_header = their_file.filter(|file| !is_source_file(file));
        let (names, its_names) = (part_names(self.ours, ours), part_names(self.theirs, theirs));
        let (common, fewer) = (names.intersection(&its_names).count(), names.len().min(its_names.len()));
        let is_from_one_header = our_file
            .zip(their_header.as_ref())
            .is_some_and(|(one, other)| base_name(&one).eq_ignore_ascii_case(base_name(other)));
        let is_alike = common > 0 && common * 3 >= fewer * 2 || is_from_one_header && fewer == 0;
        let is_declared = paired_by == PairedBy::Declarations;
        if !(is_alike || is_from_one_header && (is_declared || common > 0)) {
            return self.skip(theirs, SkippedType::Private);
        }
        let node = self.reach(Some(ours), theirs, at);
        self.nodes[node].is_doubtful = !(is_alike && (is_from_one_header || is_declared && their_header.is_some()));
        Some(node)
    }

    /// Whether the old release's callers could see inside a type that they get only a pointer to.
    pub(super) fn is_public(&self, ours: &ResolvedType) -> bool {
        let (Some(file), ComparisonPurpose::Releases { headers }) = (self.ours.file_of(ours.id), self.purpose) else {
            return true;
        };
        let is_of_system =
            || file.contains("/usr/include/") || ours.name().is_some_and(|name| standard_flavour(name).is_some());
        !is_source_file(&file) && headers.is_none_or(|headers| headers.contains(base_name(&file)) || is_of_system())
    }
}

fn part_names(info: &DebugInfo<'_>, resolved: &ResolvedType) -> HashSet<Rc<str>> {
    match &*resolved.ty {
        DebugType::Enum { values, .. } => {
            values.iter().filter(|_| info.spend(1, 0)).map(|(name, _)| Rc::clone(name)).collect()
        }
        _ => info.flatten(resolved).fields.iter().map(|field| Rc::clone(&field.name)).collect(),
    }
}
