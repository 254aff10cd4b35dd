//! Reaches the elements of the standard containers, whose members often do not show their type.

use super::{LayoutComparison, PathStep, TypePlace, TypeUse};
use crate::types::names::{identifier, template_arguments};

/// Each with the number of its template arguments that it holds.
#[rustfmt::skip]
const CONTAINERS: [(&str, usize); 12] = [
    ("vector", 1), ("deque", 1), ("list", 1), ("forward_list", 1), ("set", 1), ("multiset", 1), ("unordered_set", 1),
    ("unordered_multiset", 1), ("map", 2), ("multimap", 2), ("unordered_map", 2), ("unordered_multimap", 2),
];

impl LayoutComparison<'_, '_> {
    /// `ours` and `theirs` are the names of two standard classes. Each side makes elements with its own code, so they
    /// count as held by value.
    pub(super) fn elements(&mut self, ours: &str, theirs: &str, at: &TypePlace) {
        let count = CONTAINERS.iter().find(|(name, _)| *name == identifier(theirs)).map_or(0, |(_, count)| *count);
        for (one, other) in template_arguments(ours).into_iter().zip(template_arguments(theirs)).take(count) {
            let named = |text: &'_ str| {
                text.trim_start_matches("const ").trim_end_matches(" const").trim_end_matches(['*', ' ']).to_owned()
            };
            let Some((one_type, other_type)) =
                self.ours.definition(&named(one), None).zip(self.theirs.definition(&named(other), None))
            else {
                continue;
            };
            let place = at.then(PathStep::Element, TypeUse::OtherPointer);
            self.values(one_type.id, other_type.id, &if other.ends_with('*') { place.behind_pointer() } else { place });
        }
    }
}
