//! `untested-std-type`: a name in Microsoft's mangling that has one of libc++'s own types in it.
//!
//! abismith's MSVC toolchain gives only some standard types Microsoft's names, and leaves the others in `std::__1`.

use std::collections::BTreeSet;

use super::SymbolPair;
use crate::diagnose::Finding;
use crate::diagnose::details::Mismatch;
use crate::symbol::{CxxName, Mangling, Path, Type};

pub(super) fn explain(pair: SymbolPair<'_, '_>, wanted: &CxxName, offered: &CxxName) -> Option<Finding> {
    let (user, library) = pair.files();
    let (ours, types) = match (libcxx_classes(wanted)?, libcxx_classes(offered)?) {
        (types, none) if none.is_empty() && !types.is_empty() => (user, types),
        (none, types) if none.is_empty() && !types.is_empty() => (library, types),
        _ => return None,
    };
    let mismatch = Mismatch::UnportedTypes { types: types.into_iter().collect(), is_in_caller: ours == user };
    Some(
        pair.finding(mismatch)
            .needs_rebuild("libc++ and Microsoft's library lay the type out differently")
            .note("without Microsoft's SDK, only the standard types that docs/msvc.md lists have Microsoft's layout")
            .help(format!("keep the type out of the call, or build {ours} with --msvc-sdk")),
    )
}

/// The outermost classes of `std::__1` in a name. It is `None` for a name in another mangling.
fn libcxx_classes(name: &CxxName) -> Option<BTreeSet<String>> {
    let (mut classes, mut arguments) = (BTreeSet::new(), BTreeSet::new());
    name.visit_types(&mut |inner| {
        let Type::Named(_, path) = inner else { return };
        let Some(class) = libcxx_class(path) else { return };
        classes.extend(class.identifier.as_str().map(str::to_owned));
        // Helpers such as `std::less` come with a container, and are not what the user wrote.
        for argument in class.arguments.iter().flatten() {
            argument.visit(&mut |inner| {
                if let Type::Named(_, path) = inner {
                    let other = libcxx_class(path).and_then(|it| it.identifier.as_str());
                    arguments.extend(other.filter(|it| Some(*it) != class.identifier.as_str()).map(str::to_owned));
                }
            });
        }
    });
    let outermost: BTreeSet<_> = classes.difference(&arguments).cloned().collect();
    (name.mangling == Mangling::Microsoft).then_some(if outermost.is_empty() { classes } else { outermost })
}

fn libcxx_class(path: &Path) -> Option<&Path> {
    match Vec::from_iter(path.ancestry())[..] {
        [.., class, inner, outer]
            if (outer.identifier.as_str(), inner.identifier.as_str()) == (Some("std"), Some("__1")) =>
        {
            Some(class)
        }
        _ => None,
    }
}
