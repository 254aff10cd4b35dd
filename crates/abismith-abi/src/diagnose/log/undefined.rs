//! Builds stand-in objects from a log's undefined symbols, so that they can be diagnosed like those of a real link.

use std::collections::HashMap;
use std::rc::Rc;

use super::UNNAMED;
use super::logged_error::LoggedError;
use super::tool::Tool;
use crate::binary::{
    Binary, BinaryFormat, BinaryKind, Cpu, FileStore, IMPORT_PREFIX, Symbol, SymbolState, SymbolVersion, Target,
    WindowsToolchain,
};
use crate::diagnose::causes::missing::InputsRead;
use crate::diagnose::causes::{self, LinkContext, default_library, incompatible, missing, system_library, version};
use crate::diagnose::command::Linker;
use crate::diagnose::definition_index::DefinitionIndex;
use crate::diagnose::details::{CommandProblem, Details, LoggedProblem};
use crate::diagnose::dll_in_link::as_linked;
use crate::diagnose::runtime::{Exceptions, Runtime, Threads, system_library_of, windows_toolchain};
use crate::diagnose::unit::{SymbolInUnit, UndefinedReference, Unit};
use crate::diagnose::{Finding, Findings};
use crate::file_names::file_name;
use crate::symbol::{CxxName, Difference, Mangling, StandardLibrary};

pub(super) fn explain<'a>(
    errors: &[LoggedError],
    tool: &Tool,
    units: &[Rc<Unit<'a>>],
    store: &'a FileStore,
) -> Vec<Finding> {
    let mut template = template_object(errors, tool, units.first().map(|unit| &unit.binary));
    let references: Vec<UndefinedReference<'a>> =
        errors.iter().map(|error| stand_in_reference(error, &template, tool, store)).collect();
    let Some(first_reference) = references.first() else { return Vec::new() };
    template.windows_toolchain = tool.toolchain.or(first_reference.unit.binary.windows_toolchain);
    let all_wanted = Unit::new(
        UNNAMED.into(),
        None,
        Binary { symbols: references.iter().map(|reference| reference.symbol).collect(), ..template.clone() },
    );
    let units: &[_] = &units.iter().map(|unit| as_linked(store, &all_wanted, unit)).collect::<Vec<_>>();
    let consumer = Unit::new(first_reference.unit.path.clone(), None, template);
    // Where a symbol was rebuilt from text, the finding should show the text.
    let shown: HashMap<String, (String, Option<String>)> = (references.iter().zip(errors))
        .filter(|(reference, _)| Mangling::from_symbol(reference.symbol.name).is_none())
        .map(|(reference, error)| {
            (reference.evidence(None).wanted, (error.subject.clone(), reference.name.as_ref().map(CxxName::to_string)))
        })
        .collect();

    let mut findings = Findings::default();
    let definitions = DefinitionIndex::new(
        units.iter().filter(|unit| incompatible::check(&consumer, unit).is_none()).cloned().collect(),
    );
    let mut absent = Vec::new();
    for reference in references {
        match exact_definition(&reference, &definitions) {
            Some(definition) if tool.linker == Some(Linker::GnuLd) && comes_before(definition, &reference, units) => {
                findings.add(too_early(&reference, definition))
            }
            Some(definition) => findings.add(not_searched(&reference, definition)),
            None => absent.push(reference),
        }
    }
    let runtime = infer_runtime(&consumer, tool, units);
    let context = LinkContext { consumer: &consumer, runtime: &runtime, units, used: Default::default() };
    let is_defined = |version: SymbolVersion<'_>| units.iter().any(|unit| unit.binary.versions.contains(&version.name));
    let (with_missing_version, mut unexplained): (Vec<_>, Vec<_>) = (causes::explain(absent, &context, &mut findings)
        .into_iter())
    .partition(|reference| reference.symbol.version.is_some_and(|it| !is_defined(it)));
    findings.extend(with_missing_version.iter().filter_map(lacking_version));
    unexplained
        .retain(|reference| of_the_system(reference, tool, units).map(|finding| findings.add(finding)).is_none());
    if units.is_empty() {
        findings.extend(unexplained.iter().map(not_compared));
    } else {
        missing::report(&unexplained, InputsRead::All, &mut findings);
    }

    let mut findings = findings.into_sorted();
    for evidence in findings.iter_mut().flat_map(|finding| &mut finding.symbols) {
        if let Some((text, Some(name))) = shown.get(&evidence.wanted) {
            (evidence.wanted, evidence.name) = (text.clone(), name.clone());
        }
    }
    findings
}

/// An empty object with the link's format and target. What the log does not show is taken from the first library.
fn template_object<'a>(errors: &[LoggedError], tool: &Tool, library: Option<&Binary<'_>>) -> Binary<'a> {
    let format = tool.format.or(library.map(|binary| binary.format)).unwrap_or(BinaryFormat::Elf);
    // Microsoft's linkers print a C name as it is, and on 32-bit x86 none starts with a letter.
    let is_bare =
        |error: &LoggedError| error.subject.starts_with(char::is_alphabetic) && !error.subject.contains([' ', '@']);
    let is_64_bit = tool.toolchain == Some(WindowsToolchain::Msvc) && errors.iter().any(is_bare);
    let target = match (&tool.target, library) {
        (Some(target), _) => target.clone(),
        (None, Some(binary)) if binary.target.cpu == Cpu::X86 && is_64_bit => Target::new(Cpu::X86_64, 64),
        (None, Some(binary)) => binary.target.clone(),
        (None, None) => Target::new(Cpu::Any, 64),
    };
    Binary::new(format, BinaryKind::Object, target)
}

/// The link has already failed on these symbols, so no runtime is assumed to define them. Unknown properties of the
/// runtime get their usual values.
fn infer_runtime(consumer: &Rc<Unit<'_>>, tool: &Tool, units: &[Rc<Unit<'_>>]) -> Runtime {
    let mut runtime = Runtime::for_link(
        consumer,
        std::slice::from_ref(consumer),
        units,
        windows_toolchain(std::slice::from_ref(consumer)),
    );
    runtime.assume_nothing();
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

fn stand_in_reference<'a>(
    error: &LoggedError,
    template: &Binary<'a>,
    tool: &Tool,
    store: &'a FileStore,
) -> UndefinedReference<'a> {
    let written = error.subject.as_str();
    // GNU ld takes the first underscore off `__imp_` too.
    let imported = ["__declspec(dllimport) ", IMPORT_PREFIX, "_imp_"]
        .iter()
        .find_map(|mark| Some((*mark, written.strip_prefix(mark)?)));
    let text = imported.map_or(written, |(_, rest)| rest);
    let is_microsoft_name =
        tool.toolchain == Some(WindowsToolchain::Msvc) || text.contains("__cdecl") || text.contains("__thiscall");
    let mangling = if is_microsoft_name { Mangling::Microsoft } else { Mangling::Itanium };
    let name = CxxName::parse(text).or_else(|| CxxName::from_text(text, mangling));

    let is_stripped =
        error.strips_underscore && imported.is_none() || tool.toolchain.is_none() && !text.starts_with('_');
    let needs_underscore = template.prefixes_underscore()
        && is_stripped
        && !text.starts_with('@')
        && (name.is_none() || text.starts_with("_Z"));
    let spelling =
        format!("{}{}{text}", imported.map_or("", |_| IMPORT_PREFIX), if needs_underscore { "_" } else { "" });
    let version = error.version.clone().map(|name| SymbolVersion { name: store.keep(name), is_default: false });
    let symbol = Symbol { version, ..Symbol::new(store.keep(spelling), SymbolState::Undefined) };

    let toolchain = name.as_ref().filter(|_| template.format == BinaryFormat::Coff).map(|name| name.mangling.into());
    // A reserved C name may be a support routine of the other toolchain. Other names belong to the link's toolchain.
    let toolchain = toolchain.or(tool.toolchain.filter(|_| !text.starts_with('_')));
    let binary = Binary { windows_toolchain: toolchain, symbols: vec![symbol], ..template.clone() };
    let unit = Unit::new(error.file.as_deref().unwrap_or(UNNAMED).into(), None, binary);
    UndefinedReference { site: SymbolInUnit::new(&unit, &symbol), name }
}

/// The export that would have satisfied `reference` if the tool had searched its library.
fn exact_definition<'o, 'a>(
    reference: &UndefinedReference<'a>,
    definitions: &'o DefinitionIndex<'a>,
) -> Option<&'o SymbolInUnit<'a>> {
    let by_name = reference.name.iter().flat_map(|wanted| {
        definitions
            .entities(wanted)
            .into_iter()
            .filter(|(_, name)| wanted.difference(name) == Difference::Same)
            .map(|(definition, _)| definition)
    });
    definitions.with_name(reference.symbol.name).chain(by_name).find(|definition| {
        let has_version = match (reference.symbol.version, definition.symbol.version) {
            (Some(wanted), offered) => offered.is_some_and(|offered| offered.name == wanted.name),
            (None, offered) => offered.is_none_or(|offered| offered.is_default),
        };
        definition.is_exported() && has_version && !definition.differs_in_import(reference)
    })
}

fn not_searched(reference: &UndefinedReference<'_>, definition: &SymbolInUnit<'_>) -> Finding {
    let (user, library, binary) = (reference.file(), definition.file(), &definition.unit.binary);
    let finding = if binary.lto.is_some() {
        Finding::new(user, Details::Logged(LoggedProblem::OnlyLinkTimeCode { library: library.to_owned() }))
            .note("if it was in the link, the linker could not read it")
            .needs_rebuild("there is no machine code to point it at")
            .help(format!("link with the compiler that built {library}, or rebuild it without -flto"))
    } else {
        Finding::new(user, Details::Logged(LoggedProblem::NotSearched { library: library.to_owned() }))
            .note(format!("{library} is for {}, and is skipped if the link is for a different target", binary.target))
            .help(format!("add {library} after the files that use it, and make sure that no other copy is found first"))
    };
    finding.with_evidence([reference.evidence(Some(definition))])
}

/// Whether the libraries were given with the defining archive ahead of the archive whose member wants the symbol.
fn comes_before(definition: &SymbolInUnit<'_>, reference: &UndefinedReference<'_>, units: &[Rc<Unit<'_>>]) -> bool {
    let Some((archive, _)) = reference.file().split_once('(').filter(|_| definition.unit.member.is_some()) else {
        return false;
    };
    let position = |file: &str| units.iter().position(|unit| unit.file_name() == file_name(file));
    definition.unit.binary.lto.is_none()
        && position(definition.file()).zip(position(archive)).is_some_and(|(library, user)| library < user)
}

fn too_early(reference: &UndefinedReference<'_>, definition: &SymbolInUnit<'_>) -> Finding {
    let (user, library) = (reference.file().split('(').next().unwrap_or_default(), definition.file());
    Finding::new(user, Details::Command(CommandProblem::TooEarly { library: library.to_owned() }))
        .note("this takes the libraries to be linked in the order in which they were given here")
        .help(format!("put {library} after {user}; if each needs the other, put both between -Wl,--start-group and -Wl,--end-group"))
        .with_evidence([reference.evidence(Some(definition))])
}

fn of_the_system(reference: &UndefinedReference<'_>, tool: &Tool, units: &[Rc<Unit<'_>>]) -> Option<Finding> {
    let is_given = |stem: &&str| units.iter().any(|unit| default_library::is_named(unit.file_name(), stem));
    match system_library_of(reference, tool.toolchain).filter(|library| !library.stems.iter().any(is_given)) {
        Some(library) => Some(
            system_library::not_named(reference, &library)
                .help(format!("if the link has that library, {} was compiled for a newer one", reference.file())),
        ),
        None => system_library::in_newer_glibc(reference).filter(|_| tool.libc.is_none()),
    }
}

fn lacking_version(reference: &UndefinedReference<'_>) -> Option<Finding> {
    let (file, version) = (reference.file(), reference.symbol.version?.name);
    let finding =
        Finding::new(file, Details::Logged(LoggedProblem::VersionInNoLibrary { version: version.to_owned() }))
            .needs_rebuild(version::REASON)
            .help(format!("rebuild {file} against the libraries that you have, or use one that has {version}"));
    Some(finding.with_evidence([reference.evidence(None)]))
}

fn not_compared(reference: &UndefinedReference<'_>) -> Finding {
    Finding::new(reference.file(), Details::Logged(LoggedProblem::UndefinedSymbols))
        .option_help("pass the libraries that should have them with --against, to learn why")
        .with_evidence([reference.evidence(None)])
}
