//! Compares two enums.

use std::collections::{HashMap, HashSet};

use super::{ComparisonPurpose, Conflict, Effect, LayoutCause};
use crate::types::model::DebugType;
use crate::types::names::is_count;

pub(super) fn compare(ours: &DebugType, theirs: &DebugType, purpose: ComparisonPurpose<'_>) -> Option<Conflict> {
    let (DebugType::Enum { size, values, .. }, DebugType::Enum { size: its_size, values: its_values, .. }) =
        (ours, theirs)
    else {
        return None;
    };
    if size != its_size {
        return Some(
            Conflict::new("its size", size, its_size)
                .caused_by((*size.min(its_size) < 4).then_some(LayoutCause::ShortEnums)),
        );
    }
    // Formats differ on whether the same bits are signed.
    let bits = |value: i128| value & ((1 << (8 * size.min(&8))) - 1);
    let by_name: HashMap<_, _> = its_values.iter().map(|(name, value)| (name, *value)).collect();
    let their_bits: HashSet<_> = its_values.iter().map(|(_, value)| bits(*value)).collect();
    let largest = values.iter().map(|(_, value)| *value).max();
    let is_of_releases = matches!(purpose, ComparisonPurpose::Releases { .. }) && !its_values.is_empty();
    // A header may add a flag to a combination on request, so that the library knows what each caller understands.
    let gains_a_flag = |value: i128, other: i128| {
        let flag = bits(value ^ other);
        flag.count_ones() == 1 && flag > its_values.len() as i128 && value & other != 0 && their_bits.contains(&flag)
    };
    let changed = values.iter().filter_map(|(name, value)| {
        let aspect = || format!("the value of {name}");
        match by_name.get(name) {
            Some(other) if bits(*other) == bits(*value) => None,
            Some(other)
                if other > value && Some(*value) == largest && its_values.len() > values.len() && is_count(name) =>
            {
                None
            }
            Some(other) if gains_a_flag(*value, *other) => {
                Some(Conflict::new(aspect(), value, other).with_effect(Effect::MayBreak))
            }
            Some(other) => Some(Conflict::new(aspect(), value, other)),
            None => (is_of_releases && !their_bits.contains(&bits(*value)))
                .then(|| Conflict::new(aspect(), value, "absent")),
        }
    });
    let our_names: HashSet<_> = values.iter().map(|(name, _)| name).collect();
    let added = || {
        let (name, value) = its_values.iter().find(|(name, _)| !values.is_empty() && !our_names.contains(name))?;
        Some(Conflict::new(format!("the value of {name}"), "absent", value).with_effect(Effect::Harmless))
    };
    changed.min_by_key(|conflict| conflict.effect).or_else(added)
}
