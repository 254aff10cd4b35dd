//! Compares two structs, classes or unions.

use std::collections::HashMap;

use super::members::{self, MemberPairs};
use super::values::Comparison;
use super::{Conflict, Effect, LayoutCause, LayoutComparison, PathStep, TypePlace, TypeUse, report};
use crate::types::debug_info::{DebugInfo, ResolvedType};
use crate::types::model::{BaseClass, DebugType};
use crate::types::names::{identifier, is_reserved, normalized, standard_flavour};
use crate::types::shape::{FlatField, FlatRecord};

/// The two records, and how their members correspond.
struct RecordPair<'r> {
    ours: (&'r ResolvedType, &'r FlatRecord),
    theirs: (&'r ResolvedType, &'r FlatRecord),
    members: MemberPairs<'r>,
    sizes: (u64, u64),
}

impl LayoutComparison<'_, '_> {
    pub(super) fn records(&mut self, ours: &ResolvedType, theirs: &ResolvedType, at: &TypePlace) -> Option<Conflict> {
        let names = ours.name().zip(theirs.name());
        if let Some(conflict) = names.and_then(|(one, other)| Conflict::of_standard_names(one, other)) {
            return Some(conflict);
        }
        let sizes = (self.ours.size_of(ours.id)?, self.theirs.size_of(theirs.id)?);
        let (one, other) = (self.ours.flatten(ours), self.theirs.flatten(theirs));
        let members = members::pair((self.ours, &one), (self.theirs, &other));
        let pair = RecordPair { ours: (ours, &one), theirs: (theirs, &other), members, sizes };
        let standard_name = theirs.name().filter(|name| standard_flavour(name).is_some());
        if let Some((one, other)) = names.filter(|_| standard_name.is_some()) {
            self.elements(one, other, at);
        }

        let has_bad_base = self.bases(ours, theirs, at);
        let (mut holds_a_conflict, mut of_members) = (has_bad_base, None);
        for &(field, counterpart) in
            pair.members.pairs.iter().filter(|(field, _)| !(has_bad_base && field.is_inherited))
        {
            let place = at.then(PathStep::Member(field.name.clone()), TypeUse::OtherPointer);
            let comparison = match (field.bits, counterpart.bits) {
                (None, None) => self.values(field.ty, counterpart.ty, &place),
                _ => match self
                    .ours
                    .bits_of(field)
                    .zip(self.theirs.bits_of(counterpart))
                    .filter(|(one, other)| one != other)
                {
                    Some((one, other)) => {
                        Comparison::Differs(Conflict::new(format!("the width of {}", field.name), one, other))
                    }
                    None => Comparison::Same,
                },
            };
            match comparison {
                Comparison::Differs(conflict) => of_members = of_members.or(Some(conflict)),
                Comparison::Inherited => holds_a_conflict = true,
                Comparison::Same => {}
            }
        }
        self.nodes[at.node].holds_a_conflict = holds_a_conflict;
        // A standard library rearranges its insides between releases, and keeps its ABI.
        if standard_name.is_some() && self.is_of_a_caller() {
            return (sizes.0 != sizes.1 && !holds_a_conflict).then(|| Conflict::new("its size", sizes.0, sizes.1));
        }
        let of_layout = match holds_a_conflict {
            true => self.own_member_on_one_side(&pair),
            false => self.moved_interface(ours, theirs).or_else(|| self.placement(&pair)),
        };
        let of_table = if has_bad_base { None } else { self.virtual_tables(&one, &other, at) };
        let has_one_sided =
            of_layout.as_ref().is_some_and(|it| matches!(it.cause, Some(LayoutCause::MemberOnOneSide(_))));
        // A macro that widens some members often adds others.
        let is_of_a_macro = of_members
            .as_ref()
            .is_some_and(|it| matches!(it.cause, Some(LayoutCause::TimeBits | LayoutCause::FileOffsetBits)));
        let in_order = if has_one_sided && !is_of_a_macro {
            [of_layout, of_members, of_table]
        } else {
            [of_members, of_layout, of_table]
        };
        in_order.into_iter().flatten().min_by_key(|conflict| conflict.effect)
    }

    /// Compares the bases of the same names, and returns whether any has a conflict.
    fn bases(&mut self, ours: &ResolvedType, theirs: &ResolvedType, at: &TypePlace) -> bool {
        let (one, other) = (self.ours.layout(ours), self.theirs.layout(theirs));
        let name = |info: &DebugInfo<'_>, id| info.resolve(id).name().map(|name| identifier(name).to_owned());
        let mut unpaired: Vec<_> = other.bases.iter().map(|base| (name(self.theirs, base.ty), base.ty)).collect();
        let mut has_conflict = false;
        for base in &one.bases {
            let wanted = name(self.ours, base.ty);
            if let Some(position) = unpaired.iter().position(|(name, _)| self.theirs.spend(1, 0) && *name == wanted) {
                let place = at.then(PathStep::Base, TypeUse::OtherPointer);
                has_conflict |= !matches!(self.values(base.ty, unpaired.remove(position).1, &place), Comparison::Same);
            }
        }
        has_conflict
    }

    /// A base that has only virtual functions has no member whose move would show.
    fn moved_interface(&self, ours: &ResolvedType, theirs: &ResolvedType) -> Option<Conflict> {
        let interfaces = |info: &DebugInfo<'_>, record| -> Vec<_> {
            let placed = |base: &BaseClass| {
                let class = info.complete(base.ty);
                let is_polymorphic = class.is_only_declared() || !info.flatten(&class).virtuals.is_empty();
                Some((normalized(class.name()?), base.offset.filter(|_| is_polymorphic)?))
            };
            info.layout(record).bases.iter().filter_map(placed).collect()
        };
        let their_offsets: HashMap<_, _> = interfaces(self.theirs, theirs).into_iter().collect();
        interfaces(self.ours, ours).into_iter().find_map(|(name, offset)| {
            let other = their_offsets.get(&name).filter(|other| **other != offset)?;
            Some(Conflict::new(format!("the offset of the base {name}"), offset, other))
        })
    }

    /// When a member's own conflict has moved the rest, only this still shows a second change.
    fn own_member_on_one_side(&self, pair: &RecordPair<'_>) -> Option<Conflict> {
        let is_own = |field: &&&FlatField| !field.is_inherited;
        let (lost, gained) =
            (pair.members.only_ours.iter().filter(is_own), pair.members.only_theirs.iter().filter(is_own));
        // With as many on each side, they may only have been renamed.
        (lost.clone().count() != gained.clone().count())
            .then(|| on_one_side(lost.clone().next().copied(), gained.clone().next().copied()))?
    }

    fn placement(&self, pair: &RecordPair<'_>) -> Option<Conflict> {
        let RecordPair { ours: (ours, one), theirs: (theirs, other), members, sizes: (size, its_size) } = pair;
        let moved = members.pairs.iter().find(|(field, counterpart)| field.bit_offset != counterpart.bit_offset);
        let (lost, gained) = (members.only_ours.first().copied(), members.only_theirs.first().copied());
        // An unnamed member that only holds room gives some up, and the record around it shows whether that is harmless.
        let has_room = one.fields.iter().any(|field| is_reserved(&field.name));
        if ours.name().is_none() && has_room && moved.is_none() && lost.is_none() && its_size < size {
            return None;
        }
        if moved.is_some() || size != its_size {
            let only_grew = moved.is_none() && lost.is_none() && size < its_size;
            let of_offsets = || match moved {
                Some((field, counterpart)) => Conflict::new(
                    format!("the offset of {}", field.name),
                    report::offset(field),
                    report::offset(counterpart),
                ),
                None => Conflict::new("its size", size, its_size),
            };
            return Some(match on_one_side(lost, gained) {
                Some(conflict) if only_grew => conflict.with_effect(Effect::Extends),
                Some(conflict) => conflict,
                None => of_offsets().caused_by(self.cause_of_moves(pair)),
            });
        }
        let is_missed = |field: &&&FlatField| {
            let mut in_its_place =
                members::overlapping(self.theirs, other, (field.bit_offset, self.ours.bits_of(field)));
            !members::is_alternative(self.ours, one, field) && !in_its_place.any(|it| is_reserved(&it.name))
        };
        let is_regrouped =
            || self.ours.scalars(ours.id).zip(self.theirs.scalars(theirs.id)).is_none_or(|(one, other)| one == other);
        if let Some(field) = members.only_ours.iter().find(is_missed).filter(|_| !is_regrouped()) {
            return on_one_side(Some(field), None);
        }
        let (stated, its_stated) =
            (self.ours.layout(ours).stated_alignment, self.theirs.layout(theirs).stated_alignment);
        if let Some(needed) = its_stated.filter(|needed| *needed > 1 && stated != Some(*needed))
            && let Some(bound) = self.ours.alignment_bound(ours.id, 0).filter(|bound| *bound < needed)
        {
            return Some(Conflict::new("its alignment", bound, needed).caused_by(LayoutCause::Packing));
        }
        let renamed = members.pairs.iter().find(|(field, counterpart)| field.name != counterpart.name);
        let renamed =
            renamed.map(|(field, counterpart)| Conflict::new("a member's name", &field.name, &counterpart.name));
        Some(renamed.or(on_one_side(lost, gained))?.caused_by(None).with_effect(Effect::Harmless))
    }

    /// Both sides have the same members, with the same sizes.
    fn cause_of_moves(&self, RecordPair { ours, theirs, members, .. }: &RecordPair<'_>) -> Option<LayoutCause> {
        let in_their_order = members.pairs.is_sorted_by_key(|(_, counterpart)| counterpart.bit_offset);
        let has_room = ours.1.fields.len() != members.pairs.len() || theirs.1.fields.len() != members.pairs.len();
        let is_packed = |info: &DebugInfo<'_>, record: &FlatRecord| {
            record.fields.iter().any(|field| match *info.resolve(field.ty).ty {
                DebugType::Scalar { size, .. } | DebugType::Pointer { size, .. } => {
                    field.bits.is_none() && field.bit_offset % (8 * size.clamp(1, 4)) != 0
                }
                _ => false,
            })
        };
        let has_bit_fields = ours.1.fields.iter().any(|field| field.bits.is_some());
        let sizes_are_known = members.pairs.iter().all(|(field, _)| self.ours.bits_of(field).is_some());
        match sizes_are_known && in_their_order && !has_room && !ours.1.is_partial && !theirs.1.is_partial {
            true if has_bit_fields && !is_packed(self.ours, ours.1) && !is_packed(self.theirs, theirs.1) => {
                Some(LayoutCause::MsBitfields)
            }
            true => Some(LayoutCause::Packing),
            false => None,
        }
    }
}

fn on_one_side(lost: Option<&FlatField>, gained: Option<&FlatField>) -> Option<Conflict> {
    let field = [lost, gained].into_iter().flatten().min_by_key(|field| field.bit_offset)?;
    let place = |side: Option<&FlatField>| match side.filter(|it| std::ptr::eq(*it, field)) {
        Some(field) => format!("at offset {}", report::offset(field)),
        None => "absent".to_owned(),
    };
    let conflict = Conflict::new(format!("the member {}", field.name), place(lost), place(gained));
    Some(conflict.caused_by(LayoutCause::MemberOnOneSide(field.name.clone())))
}
