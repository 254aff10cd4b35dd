//! `extern-c-mismatch`: a C name on one side and a C++ name on the other.

use super::{SymbolPair, cxx_abi, namespace, string_abi};
use crate::binary::{SymbolKind, WindowsToolchain};
use crate::diagnose::Finding;
use crate::diagnose::definition_index::DefinitionIndex;
use crate::diagnose::details::Mismatch;
use crate::diagnose::details::VersionMark;
use crate::diagnose::runtime::is_standard_c;
use crate::diagnose::unit::{SymbolInUnit, UndefinedReference};
use crate::symbol::{CxxName, Mangling, StringAbi, SymbolRole};

const SAME_TYPES: &str = " if the two declarations have the same types, which a C name does not show";

pub(super) fn explain<'a>(
    reference: &UndefinedReference<'a>,
    definitions: &DefinitionIndex<'a>,
    is_eligible: &dyn Fn(&SymbolInUnit<'a>) -> bool,
) -> Option<Finding> {
    match &reference.name {
        Some(name) => {
            let identifier = name.c_identifier()?;
            let is_match = |definition: &&SymbolInUnit<'a>| {
                is_eligible(definition)
                    && definition.c_name().identifier == identifier
                    && may_be_same_entity(definition, name, definitions)
            };
            let definition = definitions
                .c_names(identifier)
                .filter(is_match)
                .min_by_key(|definition| definition.differs_in_import(reference))?;
            Some(wanted_as_cxx(SymbolPair { reference, definition }, name))
        }
        None if reference.is_mangled() => None,
        None => {
            let forms = definitions.mangled_forms(reference.c_name().identifier);
            let matching = forms.iter().filter(|(definition, name)| {
                is_eligible(definition) && may_be_same_entity(reference, name, definitions)
            });
            let (definition, name) = matching.min_by_key(|(definition, name)| {
                (name.path.scope.is_some(), definition.differs_in_import(reference))
            })?;
            Some(wanted_as_c(SymbolPair { reference, definition }, name))
        }
    }
}

/// Whether the C symbol `plain` and the C++ `name` may be the same entity. A method never is. An Itanium name does not
/// say whether its scope is a class, so that is inferred from a capital letter or from the scope's other symbols.
fn may_be_same_entity(plain: &SymbolInUnit<'_>, name: &CxxName, definitions: &DefinitionIndex<'_>) -> bool {
    let scope = name.path.scope.as_ref().and_then(|scope| scope.identifier.as_str());
    let may_be_method = name.mangling == Mangling::Itanium
        && scope.is_some_and(|it| it.starts_with(char::is_uppercase) || definitions.has_class(it));
    let kinds_agree = match plain.symbol.kind {
        SymbolKind::Code => name.role == SymbolRole::Function,
        SymbolKind::Data | SymbolKind::ThreadLocal if plain.symbol.is_defined() => name.role == SymbolRole::Data,
        _ => true,
    };
    // `sycl::free` is a separate function, not a wrongly declared `free` from libc.
    let shares_libc_name = scope.is_some() && is_standard_c(plain.c_name().identifier);
    kinds_agree && !may_be_method && !shares_libc_name
}

/// Microsoft mangles global variables and MinGW does not, so for a global the cause is the compiler ABI.
fn is_global_across_abis(plain: &SymbolInUnit<'_>, name: &CxxName) -> bool {
    (name.role, name.mangling) == (SymbolRole::Data, Mangling::Microsoft)
        && name.path.scope.is_none()
        && plain.unit.binary.windows_toolchain == Some(WindowsToolchain::Mingw)
}

/// Itanium mangles a global variable only to give it an ABI tag, so for a global the cause is the tag.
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
    if is_global_across_abis(pair.definition, name) {
        return cxx_abi::mismatch(pair, WindowsToolchain::Msvc, variable_hazard(name));
    }
    let user = pair.reference.file();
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
    if is_global_across_abis(pair.reference, name) {
        return cxx_abi::mismatch(pair, WindowsToolchain::Mingw, variable_hazard(name));
    }
    let library = pair.definition.file();
    pair.finding(Mismatch::WantedAsC)
        .allows_alias(SAME_TYPES)
        .help(format!("declare it `extern \"C\"` where it is defined, and rebuild {library}"))
}
