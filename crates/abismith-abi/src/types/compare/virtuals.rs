//! Compares two virtual tables.

use std::collections::HashMap;

use super::values::{Comparison, FunctionRole};
use super::{Conflict, Effect, LayoutComparison, PathStep, TypePlace, TypeUse};
use crate::types::debug_info::DebugInfo;
use crate::types::model::{DebugType, VirtualFunction};
use crate::types::shape::FlatRecord;

impl LayoutComparison<'_, '_> {
    pub(super) fn virtual_tables(
        &mut self,
        ours: &FlatRecord,
        theirs: &FlatRecord,
        at: &TypePlace,
    ) -> Option<Conflict> {
        let slots = |record: &FlatRecord| -> HashMap<_, _> {
            record.virtuals.values().rev().map(|it| (it.name.clone(), it.slot)).collect()
        };
        let (our_slots, their_slots, is_partial) = (slots(ours), slots(theirs), ours.is_partial || theirs.is_partial);
        let slot = |slot: Option<&u64>| slot.map_or("absent".to_owned(), |slot| format!("in slot {slot}"));
        let moved =
            |name: &str, one, other| Conflict::new(format!("the virtual function {name}"), slot(one), slot(other));
        let (mut of_slots, mut of_signatures) = (None, None);
        for function in ours.virtuals.values() {
            let (name, there) = (&function.name, theirs.virtuals.get(&function.slot));
            // One name in the place of another is a renaming, unless either has moved.
            let is_it =
                |other: &str| other == &**name || !their_slots.contains_key(name) && !our_slots.contains_key(other);
            match there.filter(|there| is_it(&there.name)) {
                Some(there) if let Some(other) = self.moved_overload(function, there, theirs) => {
                    of_slots = of_slots.or_else(|| Some(moved(name, Some(&function.slot), Some(&other.slot))))
                }
                Some(there) => {
                    let place = at.then(PathStep::Virtual(name.clone()), TypeUse::OtherPointer);
                    if let Comparison::Differs(conflict) =
                        self.values_as(function.ty, there.ty, &place, FunctionRole::Virtual)
                    {
                        of_signatures = of_signatures.or(Some(conflict));
                    }
                }
                None if is_partial && (there.is_none() || !their_slots.contains_key(name)) => {}
                None => of_slots = of_slots.or_else(|| Some(moved(name, Some(&function.slot), their_slots.get(name)))),
            }
        }
        let presence = |is_there| if is_there { "present" } else { "absent" };
        let of_destructor = (ours.has_virtual_destructor != theirs.has_virtual_destructor).then(|| {
            Conflict::new(
                "a virtual destructor",
                presence(ours.has_virtual_destructor),
                presence(theirs.has_virtual_destructor),
            )
            .with_effect(if theirs.has_virtual_destructor { Effect::Extends } else { Effect::Breaks })
        });
        let last = ours.virtuals.keys().next_back();
        let appended = theirs.virtuals.values().find(|it| Some(&it.slot) > last);
        let appended = appended.map(|it| moved(&it.name, None, Some(&it.slot)).with_effect(Effect::Extends));
        of_slots.or(of_signatures).or(of_destructor.or(appended).filter(|_| !is_partial))
    }

    /// Overloads whose parameters have one layout can be told apart only by the names of those types.
    fn moved_overload<'t>(
        &self,
        ours: &VirtualFunction,
        there: &VirtualFunction,
        theirs: &'t FlatRecord,
    ) -> Option<&'t VirtualFunction> {
        let spelling = |info: &DebugInfo<'_>, function: &VirtualFunction| match &*info.resolve(function.ty).ty {
            DebugType::Function(it) => {
                Some(Vec::from_iter(it.parameters.iter().flatten().map(|id| info.describe(*id))))
            }
            _ => None,
        };
        let others = theirs
            .virtuals
            .values()
            .filter(|other| self.theirs.spend(1, 0) && other.name == ours.name && other.slot != there.slot);
        let mut others = others.peekable();
        let wanted = others
            .peek()
            .and_then(|_| spelling(self.ours, ours))
            .filter(|it| Some(it) != spelling(self.theirs, there).as_ref())?;
        others.find(|other| spelling(self.theirs, other).as_ref() == Some(&wanted))
    }
}
