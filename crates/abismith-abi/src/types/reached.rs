//! The standard types that a class holds, or that its virtual functions take and return.

use std::collections::{HashSet, VecDeque};
use std::rc::Rc;

use super::debug_info::DebugInfo;
use super::model::{DebugType, TypeRef};
use super::names::standard_flavour;

pub struct HeldStandardType {
    /// With its template arguments.
    pub name: String,
    /// Such as `Options::limits`.
    pub holder: String,
}

/// Looks in the class of this name, in its bases, and in the classes that its members and virtual functions have.
pub fn standard_types_held(info: &DebugInfo<'_>, class: &str) -> Vec<HeldStandardType> {
    let (mut found, mut seen) = (Vec::new(), HashSet::new());
    let mut queue: VecDeque<(TypeRef, Rc<str>)> =
        info.definition(class, None).map(|it| (it.id, class.into())).into_iter().collect();
    info.renew_steps();
    while let Some((id, holder)) = queue.pop_front() {
        let resolved = info.complete(info.innermost_element(id).id);
        match (&*resolved.ty, resolved.name()) {
            (DebugType::Record { .. }, Some(name)) if standard_flavour(name).is_some() => {
                found.push(HeldStandardType { name: name.to_string(), holder: holder.to_string() });
            }
            _ if !seen.insert(resolved.id) => {}
            (DebugType::Record { .. }, name) => {
                let (flat, class) = (info.flatten(&resolved), name.unwrap_or(&holder));
                let bases =
                    info.layout(&resolved).bases.iter().map(|base| (base.ty, Rc::clone(class))).collect::<Vec<_>>();
                let members =
                    flat.fields.iter().filter(|field| !field.is_inherited).map(|field| (field.ty, &field.name));
                let parts = members.chain(flat.virtuals.values().map(|function| (function.ty, &function.name)));
                queue.extend(parts.map(|(ty, part)| (ty, format!("{class}::{part}").into())).chain(bases));
            }
            // What a virtual function takes by pointer crosses too. What a member points to may stay private.
            (DebugType::Function(function), _) => {
                let parts = function.parameters.iter().flatten().chain([&function.result]);
                queue.extend(parts.map(|part| (info.innermost_target(*part).id, Rc::clone(&holder))));
            }
            _ => {}
        }
    }
    found
}
