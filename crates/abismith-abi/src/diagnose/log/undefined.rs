//! Makes stand-in objects of a log's undefined symbols, so that the causes of a real link can explain them.

use std::collections::HashMap;
use std::rc::Rc;

use super::UNNAMED;
use super::complaint::LoggedError;
use super::tool::Tool;
use crate::binary::{
    Binary, BinaryFormat, BinaryKind, Cpu, FileStore, IMPORT_PREFIX, Symbol, SymbolState, SymbolVersion, Target,
    WindowsToolchain,
};
use crate::diagnose::causes::{self, LinkContext, misfit, missing, version};
use crate::diagnose::details::Details;
use crate::diagnose::details::LoggedProblem;
use crate::diagnose::dll_in_link::as_linked;
use crate::diagnose::offers::DefinitionIndex;
use crate::diagnose::runtime::{Exceptions, Runtime, Threads, is_cxx_runtime};
use crate::diagnose::unit::{SymbolInUnit, UndefinedReference, Unit};
use crate::diagnose::{Finding, Findings};
use crate::symbol::{CxxName, Difference, Mangling, StandardLibrary};

pub(super) fn explain<'a>(
    complaints: &[LoggedError],
    tool: &Tool,
    units: &[Rc<Unit<'a>>],
    store: &'a FileStore,
) -> Vec<Finding> {
    let mut model = model(complaints, tool, units.first().map(|unit| &unit.binary));
    let wants: Vec<UndefinedReference<'a>> =
        complaints.iter().map(|complaint| want(complaint, &model, tool, store)).collect();
    let Some(first_want) = wants.first() else { return Vec::new() };
    model.windows_toolchain = tool.toolchain.or(first_want.unit.binary.windows_toolchain);
    let all_wanted = Unit::new(
        UNNAMED.into(),
        None,
        Binary { symbols: wants.iter().map(|want| want.symbol).collect(), ..model.clone() },
    );
    let units: &[_] = &units.iter().map(|unit| as_linked(store, &all_wanted, unit)).collect::<Vec<_>>();
    let consumer = Unit::new(first_want.unit.path.clone(), None, model);
    // Where a symbol was rebuilt from text, the finding should show the text.
    let shown: HashMap<String, (String, Option<String>)> = (wants.iter().zip(complaints))
        .filter(|(want, _)| Mangling::of(want.symbol.name).is_none())
        .map(|(want, complaint)| {
            (want.evidence(None).wanted, (complaint.subject.clone(), want.name.as_ref().map(CxxName::to_string)))
        })
        .collect();

    let mut findings = Findings::default();
    let offers =
        DefinitionIndex::new(units.iter().filter(|unit| misfit::between(&consumer, unit).is_none()).cloned().collect());
    let mut absent = Vec::new();
    for want in wants {
        match exact_offer(&want, &offers) {
            Some(offer) => findings.add(not_searched(&want, offer)),
            None => absent.push(want),
        }
    }
    let runtime = runtime(&consumer, tool, units);
    let scene = LinkContext { consumer: &consumer, runtime: &runtime, units, used: Default::default() };
    let is_runtimes = |want: &UndefinedReference<'_>| {
        want.name.as_ref().is_some_and(is_cxx_runtime)
            || ["__cxa_", "__gxx_personality"].iter().any(|start| want.c_name().identifier.starts_with(start))
    };
    let (of_runtime, unexplained): (Vec<_>, Vec<_>) =
        causes::explain(absent, &scene, &mut findings).into_iter().partition(is_runtimes);
    findings.extend(of_runtime.iter().map(no_cxx_runtime));
    let is_defined = |version: SymbolVersion<'_>| units.iter().any(|unit| unit.binary.versions.contains(&version.name));
    let (of_version, unexplained): (Vec<_>, Vec<_>) =
        unexplained.into_iter().partition(|want| want.symbol.version.is_some_and(|it| !is_defined(it)));
    findings.extend(of_version.iter().filter_map(lacking_version));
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

/// An object like those of the link. What the log does not show is taken from the first library.
fn model<'a>(complaints: &[LoggedError], tool: &Tool, library: Option<&Binary<'_>>) -> Binary<'a> {
    let format = tool.format.or(library.map(|binary| binary.format)).unwrap_or(BinaryFormat::Elf);
    // Microsoft's linkers print a C name as it is, and on 32-bit x86 none starts with a letter.
    let is_bare = |complaint: &LoggedError| {
        complaint.subject.starts_with(char::is_alphabetic) && !complaint.subject.contains([' ', '@'])
    };
    let is_64_bit = tool.toolchain == Some(WindowsToolchain::Msvc) && complaints.iter().any(is_bare);
    let target = match (&tool.target, library) {
        (Some(target), _) => target.clone(),
        (None, Some(binary)) if binary.target.cpu == Cpu::X86 && is_64_bit => Target::new(Cpu::X86_64, 64),
        (None, Some(binary)) => binary.target.clone(),
        (None, None) => Target::new(Cpu::Any, 64),
    };
    Binary::new(format, BinaryKind::Object, target)
}

/// The link has failed on these symbols, so nothing is taken as present. What is not given is taken to be the usual.
fn runtime(consumer: &Rc<Unit<'_>>, tool: &Tool, units: &[Rc<Unit<'_>>]) -> Runtime {
    let mut runtime = Runtime::for_link(consumer, std::slice::from_ref(consumer), units).complete();
    runtime.libc = runtime.libc.or(tool.libc);
    if tool.toolchain == Some(WindowsToolchain::Mingw) {
        runtime.exceptions.get_or_insert(if consumer.binary.target.cpu == Cpu::X86 {
            Exceptions::Dwarf
        } else {
            Exceptions::Seh
        });
        runtime.threads.get_or_insert(Threads::Posix);
    }
    if consumer.binary.format == BinaryFormat::Elf {
        runtime.standard_library.get_or_insert(StandardLibrary::Libstdcxx);
    }
    runtime
}

fn want<'a>(complaint: &LoggedError, model: &Binary<'a>, tool: &Tool, store: &'a FileStore) -> UndefinedReference<'a> {
    let written = complaint.subject.as_str();
    // GNU ld takes the first underscore off `__imp_` too.
    let imported = ["__declspec(dllimport) ", IMPORT_PREFIX, "_imp_"]
        .iter()
        .find_map(|mark| Some((*mark, written.strip_prefix(mark)?)));
    let text = imported.map_or(written, |(_, rest)| rest);
    let is_microsofts =
        tool.toolchain == Some(WindowsToolchain::Msvc) || text.contains("__cdecl") || text.contains("__thiscall");
    let mangling = if is_microsofts { Mangling::Microsoft } else { Mangling::Itanium };
    let name = CxxName::parse(text).or_else(|| CxxName::from_text(text, mangling));

    let is_stripped =
        complaint.strips_underscore && imported.is_none() || tool.toolchain.is_none() && !text.starts_with('_');
    let needs_underscore = model.prefixes_underscore()
        && is_stripped
        && !text.starts_with('@')
        && (name.is_none() || text.starts_with("_Z"));
    let spelling =
        format!("{}{}{text}", imported.map_or("", |_| IMPORT_PREFIX), if needs_underscore { "_" } else { "" });
    let version = complaint.version.clone().map(|name| SymbolVersion { name: store.keep(name), is_default: false });
    let symbol = Symbol { version, ..Symbol::new(store.keep(spelling), SymbolState::Undefined) };

    let toolchain = name.as_ref().filter(|_| model.format == BinaryFormat::Coff).map(|name| name.mangling.into());
    // A reserved C name may be a support routine of the other toolchain. Any other is the link's own.
    let toolchain = toolchain.or(tool.toolchain.filter(|_| !text.starts_with('_')));
    let binary = Binary { windows_toolchain: toolchain, symbols: vec![symbol], ..model.clone() };
    let unit = Unit::new(complaint.file.as_deref().unwrap_or(UNNAMED).into(), None, binary);
    UndefinedReference { site: SymbolInUnit::new(&unit, &symbol), name }
}

/// The export that would have satisfied `want`, had the tool looked at its library.
fn exact_offer<'o, 'a>(want: &UndefinedReference<'a>, offers: &'o DefinitionIndex<'a>) -> Option<&'o SymbolInUnit<'a>> {
    let by_name = want.name.iter().flat_map(|wanted| {
        offers
            .entities(wanted)
            .into_iter()
            .filter(|(_, name)| wanted.difference(name) == Difference::Same)
            .map(|(offer, _)| offer)
    });
    offers.spelled(want.symbol.name).chain(by_name).find(|offer| {
        let has_version = match (want.symbol.version, offer.symbol.version) {
            (Some(wanted), offered) => offered.is_some_and(|offered| offered.name == wanted.name),
            (None, offered) => offered.is_none_or(|offered| offered.is_default),
        };
        offer.is_exported() && has_version && !offer.differs_in_import(want)
    })
}

fn not_searched(want: &UndefinedReference<'_>, offer: &SymbolInUnit<'_>) -> Finding {
    let (user, library, binary) = (want.file(), offer.file(), &offer.unit.binary);
    let finding = if binary.lto.is_some() {
        Finding::new(user, Details::Logged(LoggedProblem::OnlyLinkTimeCode { library: library.to_owned() }))
            .note("if it was in the link, the linker could not read it")
            .needs_rebuild("there is no machine code to point it at")
            .help(format!("link with the compiler that built {library}, or rebuild it without -flto"))
    } else {
        Finding::new(user, Details::Logged(LoggedProblem::NotSearched { library: library.to_owned() }))
            .note(format!("{library} is for {}, and is passed over if the link is for something else", binary.target))
            .help(format!("add {library} after the files that use it, and see that no other copy is found first"))
    };
    finding.showing([want.evidence(Some(offer))])
}

fn no_cxx_runtime(want: &UndefinedReference<'_>) -> Finding {
    Finding::new(want.file(), Details::Logged(LoggedProblem::NoCxxRuntime))
        .help("link with the C++ driver, such as g++ in place of gcc")
        .help("if you did, it was compiled with a newer C++ library than the one found")
        .showing([want.evidence(None)])
}

fn lacking_version(want: &UndefinedReference<'_>) -> Option<Finding> {
    let (file, version) = (want.file(), want.symbol.version?.name);
    let finding =
        Finding::new(file, Details::Logged(LoggedProblem::VersionInNoLibrary { version: version.to_owned() }))
            .needs_rebuild(version::REASON)
            .help(format!("rebuild {file} against the libraries that you have, or use one that has {version}"));
    Some(finding.showing([want.evidence(None)]))
}

fn not_compared(want: &UndefinedReference<'_>) -> Finding {
    Finding::new(want.file(), Details::Logged(LoggedProblem::UndefinedSymbols))
        .option_help("pass the libraries that should have them with --against, to learn why")
        .showing([want.evidence(None)])
}
