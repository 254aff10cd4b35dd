//! Compares two values of any type, and the signatures of functions.

use super::{Conflict, Effect, LayoutCause, LayoutComparison, PathStep, TypePlace, TypeUse, report};
use crate::binary::BinaryFormat;
use crate::types::debug_info::{DebugInfo, ResolvedType};
use crate::types::model::{DebugType, FunctionType, ScalarClass, TypeRef};

pub(super) enum Comparison {
    Same,
    /// A named type that the value holds has a conflict, which is reported for that type.
    Inherited,
    Differs(Conflict),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FunctionRole {
    /// Its name says nothing of its types.
    Exported,
    /// Its name has its parameters' types.
    Mangled,
    Constructor,
    Virtual,
    Callback,
}

impl FunctionRole {
    /// How the targets of `this`, of the parameters and of the result cross.
    pub(super) fn uses(self, info: &DebugInfo<'_>, function: &FunctionType) -> [TypeUse; 3] {
        let target = |id| match *info.resolve(id).ty {
            DebugType::Pointer { target, .. } => info.resolve(target).name().cloned(),
            _ => None,
        };
        // A function that returns what it was given does not make it.
        let result = target(function.result);
        let given = || function.this.iter().chain(function.parameters.iter().flatten());
        let is_given = result.is_some() && given().any(|parameter| target(*parameter) == result);
        let made = if is_given { TypeUse::OtherPointer } else { TypeUse::PointerFromLibrary };
        match self {
            Self::Callback => [TypeUse::OtherPointer, TypeUse::PointerToCallback, TypeUse::OtherPointer],
            // The caller has made room for the object.
            Self::Constructor => [TypeUse::ByValue, TypeUse::PointerFromCaller, TypeUse::OtherPointer],
            _ => [TypeUse::PointerFromCaller, TypeUse::PointerFromCaller, made],
        }
    }
}

impl LayoutComparison<'_, '_> {
    pub(super) fn values(&mut self, ours: TypeRef, theirs: TypeRef, at: &TypePlace) -> Comparison {
        self.values_as(ours, theirs, at, FunctionRole::Callback)
    }

    pub(super) fn values_as(
        &mut self,
        ours: TypeRef,
        theirs: TypeRef,
        at: &TypePlace,
        role: FunctionRole,
    ) -> Comparison {
        use DebugType::{Array, Enum, Function, Pointer, Record, Unknown};
        if !self.may_go_on(at) {
            return Comparison::Same;
        }
        let (one, other) = (self.ours.resolve(ours), self.theirs.resolve(theirs));
        let conflict = match (&*one.ty, &*other.ty) {
            (Unknown, _) | (_, Unknown) => None,
            (Function(our_function), Function(their_function)) => {
                self.signatures(our_function, their_function, at, role)
            }
            // A symbol that changes its kind is found from the symbol tables.
            (Function(_), _) | (_, Function(_)) => None,
            (Pointer { target, .. }, Pointer { target: its_target, .. }) => {
                let conflict = self.targets(*target, *its_target, &at.behind_pointer());
                // Where the targets are the conflict, it is the pointers that people know.
                let is_of_targets = !matches!(*self.ours.innermost_target(ours).ty, Function(_));
                conflict.map(|it| if is_of_targets { self.of_types(ours, theirs, at).caused_by(it.cause) } else { it })
            }
            (Record { .. }, Record { .. }) | (Enum { .. }, Enum { .. }) => {
                let Some(node) = self.named_types(&one, &other, at) else { return Comparison::Same };
                let node = &self.nodes[node];
                let has_conflict = node.conflict.as_ref().is_some_and(|conflict| conflict.effect != Effect::Harmless);
                return if has_conflict || node.holds_a_conflict { Comparison::Inherited } else { Comparison::Same };
            }
            (Array { .. }, Array { .. }) => {
                let elements = (self.ours.innermost_element(ours), self.theirs.innermost_element(theirs));
                let is_buffer = self.is_bytes(self.ours, ours) || self.is_bytes(self.theirs, theirs);
                match if is_buffer {
                    Comparison::Same
                } else {
                    self.values(elements.0.written(), elements.1.written(), &at.deeper())
                } {
                    Comparison::Same => {
                        let sizes = self.ours.size_of(ours).zip(self.theirs.size_of(theirs));
                        sizes.is_some_and(|(one, other)| one != other).then(|| self.of_types(ours, theirs, at))
                    }
                    Comparison::Differs(conflict) => Some(self.of_types(ours, theirs, at).caused_by(conflict.cause)),
                    Comparison::Inherited => return Comparison::Inherited,
                }
            }
            (Pointer { target, .. }, _) if is_the_target(self.ours, *target, &other) => {
                Some(self.of_types(ours, theirs, at))
            }
            (_, Pointer { target, .. }) if is_the_target(self.theirs, *target, &one) => {
                Some(self.of_types(ours, theirs, at))
            }
            _ => self.scalars(&one, &other, at),
        };
        conflict.map_or(Comparison::Same, Comparison::Differs)
    }

    /// Compares values that are not both records, by the scalars in them.
    pub(super) fn scalars(&self, ours: &ResolvedType, theirs: &ResolvedType, at: &TypePlace) -> Option<Conflict> {
        let (size, its_size) = (self.ours.size_of(ours.id)?, self.theirs.size_of(theirs.id)?);
        let is_float = |it: &ResolvedType| matches!(*it.ty, DebugType::Scalar { class: ScalarClass::Float, .. });
        let is_same = size == its_size
            && (self.is_bytes(self.ours, ours.id) && !is_float(theirs)
                || self.is_bytes(self.theirs, theirs.id) && !is_float(ours)
                || self.ours.scalars(ours.id)? == self.theirs.scalars(theirs.id)?);
        (!is_same).then(|| {
            self.of_types(ours.written(), theirs.written(), at).caused_by(LayoutCause::of_scalars(ours, theirs))
        })
    }

    fn is_bytes(&self, info: &DebugInfo<'_>, id: TypeRef) -> bool {
        matches!(*info.innermost_element(id).ty, DebugType::Scalar { class: ScalarClass::Integer, size: 1, .. })
    }

    fn of_types(&self, ours: TypeRef, theirs: TypeRef, at: &TypePlace) -> Conflict {
        let (mut one, mut other) = (self.ours.describe(ours), self.theirs.describe(theirs));
        if one == other {
            let sized = |info: &DebugInfo<'_>, id, name| match info.size_of(info.innermost_target(id).id) {
                Some(size) => format!("{name}, of {size} bytes"),
                None => name,
            };
            (one, other) = (sized(self.ours, ours, one), sized(self.theirs, theirs, other));
        }
        Conflict::new(report::aspect("the type", &at.steps), one, other)
    }

    /// A pointer to `void`, to bytes or to another kind of thing is how C says "anything".
    fn targets(&mut self, ours: TypeRef, theirs: TypeRef, at: &TypePlace) -> Option<Conflict> {
        use DebugType::{Array, Enum, Function, Pointer, Record, Scalar};
        let (one, other) = (self.ours.resolve(ours), self.theirs.resolve(theirs));
        let (ours, theirs) = match (&*one.ty, &*other.ty) {
            (Record { .. }, Record { .. }) | (Pointer { .. }, Pointer { .. }) | (Function(_), Function(_)) => {
                (ours, theirs)
            }
            (Array { .. }, Array { .. }) | (Scalar { .. } | Enum { .. }, Scalar { .. } | Enum { .. }) => (ours, theirs),
            (Scalar { .. }, Array { .. }) => (ours, self.theirs.innermost_element(theirs).id),
            (Array { .. }, Scalar { .. }) => (self.ours.innermost_element(ours).id, theirs),
            (Scalar { size: 2.., .. }, Record { size: Some(_), .. })
            | (Record { size: Some(_), .. }, Scalar { size: 2.., .. })
                if !self.is_of_a_caller() && (matches!(*one.ty, Scalar { .. }) || self.is_public(&one)) =>
            {
                (ours, theirs)
            }
            (Pointer { .. }, Record { .. } | Scalar { .. }) | (Record { .. } | Scalar { .. }, Pointer { .. }) => {
                return Some(self.of_types(ours, theirs, at));
            }
            _ => return None,
        };
        match self.values(ours, theirs, at) {
            Comparison::Differs(conflict) => Some(conflict),
            Comparison::Same | Comparison::Inherited => None,
        }
    }

    /// Every part is compared, as each may reach other types. The first conflict is returned.
    pub(super) fn signatures(
        &mut self,
        ours: &FunctionType,
        theirs: &FunctionType,
        at: &TypePlace,
        role: FunctionRole,
    ) -> Option<Conflict> {
        let [of_this, of_parameters, of_result] = role.uses(self.theirs, theirs);
        let (is_fortran, is_named) =
            (ours.is_fortran || theirs.is_fortran, matches!(role, FunctionRole::Mangled | FunctionRole::Constructor));
        let mut conflicts = Vec::new();
        match (ours.this, theirs.this) {
            (Some(_), Some(_)) if role == FunctionRole::Virtual => {}
            (Some(one), Some(other)) => _ = self.values(one, other, &at.then(PathStep::This, of_this)),
            (one, other) if one.is_some() != other.is_some() && is_named => {
                let kind =
                    |this: Option<TypeRef>| if this.is_some() { "a member function" } else { "a static function" };
                conflicts.push(Conflict::new("it", kind(one), kind(other)));
            }
            _ => {}
        }
        if let (Some(one), Some(other)) = (&ours.parameters, &theirs.parameters) {
            // C code declares Fortran's hidden lengths or leaves them out, and a variadic function takes anything.
            let has_the_lengths = if theirs.is_fortran { one.len() >= other.len() } else { one.len() <= other.len() };
            let is_loose = is_fortran && has_the_lengths || ours.is_variadic != theirs.is_variadic;
            let may_differ = is_named || is_loose && self.is_of_a_caller();
            let count = |function: &FunctionType, count: usize| {
                format!("{count}{}", if function.is_variadic { " or more" } else { "" })
            };
            if (one.len(), ours.is_variadic) != (other.len(), theirs.is_variadic) && !may_differ {
                let aspect = report::aspect("the number of parameters", &at.steps);
                conflicts.push(Conflict::new(aspect, count(ours, one.len()), count(theirs, other.len())));
            } else if one.len() == other.len() || !is_named {
                for (position, (&one, &other)) in one.iter().zip(other).enumerate() {
                    let at = at.then(PathStep::Parameter(position + 1), of_parameters);
                    conflicts.extend(match (ours.is_fortran, theirs.is_fortran) {
                        (false, false) => self.passed(one, other, &at, None),
                        _ => self.fortran_argument(one, other, &at),
                    });
                }
            }
        }
        let at = at.then(PathStep::Result, of_result);
        let is_record = |info: &DebugInfo<'_>, id| matches!(*info.resolve(id).ty, DebugType::Record { .. });
        conflicts.extend(match (&*self.ours.resolve(ours.result).ty, &*self.theirs.resolve(theirs.result).ty) {
            (DebugType::Void, DebugType::Void) | (DebugType::Unknown, _) | (_, DebugType::Unknown) => None,
            // A caller may ignore a scalar in a register, but not a record that needs room.
            (DebugType::Void, _) if !is_record(self.theirs, theirs.result) && role != FunctionRole::Callback => None,
            (_, DebugType::Void)
                if !is_record(self.ours, ours.result)
                    && (role == FunctionRole::Callback || is_fortran || ours.parameters.is_none()) =>
            {
                None
            }
            (DebugType::Void, _) | (_, DebugType::Void) => Some(self.of_types(ours.result, theirs.result, &at)),
            _ => self.passed(
                ours.result,
                theirs.result,
                &at,
                Some([ours.returns_through_memory, theirs.returns_through_memory]),
            ),
        });
        conflicts.into_iter().next()
    }

    /// Compares a parameter or, with `as_result`, a result that its functions may say is returned through memory.
    fn passed(
        &mut self,
        ours: TypeRef,
        theirs: TypeRef,
        at: &TypePlace,
        as_result: Option<[Option<bool>; 2]>,
    ) -> Option<Conflict> {
        match self.values(ours, theirs, at) {
            Comparison::Differs(conflict) => return Some(conflict),
            Comparison::Inherited => return None,
            Comparison::Same => {}
        }
        let (one, other) = (self.ours.complete(ours), self.theirs.complete(theirs));
        let (DebugType::Record { size: Some(size), .. }, DebugType::Record { size: Some(_), .. }) =
            (&*one.ty, &*other.ty)
        else {
            return None;
        };
        // Whatever does not fit in registers goes through memory anyway, except for an argument outside Windows.
        let could_be_direct = match self.theirs.format {
            BinaryFormat::Coff => matches!(size, 1 | 2 | 4 | 8),
            _ => as_result.is_none() || *size <= 16,
        };
        let [stated, its_stated] = as_result.unwrap_or_default();
        let is_indirect = stated.or_else(|| self.ours.is_passed_by_reference(ours, 0))?;
        let is_theirs_indirect = its_stated.or_else(|| self.theirs.is_passed_by_reference(theirs, 0))?;
        if could_be_direct && is_indirect != is_theirs_indirect {
            let way = |is_indirect| if is_indirect { "through a pointer" } else { "in registers or on the stack" };
            let conflict = Conflict::new("the way it is passed", way(is_indirect), way(is_theirs_indirect));
            let node = self.reach(Some(&one), &other, at);
            self.nodes[node].conflict = Some(conflict.caused_by(LayoutCause::SpecialMembers));
        }
        None
    }

    /// Only numbers are compared, whether C points to them or passes them by value.
    fn fortran_argument(&self, ours: TypeRef, theirs: TypeRef, at: &TypePlace) -> Option<Conflict> {
        let (one, other) = (self.ours.innermost_target(ours), self.theirs.innermost_target(theirs));
        let (DebugType::Scalar { class, size: 2.., .. }, DebugType::Scalar { class: its_class, size: 2.., .. }) =
            (&*one.ty, &*other.ty)
        else {
            return None;
        };
        // C code often passes complex numbers as pairs of reals.
        let is_mixed = (*class == ScalarClass::Complex) != (*its_class == ScalarClass::Complex);
        self.scalars(&one, &other, at).filter(|_| !is_mixed)
    }
}

/// Whether one side has a value where the other points to such a value. An integer may stand for any other pointer.
fn is_the_target(info: &DebugInfo<'_>, target: TypeRef, value: &ResolvedType) -> bool {
    let target = info.resolve(target);
    match (&*target.ty, &*value.ty) {
        (DebugType::Scalar { size, .. }, DebugType::Scalar { size: its_size, .. }) => size == its_size,
        (DebugType::Record { .. }, DebugType::Record { .. }) => {
            target.name().is_some() && target.name() == value.name()
        }
        _ => false,
    }
}
