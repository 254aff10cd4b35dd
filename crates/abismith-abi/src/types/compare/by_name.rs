//! Where the caller has no declaration, follows the library's types and looks up the caller's of the same names.

use super::sharing::PairedBy;
use super::values::FunctionRole;
use super::{Conflict, Effect, LayoutComparison, PathStep, SkippedType, TypePlace, TypeUse};
use crate::types::debug_info::ResolvedType;
use crate::types::model::{DebugType, TypeRef};
use crate::types::names::{base_name, identifier, is_source_file, standard_flavour};

impl LayoutComparison<'_, '_> {
    pub(super) fn by_name(&mut self, theirs: TypeRef, at: &TypePlace, role: FunctionRole) {
        if !self.may_go_on(at) {
            return;
        }
        let theirs = self.theirs.complete(theirs);
        match &*theirs.ty {
            DebugType::Pointer { target, .. } => self.by_name(*target, &at.behind_pointer(), FunctionRole::Callback),
            DebugType::Array { element, .. } => self.by_name(*element, &at.deeper(), role),
            DebugType::Function(function) => {
                let [of_this, of_parameters, of_result] = role.uses(self.theirs, function);
                let this =
                    function.this.filter(|_| role != FunctionRole::Virtual).map(|this| (this, PathStep::This, of_this));
                let parameters = function.parameters.iter().flatten().zip(1..);
                let parameters = parameters.map(|(id, position)| (*id, PathStep::Parameter(position), of_parameters));
                for (id, step, pointed) in
                    this.into_iter().chain(parameters).chain([(function.result, PathStep::Result, of_result)])
                {
                    self.by_name(id, &at.then(step, pointed), FunctionRole::Callback);
                }
            }
            DebugType::Scalar { .. } => self.typedef_by_name(&theirs, at),
            DebugType::Record { .. } | DebugType::Enum { .. } => {
                let (header, names) = (self.theirs.file_of(theirs.id), theirs.name().into_iter());
                let mut names = names.chain(theirs.typedefs.iter().map(|(name, _)| name));
                let ours = names.find_map(|name| self.ours.definition(name, header.as_deref()));
                match ours.filter(|ours| std::mem::discriminant(&*ours.ty) == std::mem::discriminant(&*theirs.ty)) {
                    _ if theirs.is_only_declared()
                        && theirs.name().is_none_or(|name| standard_flavour(name).is_none()) =>
                    {
                        self.skip(&theirs, SkippedType::OnlyDeclared)
                    }
                    Some(_) if theirs.is_only_declared() => None,
                    Some(ours) => self.if_shared(&ours, &theirs, at, PairedBy::Name),
                    None => self.if_included(&theirs, at).or_else(|| self.skip(&theirs, SkippedType::OnlyDeclared)),
                };
            }
            DebugType::Void | DebugType::Alias { .. } | DebugType::Unknown => {}
        }
    }

    /// A typedef such as `blas_int` counts only if both sides have it from a header of the same name.
    fn typedef_by_name(&mut self, theirs: &ResolvedType, at: &TypePlace) {
        let Some((name, typedef)) = theirs.typedefs.first() else { return };
        let Some(header) = self.theirs.file_of(*typedef).filter(|file| !is_source_file(file)) else { return };
        let is_from_header =
            |id: &TypeRef| self.ours.file_of(*id).is_some_and(|file| base_name(&file) == base_name(&header));
        if let Some(ours) = self.ours.named(name).into_iter().find(is_from_header) {
            self.reach(Some(&self.ours.resolve(ours)), theirs, at);
        }
    }

    /// The node of a class that the caller does not describe, if it has seen the class's header.
    pub(super) fn if_included(&mut self, theirs: &ResolvedType, at: &TypePlace) -> Option<usize> {
        let name = theirs.name().filter(|_| matches!(*theirs.ty, DebugType::Record { .. }))?;
        let is_included =
            || self.theirs.file_of(theirs.id).is_some_and(|file| !is_source_file(&file) && self.ours.includes(&file));
        (standard_flavour(name).is_some() || is_included()).then(|| self.reach(None, theirs, at))
    }

    /// The caller may still describe the types of its members and of its virtual functions.
    pub(super) fn undescribed_class(&mut self, theirs: &ResolvedType, at: &TypePlace) -> Option<Conflict> {
        if let Some(name) = theirs.name().filter(|name| standard_flavour(name).is_some()) {
            return self.other_flavour(name);
        }
        let flat = self.theirs.flatten(theirs);
        self.skip(theirs, SkippedType::OnlyDeclared);
        for function in flat.virtuals.values() {
            self.by_name(
                function.ty,
                &at.then(PathStep::Virtual(function.name.clone()), TypeUse::OtherPointer),
                FunctionRole::Virtual,
            );
        }
        for field in &flat.fields {
            let held = self.theirs.innermost_element(field.ty);
            if held.name().is_some_and(|name| standard_flavour(name).is_some()) {
                self.if_included(&held, &at.then(PathStep::Member(field.name.clone()), TypeUse::OtherPointer));
            }
        }
        None
    }

    /// A conflict if the caller has this standard class only from another build of the library.
    fn other_flavour(&self, theirs: &str) -> Option<Conflict> {
        let alike = self.ours.with_identifier(identifier(theirs));
        let mut names: Vec<_> = alike.keys().filter(|name| standard_flavour(name).is_some()).collect();
        names.sort();
        let is_debug_mode = |name: &&&String| name.starts_with("std::__debug::");
        let conflicts: Option<Vec<_>> = names.iter().map(|ours| Conflict::of_standard_names(ours, theirs)).collect();
        let first = names.iter().find(is_debug_mode).and_then(|ours| Conflict::of_standard_names(ours, theirs));
        Some(first.or(conflicts?.into_iter().next())?.with_effect(Effect::MayBreak))
    }
}
