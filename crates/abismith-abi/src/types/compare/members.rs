//! Pairs the members of two records.

use std::collections::{HashMap, VecDeque};

use crate::types::debug_info::DebugInfo;
use crate::types::model::DebugType;
use crate::types::names::is_reserved;
use crate::types::shape::{FlatField, FlatRecord};

#[derive(Default)]
pub(super) struct MemberPairs<'f> {
    /// By name, or else by being in the same place with the same size.
    pub(super) pairs: Vec<(&'f FlatField, &'f FlatField)>,
    pub(super) only_ours: Vec<&'f FlatField>,
    pub(super) only_theirs: Vec<&'f FlatField>,
}

type RecordSide<'s, 'a, 'f> = (&'s DebugInfo<'a>, &'f FlatRecord);

/// Members that only hold room, and empty ones, are left out.
pub(super) fn pair<'f>(
    (ours, one): RecordSide<'_, '_, 'f>,
    (theirs, other): RecordSide<'_, '_, 'f>,
) -> MemberPairs<'f> {
    let is_partial = one.is_partial || other.is_partial;
    let counts = |field: &&FlatField| !(is_reserved(&field.name) || is_partial && field.is_inherited);
    let mut by_name = HashMap::<_, VecDeque<_>>::new();
    for field in other.fields.iter().filter(counts) {
        by_name.entry(&field.name).or_default().push_back(field);
    }
    let (mut all, mut unnamed) = (MemberPairs::default(), Vec::new());
    for field in one.fields.iter().filter(counts) {
        match by_name.get_mut(&field.name).and_then(VecDeque::pop_front) {
            Some(counterpart) => all.pairs.push((field, counterpart)),
            None => unnamed.extend(Some(field).filter(|field| !is_empty(ours, field))),
        }
    }
    all.only_theirs = by_name.into_values().flatten().filter(|field| !is_empty(theirs, field)).collect();
    all.only_theirs.sort_by_key(|field| (field.bit_offset, &field.name));
    for field in unnamed {
        let place = (field.bit_offset, ours.bits_of(field));
        let is_in_its_place =
            |it: &&FlatField| theirs.spend(1, 0) && it.bit_offset == place.0 && theirs.bits_of(it) == place.1;
        match all.only_theirs.iter().position(is_in_its_place).filter(|_| !is_alternative(ours, one, field)) {
            Some(position) => all.pairs.push((field, all.only_theirs.remove(position))),
            None => all.only_ours.push(field),
        }
    }
    // Reserved room that is the same in every other way must keep its kind too.
    let reserved =
        |record: &'f FlatRecord| record.fields.iter().filter(|field| is_reserved(&field.name) && !field.is_inherited);
    for field in reserved(one) {
        let is_it = |it: &&FlatField| {
            theirs.spend(1, 0)
                && (&it.name, it.bit_offset, theirs.bits_of(it)) == (&field.name, field.bit_offset, ours.bits_of(field))
        };
        let is_scalar =
            |info: &DebugInfo<'_>, it: &FlatField| matches!(*info.resolve(it.ty).ty, DebugType::Scalar { .. });
        all.pairs.extend(
            reserved(other)
                .find(is_it)
                .filter(|it| is_scalar(ours, field) && is_scalar(theirs, it))
                .map(|it| (field, it)),
        );
    }
    all.pairs.sort_by_key(|(field, _)| field.bit_offset);
    all
}

fn is_empty(info: &DebugInfo<'_>, field: &FlatField) -> bool {
    let resolved = info.complete(field.ty);
    matches!(*resolved.ty, DebugType::Record { size: Some(_), .. }) && {
        let flat = info.flatten(&resolved);
        flat.fields.is_empty() && !flat.is_partial
    }
}

/// The fields of `record` that share bits with `range`, which is an offset and a width.
pub(super) fn overlapping<'f>(
    info: &DebugInfo<'_>,
    record: &'f FlatRecord,
    range: (u64, Option<u64>),
) -> impl Iterator<Item = &'f FlatField> {
    let end = |start: u64, bits: Option<u64>| start.saturating_add(bits.unwrap_or(1));
    let overlaps = move |it: &&FlatField| {
        info.spend(1, 0)
            && it.bit_offset < end(range.0, range.1)
            && range.0 < end(it.bit_offset, info.bits_of(it))
            && !is_empty(info, it)
    };
    record.fields.iter().filter(overlaps)
}

/// Whether a field is one of a union's.
pub(super) fn is_alternative(info: &DebugInfo<'_>, record: &FlatRecord, field: &FlatField) -> bool {
    overlapping(info, record, (field.bit_offset, info.bits_of(field))).nth(1).is_some()
}
