//! One file for each cause, and the order in which they are tried: the deepest first.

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
pub(super) mod libc;
pub(super) mod misfit;
pub(super) mod missing;
pub(super) mod missing_library;
mod namespace;
mod rtti;
pub(super) mod signature;
mod stdlib;
pub(super) mod string_abi;
pub(super) mod version;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::offers::DefinitionIndex;
use super::runtime::{ForeignRuntime, Runtime};
use super::unit::{SymbolInUnit, UndefinedReference, Unit};
use super::{Code, Evidence, Finding, Findings};
use crate::binary::{Binding, WindowsToolchain};
use crate::diagnose::details::Details;
use crate::diagnose::details::Mismatch;
use crate::diagnose::details::RuntimeMismatch;
use crate::diagnose::details::VersionMark;
use crate::symbol::{CNameDifference, Difference, SignatureDifference, best_match};

/// What is known of the link or load in which symbols are wanted.
pub(super) struct LinkContext<'a, 's> {
    pub(super) consumer: &'s Unit<'a>,
    pub(super) runtime: &'s Runtime,
    pub(super) units: &'s [Rc<Unit<'a>>],
    /// The definitions that something binds to.
    pub(super) used: HashSet<&'a str>,
}

/// A wanted symbol and its counterpart.
#[derive(Clone, Copy)]
struct SymbolPair<'a, 'p> {
    want: &'p UndefinedReference<'a>,
    offer: &'p SymbolInUnit<'a>,
}

impl SymbolPair<'_, '_> {
    fn files(&self) -> (&str, &str) {
        (self.want.file(), self.offer.file())
    }

    fn finding(&self, mismatch: Mismatch) -> Finding {
        let details = Details::Counterpart { library: self.offer.file().to_owned(), mismatch };
        Finding::new(self.want.file(), details).showing([self.want.evidence(Some(self.offer))])
    }
}

fn differing(mut finding: Finding, difference: String) -> Finding {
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

/// Reports every want that has a cause, and returns the rest.
pub(super) fn explain<'a>(
    wants: Vec<UndefinedReference<'a>>,
    scene: &LinkContext<'a, '_>,
    findings: &mut Findings,
) -> Vec<UndefinedReference<'a>> {
    if wants.is_empty() {
        return wants;
    }
    let (fitting, misfits) =
        scene.units.iter().cloned().partition(|unit| misfit::between(scene.consumer, unit).is_none());
    let (offers, misfits) = (DefinitionIndex::new(fitting), DefinitionIndex::new(misfits));
    let mut unexplained = Vec::new();
    let mut across_abis: HashMap<String, Finding> = HashMap::new();
    for want in wants {
        let finding = misfit::offering(&want, scene.consumer, &misfits)
            .or_else(|| of_another_runtime(&want, scene))
            .or_else(|| by_counterpart(&want, scene, &offers));
        // Libraries carry private copies of the compiler's routines, which are no counterparts.
        let is_chance = |code| matches!(code, Code::SymbolHidden | Code::NameDecoration | Code::MissingLibrary);
        let finding = finding.filter(|finding| !(is_chance(finding.code) && scene.runtime.may_provide(&want)));
        let Some(finding) = finding else {
            unexplained.extend((!scene.runtime.may_provide(&want)).then_some(want));
            continue;
        };
        if let Some(scope) = want.outermost_scope().filter(|_| finding.code == Code::CxxAbiMismatch) {
            across_abis.entry(scope.to_owned()).or_insert_with(|| Finding { symbols: Vec::new(), ..finding.clone() });
        }
        findings.add(finding);
    }
    // One ABI has symbols, such as type information, that the other never exports.
    unexplained.retain(|want| {
        let same_cause = want.outermost_scope().and_then(|scope| across_abis.get(scope));
        same_cause.map(|finding| findings.add(finding.clone().showing([want.evidence(None)]))).is_none()
    });
    unexplained
}

fn of_another_runtime(want: &UndefinedReference<'_>, scene: &LinkContext<'_, '_>) -> Option<Finding> {
    let finding = match scene.runtime.foreign(want)? {
        ForeignRuntime::Libc { wanted, present } => libc::mismatch(want.file(), wanted, present, scene.runtime),
        ForeignRuntime::Crt { wanted, present } => crt::other_crt(want, wanted, present),
        ForeignRuntime::Toolchain { wanted } => crt::other_toolchain(want, wanted, scene.consumer),
        ForeignRuntime::Exceptions { wanted, present } => cxx_abi::exceptions(want, wanted, present, scene),
        ForeignRuntime::StandardLibrary { wanted, present } => stdlib::other_runtime(want, wanted, present, scene),
        ForeignRuntime::Threads { wanted } => stdlib::threads(want, wanted, scene),
    };
    Some(finding.showing([want.evidence(None)]))
}

fn by_counterpart<'a>(
    want: &UndefinedReference<'a>,
    scene: &LinkContext<'a, '_>,
    offers: &DefinitionIndex<'a>,
) -> Option<Finding> {
    let is_eligible = |offer: &SymbolInUnit<'a>| !Rc::ptr_eq(&offer.unit, &want.unit);
    let same_name =
        || offers.spelled(want.symbol.name).filter(|it| is_eligible(it)).map(|offer| SymbolPair { want, offer });
    let exact = same_name().find_map(|pair| {
        version::of_symbol(pair)
            .or_else(|| dllimport::explain(pair, scene))
            .or_else(|| missing_library::elsewhere(pair))
    });
    // A `static` of the same name in an object is as likely to be chance, so it is tried last.
    let is_surely_hidden = |pair: &SymbolPair<'_, '_>| pair.offer.unit.binary.is_linked() || pair.offer.is_exported();
    exact
        .or_else(|| same_name().filter(hidden::applies).find(is_surely_hidden).map(hidden::explain))
        .or_else(|| among_cxx_names(want, scene, offers, &is_eligible))
        .or_else(|| among_c_names(want, scene, offers, &is_eligible))
        .or_else(|| extern_c::explain(want, offers, &is_eligible))
        .or_else(|| rtti::explain(want, offers))
        .or_else(|| same_name().find(hidden::applies).map(hidden::explain))
}

fn among_cxx_names<'a>(
    want: &UndefinedReference<'a>,
    scene: &LinkContext<'a, '_>,
    offers: &DefinitionIndex<'a>,
    is_eligible: &dyn Fn(&SymbolInUnit<'a>) -> bool,
) -> Option<Finding> {
    let wanted = want.name.as_ref()?;
    let mut candidates = offers.entities(wanted);
    candidates.retain(|(offer, name)| {
        is_eligible(offer)
            && match wanted.difference(name) {
                // An overload that is in use, or inline, stands beside the wanted one and not in its place.
                Difference::Signature(differences) => {
                    let is_inline = offer.symbol.binding != Binding::Strong && !offer.unit.binary.is_linked();
                    let is_slight = differences.iter().all(SignatureDifference::is_slight);
                    offer.is_exported() && !scene.used.contains(offer.symbol.name) && (is_slight || !is_inline)
                }
                Difference::Same => true,
                _ => offer.is_exported(),
            }
    });
    candidates.sort_by_key(|(offer, _)| (!offer.is_exported(), offer.differs_in_import(want)));
    let ((offer, offered), difference) =
        best_match(wanted, candidates.into_iter().map(|(offer, name)| ((offer, name), name)))?;
    let pair = SymbolPair { want, offer };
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
        Difference::Same if !offer.is_exported() => Some(hidden::explain(pair)),
        Difference::Same => dllimport::explain(pair, scene).or_else(|| calling_convention::argument_sizes(pair)),
        Difference::Variant | Difference::Unrelated => None,
    }
}

fn among_c_names<'a>(
    want: &UndefinedReference<'a>,
    scene: &LinkContext<'a, '_>,
    offers: &DefinitionIndex<'a>,
    is_eligible: &dyn Fn(&SymbolInUnit<'a>) -> bool,
) -> Option<Finding> {
    let wanted = Some(want.c_name()).filter(|_| !want.is_mangled())?;
    let mut candidates: Vec<_> = offers.c_names(wanted.identifier).filter(|offer| is_eligible(offer)).collect();
    candidates.sort_by_key(|offer| (offer.c_name().identifier != wanted.identifier, offer.differs_in_import(want)));
    candidates.into_iter().find_map(|offer| {
        let pair = SymbolPair { want, offer };
        match wanted.difference(&offer.c_name()) {
            CNameDifference::CallingConvention { wanted, offered } => {
                Some(calling_convention::explain(pair, wanted, offered))
            }
            CNameDifference::ArgumentBytes { .. } => calling_convention::argument_sizes(pair),
            // A name that is in use is a function of its own.
            _ if scene.used.contains(offer.symbol.name) => None,
            difference => decoration::explain(pair, &difference),
        }
    })
}
