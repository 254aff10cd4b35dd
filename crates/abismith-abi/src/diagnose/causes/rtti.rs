//! `rtti-mismatch`: a class has a vtable but no type information.

use super::SymbolPair;
use crate::diagnose::Finding;
use crate::diagnose::definition_index::DefinitionIndex;
use crate::diagnose::details::Mismatch;
use crate::diagnose::unit::UndefinedReference;
use crate::symbol::{CxxName, Difference, SymbolRole};

pub(super) fn explain<'a>(reference: &UndefinedReference<'a>, definitions: &DefinitionIndex<'a>) -> Option<Finding> {
    let wanted =
        reference.name.as_ref().filter(|name| matches!(name.role, SymbolRole::TypeInfo | SymbolRole::TypeInfoName))?;
    // A compiler emits the two together, unless it is told not to.
    let vtable = CxxName { role: SymbolRole::Vtable, ..wanted.clone() };
    let (definition, _) =
        definitions.entities(&vtable).into_iter().find(|(_, name)| vtable.difference(name) == Difference::Same)?;
    let pair = SymbolPair { reference, definition };
    let (user, library) = pair.files();
    let finding = pair.finding(Mismatch::NoRtti);
    Some(
        finding
            .needs_rebuild("there is nothing to point it at")
            .help(format!("rebuild {user} with -fno-rtti, or {library} with -frtti")),
    )
}
