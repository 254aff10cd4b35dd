//! What follows from a type's parts: its size, its flattened members, its virtual table, and how it is passed.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::debug_info::{DebugInfo, ResolvedType};
use super::model::{ArrayLength, DebugType, Passing, ScalarClass, TypeRef, VirtualFunction};

/// The first elements of an array of records show its pattern.
const MAX_ELEMENTS_EXPANDED: u64 = 64;
const MAX_LEVELS_DESCRIBED: usize = 6;

/// A record with its bases and anonymous members opened up, as moving a member among those changes nothing.
#[derive(Default)]
pub(super) struct FlatRecord {
    pub(super) fields: Vec<FlatField>,
    /// The primary virtual table, by slot.
    pub(super) virtuals: BTreeMap<u64, VirtualFunction>,
    pub(super) has_virtual_destructor: bool,
    /// Whether a base is only declared, so that its members and virtual functions are missing here.
    pub(super) is_partial: bool,
}

#[derive(Clone)]
pub(super) struct FlatField {
    pub(super) name: Rc<str>,
    pub(super) bit_offset: u64,
    /// The width of a bit-field.
    pub(super) bits: Option<u64>,
    pub(super) ty: TypeRef,
    pub(super) is_inherited: bool,
}

/// Adjacent scalars of one kind. Pointers and enums count as integers.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ScalarRun {
    bit_offset: u64,
    class: ScalarClass,
    bits: u64,
    count: u64,
}

impl DebugInfo<'_> {
    pub(super) fn size_of(&self, id: TypeRef) -> Option<u64> {
        let (mut id, mut count) = (id, 1_u64);
        for _ in (0..).take_while(|depth| self.spend(0, *depth)) {
            match *self.complete(id).ty {
                DebugType::Scalar { size, .. }
                | DebugType::Pointer { size, .. }
                | DebugType::Enum { size, .. }
                | DebugType::Record { size: Some(size), .. }
                | DebugType::Array { length: Some(ArrayLength::Bytes(size)), .. } => return size.checked_mul(count),
                DebugType::Array { element, length: Some(ArrayLength::Elements(length)) } => {
                    (id, count) = (element, count.checked_mul(length)?);
                }
                _ => break,
            }
        }
        None
    }

    pub(super) fn bits_of(&self, field: &FlatField) -> Option<u64> {
        field.bits.or_else(|| self.size_of(field.ty)?.checked_mul(8))
    }

    pub(super) fn flatten(&self, record: &ResolvedType) -> Rc<FlatRecord> {
        self.flatten_within(record, 0)
    }

    fn flatten_within(&self, record: &ResolvedType, depth: usize) -> Rc<FlatRecord> {
        if let Some(known) = self.flattened.borrow().get(&record.id) {
            return if self.spend(known.fields.len() + known.virtuals.len(), depth) {
                Rc::clone(known)
            } else {
                Rc::default()
            };
        }
        let mut flat = FlatRecord { is_partial: record.is_only_declared(), ..FlatRecord::default() };
        let layout = if self.spend(1, depth) { self.layout(record) } else { Rc::default() };
        let moved =
            |field: &FlatField, by: u64| FlatField { bit_offset: field.bit_offset.saturating_add(by), ..field.clone() };
        for base in &layout.bases {
            let inner = self.flatten_within(&self.complete(base.ty), depth + 1);
            flat.is_partial |= inner.is_partial;
            flat.has_virtual_destructor |= inner.has_virtual_destructor;
            let Some(offset) = base.offset else { continue };
            let inherited = |field| FlatField { is_inherited: true, ..moved(field, offset.saturating_mul(8)) };
            flat.fields.extend(inner.fields.iter().map(inherited));
            if offset == 0 {
                flat.virtuals.extend(inner.virtuals.clone());
            }
        }
        for member in &layout.members {
            let (bit_offset, bits, ty) = (member.bit_offset, member.bits, member.ty);
            match member.name.clone() {
                Some(name) => flat.fields.push(FlatField { name, bit_offset, bits, ty, is_inherited: false }),
                None => {
                    let inner = self.flatten_within(&self.complete(ty), depth + 1);
                    flat.fields.extend(inner.fields.iter().map(|field| moved(field, bit_offset)));
                }
            }
        }
        flat.virtuals.extend(layout.virtuals.iter().map(|function| (function.slot, function.clone())));
        flat.has_virtual_destructor |= layout.has_virtual_destructor;
        let flat = Rc::new(flat);
        self.flattened.borrow_mut().insert(record.id, Rc::clone(&flat));
        flat
    }

    /// The scalars in a type, however they are named and grouped. `None` if some part is not known.
    pub(super) fn scalars(&self, id: TypeRef) -> Option<Vec<ScalarRun>> {
        let mut runs = Vec::new();
        self.add_scalars(id, 0, &mut runs, 0)?;
        runs.sort();
        runs.dedup();
        runs.dedup_by(|next, run| {
            let end = run.bit_offset.saturating_add(run.bits.saturating_mul(run.count));
            let goes_on = (next.bit_offset, next.class, next.bits) == (end, run.class, run.bits);
            run.count = run.count.saturating_add(if goes_on { next.count } else { 0 });
            goes_on
        });
        Some(runs)
    }

    fn add_scalars(&self, id: TypeRef, bit_offset: u64, runs: &mut Vec<ScalarRun>, depth: usize) -> Option<()> {
        let resolved = Some(self.complete(id)).filter(|_| self.spend(1, depth))?;
        let run = |class, size: u64, count| Some(ScalarRun { bit_offset, class, bits: size.checked_mul(8)?, count });
        match *resolved.ty {
            DebugType::Scalar { class: ScalarClass::Complex, size, .. } => {
                runs.push(run(ScalarClass::Float, size / 2, 2)?)
            }
            DebugType::Scalar { class, size, .. } => runs.push(run(class, size, 1)?),
            DebugType::Pointer { size, .. } | DebugType::Enum { size, .. } => {
                runs.push(run(ScalarClass::Integer, size, 1)?)
            }
            DebugType::Array { length: None, .. } => {}
            DebugType::Array { element, .. } => {
                let stride = self.size_of(element)?;
                let count = self.size_of(id)?.checked_div(stride)?;
                if let DebugType::Scalar { class: class @ (ScalarClass::Integer | ScalarClass::Float), .. } =
                    *self.resolve(element).ty
                {
                    runs.push(run(class, stride, count)?);
                    return Some(());
                }
                for index in 0..count.min(MAX_ELEMENTS_EXPANDED) {
                    self.add_scalars(
                        element,
                        bit_offset.checked_add(stride.checked_mul(index * 8)?)?,
                        runs,
                        depth + 1,
                    )?;
                }
            }
            DebugType::Record { .. } => {
                for field in &Some(self.flatten(&resolved)).filter(|flat| !flat.is_partial)?.fields {
                    let bit_offset = bit_offset.checked_add(field.bit_offset)?;
                    match field.bits {
                        Some(bits) => runs.push(ScalarRun { bit_offset, class: ScalarClass::Integer, bits, count: 1 }),
                        None => self.add_scalars(field.ty, bit_offset, runs, depth + 1)?,
                    }
                }
            }
            _ => return None,
        }
        Some(())
    }

    /// The element of an array, through every dimension, or else the type itself.
    pub(super) fn innermost_element(&self, id: TypeRef) -> ResolvedType {
        let (mut resolved, mut depth) = (self.resolve(id), 0);
        while let (DebugType::Array { element, .. }, true) = (&*resolved.ty, self.spend(0, depth)) {
            (resolved, depth) = (self.resolve(*element), depth + 1);
        }
        resolved
    }

    /// What is left of a type without its pointers and arrays.
    pub(super) fn innermost_target(&self, id: TypeRef) -> ResolvedType {
        let (mut resolved, mut depth) = (self.innermost_element(id), 0);
        while let (DebugType::Pointer { target, .. }, true) = (&*resolved.ty, self.spend(0, depth)) {
            (resolved, depth) = (self.innermost_element(*target), depth + 1);
        }
        resolved
    }

    /// Whether a value of this type is passed through a pointer. `None` if the file does not show it.
    pub(super) fn is_passed_by_reference(&self, id: TypeRef, depth: usize) -> Option<bool> {
        let resolved = self.complete(self.innermost_element(id).id);
        if !matches!(*resolved.ty, DebugType::Record { .. }) {
            return Some(false);
        }
        let layout = Some(self.layout(&resolved)).filter(|_| self.spend(1, depth))?;
        match layout.passing {
            Passing::ByValue => Some(false),
            Passing::ByReference => Some(true),
            Passing::Unknown => None,
            Passing::AsItsParts => {
                let parts =
                    layout.bases.iter().map(|base| base.ty).chain(layout.members.iter().map(|member| member.ty));
                let answers: Vec<_> = parts.map(|part| self.is_passed_by_reference(part, depth + 1)).collect();
                if answers.contains(&Some(true)) {
                    Some(true)
                } else {
                    answers.iter().all(Option::is_some).then_some(false)
                }
            }
        }
    }

    /// An upper bound on a type's alignment. `None` if the file does not show it.
    pub(super) fn alignment_bound(&self, id: TypeRef, depth: usize) -> Option<u64> {
        let resolved = self.complete(self.innermost_element(id).id);
        if !matches!(*resolved.ty, DebugType::Record { .. }) {
            return self.size_of(resolved.id);
        }
        let layout = Some(self.layout(&resolved)).filter(|_| self.spend(1, depth))?;
        let mut parts = layout.bases.iter().map(|base| base.ty).chain(layout.members.iter().map(|member| member.ty));
        parts.try_fold(layout.stated_alignment?, |largest, part| {
            Some(largest.max(self.alignment_bound(part, depth + 1)?))
        })
    }

    /// A short name for people, without qualifiers.
    pub(super) fn describe(&self, id: TypeRef) -> String {
        let (mut id, mut suffix) = (id, String::new());
        for _ in 0..MAX_LEVELS_DESCRIBED {
            let resolved = self.resolve(id);
            let name = match (&*resolved.ty, resolved.typedefs.first()) {
                (DebugType::Scalar { name, .. }, Some((typedef, _))) => &format!("{typedef} ({name})"),
                (_, Some((name, _))) | (DebugType::Scalar { name, .. }, _) => &**name,
                (DebugType::Record { name, .. } | DebugType::Enum { name, .. }, _) => {
                    name.as_deref().unwrap_or("<unnamed>")
                }
                (DebugType::Void, _) => "void",
                (DebugType::Function(_), _) => "function",
                (DebugType::Pointer { target, .. }, _) => {
                    suffix.insert(0, '*');
                    id = *target;
                    continue;
                }
                (DebugType::Array { element, .. }, _) => {
                    let count =
                        self.size_of(id).zip(self.size_of(*element)).and_then(|(all, one)| all.checked_div(one));
                    suffix += &format!("[{}]", count.map(|count| count.to_string()).unwrap_or_default());
                    id = *element;
                    continue;
                }
                (DebugType::Alias { .. } | DebugType::Unknown, _) => break,
            };
            return format!("{name}{suffix}");
        }
        format!("?{suffix}")
    }
}
