//! `extern-c-mismatch`: a C name on one side and a C++ name on the other.

use super::{SymbolPair, cxx_abi, namespace, string_abi};
use crate::binary::{SymbolKind, WindowsToolchain};
use crate::diagnose::Finding;
use crate::diagnose::details::Mismatch;
use crate::diagnose::details::VersionMark;
use crate::diagnose::offers::DefinitionIndex;
use crate::diagnose::runtime::is_standard_c;
use crate::diagnose::unit::{SymbolInUnit, UndefinedReference};
use crate::symbol::{CxxName, Mangling, StringAbi, SymbolRole};

const SAME_TYPES: &str = " if the two declarations have the same types, which a C name does not show";

pub(super) fn explain<'a>(
    want: &UndefinedReference<'a>,
    offers: &DefinitionIndex<'a>,
    is_eligible: &dyn Fn(&SymbolInUnit<'a>) -> bool,
) -> Option<Finding> {
    match &want.name {
        Some(name) => {
            let identifier = name.c_identifier()?;
            let is_it = |offer: &&SymbolInUnit<'a>| {
                is_eligible(offer) && offer.c_name().identifier == identifier && may_be(offer, name, offers)
            };
            let offer = offers.c_names(identifier).filter(is_it).min_by_key(|offer| offer.differs_in_import(want))?;
            Some(wanted_as_cxx(SymbolPair { want, offer }, name))
        }
        None if want.is_mangled() => None,
        None => {
            let forms = offers.mangled_forms(want.c_name().identifier);
            let fitting = forms.iter().filter(|(offer, name)| is_eligible(offer) && may_be(want, name, offers));
            let (offer, name) =
                fitting.min_by_key(|(offer, name)| (name.path.scope.is_some(), offer.differs_in_import(want)))?;
            Some(wanted_as_c(SymbolPair { want, offer }, name))
        }
    }
}

/// A method is no match. An Itanium name does not say that its scope is a class, but a capital or its other symbols do.
fn may_be(plain: &SymbolInUnit<'_>, name: &CxxName, offers: &DefinitionIndex<'_>) -> bool {
    let scope = name.path.scope.as_ref().and_then(|scope| scope.identifier.as_str());
    let may_be_method = name.mangling == Mangling::Itanium
        && scope.is_some_and(|it| it.starts_with(char::is_uppercase) || offers.has_class(it));
    let kinds_agree = match plain.symbol.kind {
        SymbolKind::Code => name.role == SymbolRole::Function,
        SymbolKind::Data | SymbolKind::ThreadLocal if plain.symbol.is_defined() => name.role == SymbolRole::Data,
        _ => true,
    };
    // `sycl::free` is a function of its own, and not a slip for libc's.
    let is_namesake = scope.is_some() && is_standard_c(plain.c_name().identifier);
    kinds_agree && !may_be_method && !is_namesake
}

/// Microsoft mangles global variables and MinGW does not, so there the cause is the compiler.
fn is_global_across_abis(plain: &SymbolInUnit<'_>, name: &CxxName) -> bool {
    (name.role, name.mangling) == (SymbolRole::Data, Mangling::Microsoft)
        && name.path.scope.is_none()
        && plain.unit.binary.windows_toolchain == Some(WindowsToolchain::Mingw)
}

/// Itanium mangles a global variable only to give it an ABI tag, so there the cause is the tag.
fn tag_of_global(name: &CxxName) -> Option<String> {
    let is_global = name.role == SymbolRole::Data && name.path.scope.is_none();
    name.path.abi_tags.first().filter(|_| is_global).map(ToString::to_string)
}

fn variable_hazard(name: &CxxName) -> Option<String> {
    crate::symbol::alias_hazards(name, name).first().map(ToString::to_string)
}

fn wanted_as_cxx(pair: SymbolPair<'_, '_>, name: &CxxName) -> Finding {
    match tag_of_global(name) {
        Some(tag) if tag == "cxx11" => return string_abi::explain(pair, StringAbi::New, StringAbi::Old),
        Some(tag) => return namespace::explain(pair, VersionMark::AbiTag, Some(tag), None),
        None => {}
    }
    if is_global_across_abis(pair.offer, name) {
        return cxx_abi::between(pair, WindowsToolchain::Msvc, variable_hazard(name));
    }
    let user = pair.want.file();
    pair.finding(Mismatch::WantedAsCxx).allows_alias(SAME_TYPES).help(format!(
        "put the declaration, or the #include of its header, inside `extern \"C\" {{ }}`, and rebuild {user}"
    ))
}

fn wanted_as_c(pair: SymbolPair<'_, '_>, name: &CxxName) -> Finding {
    match tag_of_global(name) {
        Some(tag) if tag == "cxx11" => return string_abi::explain(pair, StringAbi::Old, StringAbi::New),
        Some(tag) => return namespace::explain(pair, VersionMark::AbiTag, None, Some(tag)),
        None => {}
    }
    if is_global_across_abis(pair.want, name) {
        return cxx_abi::between(pair, WindowsToolchain::Mingw, variable_hazard(name));
    }
    let library = pair.offer.file();
    pair.finding(Mismatch::WantedAsC)
        .allows_alias(SAME_TYPES)
        .help(format!("declare it `extern \"C\"` where it is defined, and rebuild {library}"))
}
