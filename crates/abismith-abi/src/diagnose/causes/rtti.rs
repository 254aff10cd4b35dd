//! `rtti-mismatch`: a class whose vtable is there and whose type information is not.

use super::SymbolPair;
use crate::diagnose::Finding;
use crate::diagnose::details::Mismatch;
use crate::diagnose::offers::DefinitionIndex;
use crate::diagnose::unit::UndefinedReference;
use crate::symbol::{CxxName, Difference, SymbolRole};

pub(super) fn explain<'a>(want: &UndefinedReference<'a>, offers: &DefinitionIndex<'a>) -> Option<Finding> {
    let wanted =
        want.name.as_ref().filter(|name| matches!(name.role, SymbolRole::TypeInfo | SymbolRole::TypeInfoName))?;
    // A compiler emits the two together, unless it is told not to.
    let vtable = CxxName { role: SymbolRole::Vtable, ..wanted.clone() };
    let (offer, _) =
        offers.entities(&vtable).into_iter().find(|(_, name)| vtable.difference(name) == Difference::Same)?;
    let pair = SymbolPair { want, offer };
    let (user, library) = pair.files();
    let finding = pair.finding(Mismatch::NoRtti);
    Some(
        finding
            .needs_rebuild("there is nothing to point it at")
            .help(format!("rebuild {user} with -fno-rtti, or {library} with -frtti")),
    )
}
