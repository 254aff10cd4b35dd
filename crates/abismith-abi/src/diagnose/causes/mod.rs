//! One file for each cause, and the order in which they are tried: the most fundamental first.

mod calling_convention;
pub(super) mod conflicts;
mod crt;
mod cxx_abi;
mod decoration;
pub(super) mod default_library;
mod dllimport;
pub(super) mod duplicate;
mod extern_c;
mod hidden;
pub(super) mod incompatible;
pub(super) mod libc;
mod macros;
pub(super) mod missing;
pub(super) mod missing_library;
mod namespace;
mod rtti;
pub(super) mod signature;
mod stdlib;
pub(super) mod string_abi;
pub(super) mod system_library;
mod unported_type;
pub(super) mod version;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::definition_index::DefinitionIndex;
use super::runtime::{ForeignRuntime, Runtime};
use super::unit::{SymbolInUnit, UndefinedReference, Unit};
use super::{Code, Evidence, Finding, Findings};
use crate::binary::{Binding, WindowsToolchain};
use crate::diagnose::details::Details;
use crate::diagnose::details::Mismatch;
use crate::diagnose::details::RuntimeMismatch;
use crate::diagnose::details::VersionMark;
use crate::symbol::{CNameDifference, Difference, SignatureDifference, best_match};

/// The link or load in which the undefined references occur.
pub(super) struct LinkContext<'a, 's> {
    pub(super) consumer: &'s Unit<'a>,
    pub(super) runtime: &'s Runtime,
    pub(super) units: &'s [Rc<Unit<'a>>],
    /// The definitions that something binds to.
    pub(super) used: HashSet<&'a str>,
}

/// An undefined reference, and the definition that it was probably meant to bind to.
#[derive(Clone, Copy)]
struct SymbolPair<'a, 'p> {
    reference: &'p UndefinedReference<'a>,
    definition: &'p SymbolInUnit<'a>,
}

impl SymbolPair<'_, '_> {
    fn files(&self) -> (&str, &str) {
        (self.reference.file(), self.definition.file())
    }

    fn finding(&self, mismatch: Mismatch) -> Finding {
        let details = Details::Counterpart { library: self.definition.file().to_owned(), mismatch };
        Finding::new(self.reference.file(), details).with_evidence([self.reference.evidence(Some(self.definition))])
    }
}

fn with_difference(mut finding: Finding, difference: String) -> Finding {
    let described = |evidence| Evidence { difference: Some(difference.clone()), ..evidence };
    finding.symbols = finding.symbols.into_iter().map(described).collect();
    finding
}

fn runtime_finding(file: &str, mismatch: RuntimeMismatch) -> Finding {
    Finding::new(file, Details::Runtime(mismatch))
}

fn windows_triple(unit: &Unit<'_>, toolchain: WindowsToolchain) -> String {
    let system = if toolchain == WindowsToolchain::Mingw { "w64-mingw32" } else { "pc-windows-msvc" };
    format!("{}-{system}", unit.binary.target.cpu_name())
}

/// Reports every undefined reference that has a known cause, and returns the rest.
pub(super) fn explain<'a>(
    references: Vec<UndefinedReference<'a>>,
    context: &LinkContext<'a, '_>,
    findings: &mut Findings,
) -> Vec<UndefinedReference<'a>> {
    if references.is_empty() {
        return references;
    }
    let (compatible, incompatible_units) =
        context.units.iter().cloned().partition(|unit| incompatible::check(context.consumer, unit).is_none());
    let (definitions, incompatible_definitions) =
        (DefinitionIndex::new(compatible), DefinitionIndex::new(incompatible_units));
    let mut unexplained = Vec::new();
    let mut across_abis: HashMap<String, Finding> = HashMap::new();
    for reference in references {
        let finding = incompatible::explain(&reference, context.consumer, &incompatible_definitions)
            .or_else(|| explain_by_runtime(&reference, context))
            .or_else(|| explain_by_counterpart(&reference, context, &definitions));
        // Libraries carry private copies of the compiler's support routines, so a match with one is a coincidence.
        let may_be_coincidence =
            |code| matches!(code, Code::SymbolHidden | Code::NameDecoration | Code::MissingLibrary);
        let finding =
            finding.filter(|finding| !(may_be_coincidence(finding.code) && context.runtime.may_provide(&reference)));
        let Some(finding) = finding else {
            unexplained.extend((!context.runtime.may_provide(&reference)).then_some(reference));
            continue;
        };
        if let Some(scope) = reference.outermost_scope().filter(|_| finding.code == Code::CxxAbiMismatch) {
            across_abis.entry(scope.to_owned()).or_insert_with(|| Finding { symbols: Vec::new(), ..finding.clone() });
        }
        findings.add(finding);
    }
    // One ABI has symbols, such as type information, that the other never exports.
    unexplained.retain(|reference| {
        let same_cause = reference.outermost_scope().and_then(|scope| across_abis.get(scope));
        same_cause.map(|finding| findings.add(finding.clone().with_evidence([reference.evidence(None)]))).is_none()
    });
    unexplained
}

fn explain_by_runtime(reference: &UndefinedReference<'_>, context: &LinkContext<'_, '_>) -> Option<Finding> {
    let finding = match context.runtime.foreign_runtime(reference)? {
        ForeignRuntime::Libc { wanted, present } => libc::mismatch(reference.file(), wanted, present, context.runtime),
        ForeignRuntime::Crt { wanted, present } => crt::other_crt(reference, wanted, present),
        ForeignRuntime::Toolchain { wanted } => crt::other_toolchain(reference, wanted, context.consumer),
        ForeignRuntime::Exceptions { wanted, present } => cxx_abi::exceptions(reference, wanted, present, context),
        ForeignRuntime::StandardLibrary { wanted, present } => {
            stdlib::other_runtime(reference, wanted, present, context)
        }
        ForeignRuntime::Threads { wanted } => stdlib::threads(reference, wanted, context),
    };
    Some(finding.with_evidence([reference.evidence(None)]))
}

fn explain_by_counterpart<'a>(
    reference: &UndefinedReference<'a>,
    context: &LinkContext<'a, '_>,
    definitions: &DefinitionIndex<'a>,
) -> Option<Finding> {
    let is_eligible = |definition: &SymbolInUnit<'a>| !Rc::ptr_eq(&definition.unit, &reference.unit);
    let same_name = || {
        definitions
            .with_name(reference.symbol.name)
            .filter(|it| is_eligible(it))
            .map(|definition| SymbolPair { reference, definition })
    };
    let exact = same_name().find_map(|pair| {
        version::explain(pair)
            .or_else(|| dllimport::explain(pair, context))
            .or_else(|| missing_library::defined_elsewhere(pair))
    });
    // A `static` of the same name in an object may be a coincidence, so it is tried last.
    let is_surely_hidden =
        |pair: &SymbolPair<'_, '_>| pair.definition.unit.binary.is_linked() || pair.definition.is_exported();
    exact
        .or_else(|| same_name().filter(hidden::applies).find(is_surely_hidden).map(hidden::explain))
        .or_else(|| explain_by_cxx_name(reference, context, definitions, &is_eligible))
        .or_else(|| explain_by_c_name(reference, context, definitions, &is_eligible))
        .or_else(|| extern_c::explain(reference, definitions, &is_eligible))
        .or_else(|| rtti::explain(reference, definitions))
        .or_else(|| same_name().find(hidden::applies).map(hidden::explain))
}

fn explain_by_cxx_name<'a>(
    reference: &UndefinedReference<'a>,
    context: &LinkContext<'a, '_>,
    definitions: &DefinitionIndex<'a>,
    is_eligible: &dyn Fn(&SymbolInUnit<'a>) -> bool,
) -> Option<Finding> {
    let wanted = reference.name.as_ref()?;
    let mut candidates = definitions.entities(wanted);
    candidates.retain(|(definition, name)| {
        is_eligible(definition)
            && match wanted.difference(name) {
                // An overload that is in use, or inline, exists alongside the wanted function and does not replace it.
                Difference::Signature(differences) => {
                    let is_inline = definition.symbol.binding != Binding::Strong && !definition.unit.binary.is_linked();
                    let is_slight = differences.iter().all(SignatureDifference::is_slight);
                    definition.is_exported()
                        && !context.used.contains(definition.symbol.name)
                        && (is_slight || !is_inline)
                }
                Difference::Same => true,
                _ => definition.is_exported(),
            }
    });
    candidates.sort_by_key(|(definition, _)| (!definition.is_exported(), definition.differs_in_import(reference)));
    let ((definition, offered), difference) =
        best_match(wanted, candidates.into_iter().map(|(definition, name)| ((definition, name), name)))?;
    let pair = SymbolPair { reference, definition };
    if matches!(difference, Difference::InlineNamespace { .. } | Difference::Signature(_))
        && let Some(finding) = unported_type::explain(pair, wanted, offered)
    {
        return Some(finding);
    }
    if let Some(finding) = macros::debug_mode(pair, wanted, offered, &difference) {
        return Some(finding);
    }
    match difference {
        Difference::CompilerAbi { .. } => Some(cxx_abi::explain(pair, wanted, offered)),
        Difference::StandardLibrary { wanted, offered } => Some(stdlib::explain(pair, wanted, offered)),
        Difference::StringAbi { wanted, offered } => Some(string_abi::explain(pair, wanted, offered)),
        Difference::InlineNamespace { wanted, offered } => {
            Some(namespace::explain(pair, VersionMark::InlineNamespace, wanted, offered))
        }
        Difference::AbiTag { wanted, offered } => Some(namespace::explain(pair, VersionMark::AbiTag, wanted, offered)),
        Difference::CallingConvention { wanted, offered } => Some(calling_convention::explain(pair, wanted, offered)),
        Difference::Signature(differences) => Some(signature::explain(pair, &differences)),
        Difference::Same if !definition.is_exported() => Some(hidden::explain(pair)),
        Difference::Same => dllimport::explain(pair, context).or_else(|| calling_convention::argument_sizes(pair)),
        Difference::Variant | Difference::Unrelated => None,
    }
}

fn explain_by_c_name<'a>(
    reference: &UndefinedReference<'a>,
    context: &LinkContext<'a, '_>,
    definitions: &DefinitionIndex<'a>,
    is_eligible: &dyn Fn(&SymbolInUnit<'a>) -> bool,
) -> Option<Finding> {
    let wanted = Some(reference.c_name()).filter(|_| !reference.is_mangled())?;
    let mut candidates: Vec<_> =
        definitions.c_names(wanted.identifier).filter(|definition| is_eligible(definition)).collect();
    candidates.sort_by_key(|definition| {
        (definition.c_name().identifier != wanted.identifier, definition.differs_in_import(reference))
    });
    candidates.into_iter().find_map(|definition| {
        let pair = SymbolPair { reference, definition };
        match wanted.difference(&definition.c_name()) {
            CNameDifference::CallingConvention { wanted, offered } => {
                Some(calling_convention::explain(pair, wanted, offered))
            }
            CNameDifference::ArgumentBytes { .. } => calling_convention::argument_sizes(pair),
            // A definition that something else binds to is a separate function.
            _ if context.used.contains(definition.symbol.name) => None,
            difference => macros::large_file_suffix(pair).or_else(|| decoration::explain(pair, &difference)),
        }
    })
}
