//! Turns the compared graph into one result for each type that has a conflict.

use std::collections::{BTreeSet, HashMap, VecDeque};

use super::{Conflict, Effect, LayoutComparison, NodeSubject, PathStep, SkippedType, TypeNode, TypeUse};
use crate::types::debug_info::{DebugInfo, ResolvedType};
use crate::types::model::DebugType;
use crate::types::shape::FlatField;

const MAX_ROWS: usize = 12;
const ROWS_BEFORE_DIFFERENCE: usize = 3;

pub struct TypeMismatch {
    /// `None` if the conflict is in a symbol's own signature or type.
    pub type_name: Option<String>,
    pub conflict: Conflict,
    /// The numbers of the symbols that reach it, the nearest first. Never empty.
    pub symbols: Vec<usize>,
    /// The way from the first symbol, such as `parameter 1 > options > limits > range`.
    pub path: Vec<String>,
    /// The two layouts, side by side.
    pub rows: Vec<[String; 2]>,
}

impl LayoutComparison<'_, '_> {
    /// The mismatches, and the types that were not compared. Nothing here can
    /// be trusted if either side turns out to be [damaged](DebugInfo::damage).
    pub fn finish(mut self) -> (Vec<TypeMismatch>, BTreeSet<SkippedType>) {
        while let Some(node) = self.queue.pop_front() {
            self.compare_node(node, 0);
        }
        let mismatches = (0..self.nodes.len()).filter_map(|node| self.mismatch(node)).collect();
        let unrelated = (0..self.nodes.len())
            .filter(|node| Self::is_unrelated(&self.nodes[*node]) && self.nodes[*node].conflict.is_some());
        let unrelated: Vec<_> = unrelated.filter_map(|node| self.name_of(node)).collect();
        self.skipped.extend(unrelated.into_iter().map(SkippedType::Private));
        (mismatches, self.skipped)
    }

    /// A handle is made by the library, so a caller's type that only looks like it is another type.
    fn is_unrelated(node: &TypeNode) -> bool {
        let is_used = |way| node.uses.contains(&way);
        node.is_doubtful
            && !is_used(TypeUse::ByValue)
            && (is_used(TypeUse::PointerFromLibrary) || !is_used(TypeUse::PointerFromCaller))
    }

    fn effect(&self, node: &TypeNode, effect: Effect) -> Effect {
        let is_used = |way| node.uses.contains(&way);
        match effect {
            Effect::Extends if !self.is_of_a_caller() || is_used(TypeUse::ByValue) => Effect::Breaks,
            Effect::Extends if is_used(TypeUse::PointerFromLibrary) => Effect::Harmless,
            Effect::Extends if is_used(TypeUse::PointerFromCaller) && !is_used(TypeUse::PointerToCallback) => {
                Effect::Breaks
            }
            Effect::Extends => Effect::MayBreak,
            effect => effect,
        }
    }

    fn mismatch(&self, start: usize) -> Option<TypeMismatch> {
        let node = Some(&self.nodes[start]).filter(|node| !Self::is_unrelated(node))?;
        let conflict = node.conflict.clone()?;
        let effect =
            Some(self.effect(node, conflict.effect)).filter(|it| *it != Effect::Harmless || !self.is_of_a_caller())?;
        // For each node that leads here, the next node on the shortest way, and the steps to that.
        let (mut onward, mut queue, mut symbols) = (HashMap::new(), VecDeque::from([start]), Vec::new());
        while let Some(next) = queue.pop_front() {
            if let NodeSubject::Symbol(number) = self.nodes[next].subject {
                symbols.push((next, number));
            }
            for (source, steps) in self.nodes[next]
                .sources
                .iter()
                .filter(|(source, _)| *source != start && !Self::is_unrelated(&self.nodes[*source]))
            {
                onward.entry(*source).or_insert_with(|| {
                    queue.push_back(*source);
                    (next, steps)
                });
            }
        }
        let (mut path, mut at) = (Vec::new(), symbols.first()?.0);
        while let Some(&(next, steps)) = onward.get(&at) {
            path.extend(steps.iter().map(step_name));
            path.extend(self.name_of(next));
            at = next;
        }
        let rows = match &node.subject {
            NodeSubject::Type { ours: Some(ours), theirs, .. } if effect != Effect::Harmless => {
                side_by_side(rows(self.ours, ours), rows(self.theirs, theirs))
            }
            _ => Vec::new(),
        };
        let symbols = symbols.into_iter().map(|(_, number)| number).collect();
        Some(TypeMismatch {
            type_name: self.name_of(start),
            conflict: conflict.with_effect(effect),
            symbols,
            path,
            rows,
        })
    }

    fn name_of(&self, node: usize) -> Option<String> {
        match &self.nodes[node].subject {
            NodeSubject::Type { name, .. } => Some(name.to_string()),
            NodeSubject::Symbol(_) => None,
        }
    }
}

fn step_name(step: &PathStep) -> String {
    match step {
        PathStep::This => "this".to_owned(),
        PathStep::Parameter(position) => format!("parameter {position}"),
        PathStep::Result => "the result".to_owned(),
        PathStep::Member(name) => format!("the member {name}"),
        PathStep::Element => "an element".to_owned(),
        PathStep::Base => "the base".to_owned(),
        PathStep::Virtual(name) => format!("the virtual function {name}"),
    }
}

/// Such as "the type of parameter 2 of the member callback".
pub(super) fn aspect(what: &str, steps: &[PathStep]) -> String {
    steps.iter().rev().fold(what.to_owned(), |text, step| format!("{text} of {}", step_name(step)))
}

/// In bytes, with the bit for a bit-field.
pub(super) fn offset(field: &FlatField) -> String {
    let (byte, bit) = (field.bit_offset / 8, field.bit_offset % 8);
    if field.bits.is_some() { format!("{byte}.{bit}") } else { byte.to_string() }
}

/// Each row with a key that is the same for rows that agree.
fn rows(info: &DebugInfo<'_>, resolved: &ResolvedType) -> Vec<(String, String)> {
    let plain = |text: String| (text.clone(), text);
    let size = info.size_of(resolved.id).map(|size| plain(format!("{size} bytes")));
    let parts: Vec<_> = match &*resolved.ty {
        DebugType::Enum { values, .. } => {
            values.iter().map(|(name, value)| plain(format!("{name} = {value}"))).collect()
        }
        _ => {
            let flat = info.flatten(resolved);
            let fields = flat.fields.iter().map(|field| {
                let (place, name, bits) = (offset(field), &field.name, info.bits_of(field));
                let width = field.bits.map(|bits| format!(" : {bits}")).unwrap_or_default();
                (format!("{place} {name} {bits:?}"), format!("{place}: {} {name}{width}", info.describe(field.ty)))
            });
            fields.chain(flat.virtuals.values().map(|it| plain(format!("slot {}: {}", it.slot, it.name)))).collect()
        }
    };
    size.into_iter().chain(parts).collect()
}

/// The sizes, and then the rows around the first that differs.
fn side_by_side(ours: Vec<(String, String)>, theirs: Vec<(String, String)>) -> Vec<[String; 2]> {
    let count = ours.len().max(theirs.len());
    let key = |rows: &[(String, String)], row: usize| rows.get(row).map(|(key, _)| key.clone());
    let differing = (1..count).find(|row| key(&ours, *row) != key(&theirs, *row)).unwrap_or(0);
    let start = if count <= MAX_ROWS { 1 } else { differing.saturating_sub(ROWS_BEFORE_DIFFERENCE).max(1) };
    let end = count.min(start + MAX_ROWS);
    let row = |row: usize| [&ours, &theirs].map(|rows| rows.get(row).map(|(_, text)| text.clone()).unwrap_or_default());
    let gap = |is_there: bool| is_there.then(|| ["...".to_owned(), "...".to_owned()]);
    (count > 0)
        .then(|| row(0))
        .into_iter()
        .chain(gap(start > 1))
        .chain((start..end).map(row))
        .chain(gap(end < count))
        .collect()
}
