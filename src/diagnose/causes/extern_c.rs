//! `extern-c-mismatch`: a C name on one side and a C++ name on the other.

use super::{Pair, cxx_abi};
use crate::binary::{SymbolKind, WindowsToolchain};
use crate::diagnose::offers::Offers;
use crate::diagnose::unit::{Sited, Want};
use crate::diagnose::{Code, Finding};
use crate::symbol::{CxxName, Mangling, Role};

const SAME_TYPES: &str = " if the two declarations have the same types, which a C name does not show";

pub(super) fn explain<'a>(
    want: &Want<'a>,
    offers: &Offers<'a>,
    is_eligible: &dyn Fn(&Sited<'a>) -> bool,
) -> Option<Finding> {
    match &want.name {
        Some(name) => {
            let identifier = name.c_identifier()?;
            let is_it = |offer: &&Sited<'a>| {
                is_eligible(offer) && offer.c_name().identifier == identifier && may_be(offer, name)
            };
            let offer = offers.c_names(identifier).filter(is_it).min_by_key(|offer| offer.differs_in_import(want))?;
            Some(wanted_as_cxx(Pair { want, offer }, name))
        }
        None if want.is_mangled() => None,
        None => {
            let forms = offers.mangled_forms(want.c_name().identifier);
            let fitting = forms.iter().filter(|(offer, name)| is_eligible(offer) && may_be(want, name));
            let (offer, name) =
                fitting.min_by_key(|(offer, name)| (name.path.scope.is_some(), offer.differs_in_import(want)))?;
            Some(wanted_as_c(Pair { want, offer }, name))
        }
    }
}

/// A scope may be a class, and a method is no match. Scopes are told apart only by the habit of capitalising classes.
fn may_be(plain: &Sited<'_>, name: &CxxName) -> bool {
    let scope = name.path.scope.as_ref().and_then(|scope| scope.identifier.as_str());
    let may_be_method =
        name.mangling == Mangling::Itanium && scope.is_some_and(|it| it.starts_with(char::is_uppercase));
    let kinds_agree = match plain.symbol.kind {
        SymbolKind::Code => name.role == Role::Function,
        SymbolKind::Data | SymbolKind::ThreadLocal if plain.symbol.is_defined() => name.role == Role::Data,
        _ => true,
    };
    kinds_agree && !may_be_method
}

/// Microsoft mangles global variables and MinGW does not, so there the cause is the compiler.
fn is_global_across_abis(plain: &Sited<'_>, name: &CxxName) -> bool {
    (name.role, name.mangling) == (Role::Data, Mangling::Microsoft)
        && name.path.scope.is_none()
        && plain.unit.binary.windows_toolchain == Some(WindowsToolchain::Mingw)
}

fn variable_hazard(name: &CxxName) -> Option<String> {
    crate::symbol::alias_hazards(name, name).first().map(ToString::to_string)
}

fn wanted_as_cxx(pair: Pair<'_, '_>, name: &CxxName) -> Finding {
    if is_global_across_abis(pair.offer, name) {
        return cxx_abi::between(pair, WindowsToolchain::Msvc, variable_hazard(name));
    }
    let (user, library) = pair.files();
    pair.finding(Code::ExternCMismatch, format!("{user} wants a C++ name, but {library} offers a C name"))
        .allows_alias(SAME_TYPES)
        .help(format!(
            "put the declaration, or the #include of its header, inside `extern \"C\" {{ }}`, and rebuild {user}"
        ))
}

fn wanted_as_c(pair: Pair<'_, '_>, name: &CxxName) -> Finding {
    if is_global_across_abis(pair.want, name) {
        return cxx_abi::between(pair, WindowsToolchain::Mingw, variable_hazard(name));
    }
    let (user, library) = pair.files();
    pair.finding(Code::ExternCMismatch, format!("{user} wants a C name, but {library} offers a C++ name"))
        .allows_alias(SAME_TYPES)
        .help(format!("declare it `extern \"C\"` where it is defined, and rebuild {library}"))
}
