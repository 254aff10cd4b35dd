//! `rtti-mismatch`: a class whose vtable is there and whose type information is not.

use super::Pair;
use crate::diagnose::Finding;
use crate::diagnose::details::Mismatch;
use crate::diagnose::offers::Offers;
use crate::diagnose::unit::Want;
use crate::symbol::{CxxName, Difference, Role};

pub(super) fn explain<'a>(want: &Want<'a>, offers: &Offers<'a>) -> Option<Finding> {
    let wanted = want.name.as_ref().filter(|name| matches!(name.role, Role::TypeInfo | Role::TypeInfoName))?;
    // A compiler emits the two together, unless it is told not to.
    let vtable = CxxName { role: Role::Vtable, ..wanted.clone() };
    let (offer, _) =
        offers.entities(&vtable).into_iter().find(|(_, name)| vtable.difference(name) == Difference::Same)?;
    let pair = Pair { want, offer };
    let (user, library) = pair.files();
    let finding = pair.finding(Mismatch::NoRtti);
    Some(
        finding
            .needs_rebuild("there is nothing to point it at")
            .help(format!("rebuild {user} with -fno-rtti, or {library} with -frtti")),
    )
}
