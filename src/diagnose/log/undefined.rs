//! Makes stand-in objects of a log's undefined symbols, so that the causes of a real link can explain them.

use std::collections::HashMap;
use std::rc::Rc;

use super::UNNAMED;
use super::complaint::Complaint;
use crate::binary::{
    Binary, Cpu, Format, IMPORT_PREFIX, Kind, State, Store, Symbol, Target, Version, WindowsToolchain,
};
use crate::diagnose::causes::{self, Scene, missing};
use crate::diagnose::offers::Offers;
use crate::diagnose::runtime::Runtime;
use crate::diagnose::unit::{Sited, Unit, Want};
use crate::diagnose::{Code, Finding, Findings};
use crate::symbol::{CxxName, Difference, Mangling};

/// Whose output a log is, where it shows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Linker {
    Windows(WindowsToolchain),
    Apple,
    Other,
}

impl Linker {
    pub(super) fn of(log: &str) -> Self {
        let has = |marks: &[&str]| marks.iter().any(|mark| log.contains(mark));
        if has(&["lld-link", "error LNK"]) {
            Self::Windows(WindowsToolchain::Msvc)
        } else if has(&["mingw32-ld", "mingw32/bin/ld", "ld.exe"]) {
            Self::Windows(WindowsToolchain::Mingw)
        } else if has(&["Undefined symbols for architecture", "ld64.lld", "dyld"]) {
            Self::Apple
        } else {
            Self::Other
        }
    }
}

/// The log does not give the CPU, so that is taken from the first library.
pub(super) fn explain<'a>(
    complaints: &[Complaint],
    linker: Linker,
    units: &[Rc<Unit<'a>>],
    store: &'a Store,
) -> Vec<Finding> {
    let first = units.first().map(|unit| &unit.binary);
    let format = match linker {
        Linker::Windows(_) => Format::Coff,
        Linker::Apple => Format::MachO,
        Linker::Other => first.map_or(Format::Elf, |binary| binary.format),
    };
    let mut model =
        Binary::new(format, Kind::Object, first.map_or(Target::new(Cpu::Any, 64), |binary| binary.target.clone()));
    let wants: Vec<Want<'a>> = complaints.iter().map(|complaint| want(complaint, &model, linker, store)).collect();
    let Some(first_want) = wants.first() else { return Vec::new() };
    model.windows_toolchain = if let Linker::Windows(toolchain) = linker {
        Some(toolchain)
    } else {
        first_want.unit.binary.windows_toolchain
    };
    let consumer = Unit::new(first_want.unit.path.clone(), None, model);
    // Where a symbol was rebuilt from text, the finding should show the text.
    let shown: HashMap<String, (String, Option<String>)> = (wants.iter().zip(complaints))
        .filter(|(want, _)| want.name.is_some() && !want.is_mangled())
        .map(|(want, complaint)| {
            (want.evidence(None).wanted, (complaint.subject.clone(), want.name.as_ref().map(CxxName::to_string)))
        })
        .collect();

    let mut findings = Findings::default();
    let offers = Offers::new(units.iter().filter(|unit| unit.binary.format == format).cloned().collect());
    let mut absent = Vec::new();
    for want in wants {
        match exact_offer(&want, &offers) {
            Some(offer) => findings.add(not_searched(&want, offer)),
            None => absent.push(want),
        }
    }
    // The link has failed on these, so no runtime is taken to have them.
    let runtime = Runtime::for_link(&consumer, std::slice::from_ref(&consumer), units).complete();
    let scene = Scene { consumer: &consumer, runtime: &runtime, units, used: Default::default() };
    let unexplained = causes::explain(absent, &scene, &mut findings);
    if units.is_empty() {
        findings.extend(unexplained.iter().map(not_compared));
    } else {
        missing::report(&unexplained, false, &mut findings);
    }

    let mut findings = findings.into_sorted();
    for evidence in findings.iter_mut().flat_map(|finding| &mut finding.symbols) {
        if let Some((text, Some(name))) = shown.get(&evidence.wanted) {
            (evidence.wanted, evidence.name) = (text.clone(), name.clone());
        }
    }
    findings
}

fn want<'a>(complaint: &Complaint, model: &Binary<'a>, linker: Linker, store: &'a Store) -> Want<'a> {
    let written = complaint.subject.as_str();
    // GNU ld takes the first underscore off `__imp_` too.
    let imported = ["__declspec(dllimport) ", IMPORT_PREFIX, "_imp_"]
        .iter()
        .find_map(|mark| Some((*mark, written.strip_prefix(mark)?)));
    let text = imported.map_or(written, |(_, rest)| rest);
    let is_microsofts =
        linker == Linker::Windows(WindowsToolchain::Msvc) || text.contains("__cdecl") || text.contains("__thiscall");
    let mangling = if is_microsofts { Mangling::Microsoft } else { Mangling::Itanium };
    let name = CxxName::parse(text).or_else(|| CxxName::from_text(text, mangling));

    let is_stripped =
        complaint.strips_underscore && imported.is_none() || linker == Linker::Apple && !text.starts_with('_');
    let needs_underscore = model.prefixes_underscore()
        && is_stripped
        && !text.starts_with('@')
        && (name.is_none() || text.starts_with("_Z"));
    let spelling =
        format!("{}{}{text}", imported.map_or("", |_| IMPORT_PREFIX), if needs_underscore { "_" } else { "" });
    let version = complaint.version.clone().map(|name| Version { name: store.keep(name), is_default: false });
    let symbol = Symbol { version, ..Symbol::new(store.keep(spelling), State::Undefined) };

    let toolchain = name.as_ref().filter(|_| model.format == Format::Coff).map(|name| match name.mangling {
        Mangling::Itanium => WindowsToolchain::Mingw,
        Mangling::Microsoft => WindowsToolchain::Msvc,
    });
    let binary = Binary { windows_toolchain: toolchain, symbols: vec![symbol], ..model.clone() };
    let unit = Unit::new(complaint.file.as_deref().unwrap_or(UNNAMED).into(), None, binary);
    Want { site: Sited::new(&unit, &symbol), name }
}

/// The export that would have satisfied `want`, had the tool looked at its library.
fn exact_offer<'o, 'a>(want: &Want<'a>, offers: &'o Offers<'a>) -> Option<&'o Sited<'a>> {
    let by_name = want.name.iter().flat_map(|wanted| {
        offers
            .entities(wanted)
            .into_iter()
            .filter(|(_, name)| wanted.difference(name) == Difference::Same)
            .map(|(offer, _)| offer)
    });
    offers.spelled(want.symbol.name).iter().chain(by_name).find(|offer| {
        let has_version = match (want.symbol.version, offer.symbol.version) {
            (Some(wanted), offered) => offered.is_some_and(|offered| offered.name == wanted.name),
            (None, offered) => offered.is_none_or(|offered| offered.is_default),
        };
        offer.is_exported() && has_version && (offer.unit.binary.is_linked() || !offer.differs_in_import(want))
    })
}

fn not_searched(want: &Want<'_>, offer: &Sited<'_>) -> Finding {
    let (user, library, binary) = (want.file(), offer.file(), &offer.unit.binary);
    let finding = if binary.lto.is_some() {
        Finding::error(
            Code::FormatMismatch,
            user,
            format!("{library} has what {user} wants, but only as link-time code"),
        )
        .note("if it was in the link, the linker could not read it")
        .needs_rebuild("there is no machine code to point it at")
        .help(format!("link with the compiler that built {library}, or rebuild it without -flto"))
    } else {
        Finding::error(
            Code::MissingLibrary,
            user,
            format!("{user} wants symbols that {library} has, so it was not searched for them"),
        )
        .note(format!("{library} is for {}, and is passed over if the link is for something else", binary.target))
        .help(format!("add {library} after the files that use it, and see that no other copy is found first"))
    };
    finding.showing([want.evidence(Some(offer))])
}

fn not_compared(want: &Want<'_>) -> Finding {
    Finding::error(Code::MissingSymbol, want.file(), format!("{} wants symbols that were not found", want.file()))
        .help("pass the libraries that should have them with --against, to learn why")
        .showing([want.evidence(None)])
}
