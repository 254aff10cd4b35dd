//! Finds and opens the files that a link's command names.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use abismith_common::{Error, Result};

use super::line::{ItemName, LineItem, LinkLine, Modifiers};
use super::program::Linker;
use super::roots::THE_COMMAND;
use super::{DefaultLibraries, LinkCommand};
use crate::binary::{self, Binary, BinaryFormat, BinaryKind, Cpu, Symbol, Target};
use crate::diagnose::causes::{default_library, incompatible};
use crate::diagnose::details::{CommandProblem, Details};
use crate::diagnose::dll_in_link::as_linked;
use crate::diagnose::inputs::{InputFile, InputFiles};
use crate::diagnose::unit::Unit;
use crate::diagnose::{Finding, Findings, Unexamined, runtime};

/// Inputs that define and want no symbol that matters here.
const NOT_BINARIES: [&str; 4] = ["res", "rc", "exp", "manifest"];

/// One item of the command, with its files. A linker script stands for several, which are searched as a group.
pub(super) struct LinkEntry<'a> {
    pub(super) spelling: String,
    /// False for what the driver added.
    pub(super) is_named_by_user: bool,
    pub(super) modifiers: Modifiers,
    pub(super) group: Option<usize>,
    pub(super) files: Vec<EntryFile<'a>>,
}

pub(super) struct EntryFile<'a> {
    pub(super) units: Vec<Rc<Unit<'a>>>,
    /// The names in an archive's index.
    pub(super) index: Option<HashSet<&'a [u8]>>,
}

pub(super) struct OpenedLink<'a> {
    /// It has the link's format and target, and the compiler whose link-time code the linker reads.
    pub(super) consumer: Rc<Unit<'a>>,
    pub(super) entries: Vec<LinkEntry<'a>>,
    pub(super) opened: Vec<Rc<InputFile<'a>>>,
    /// The libraries that the link has and that were not read, as they would follow `-l`.
    pub(super) assumed: Vec<String>,
    /// Whether a library was not found. It would have defined some of the symbols.
    pub(super) lacks_a_library: bool,
}

impl<'a> LinkEntry<'a> {
    pub(super) fn units(&self) -> impl Iterator<Item = &Rc<Unit<'a>>> {
        self.files.iter().flat_map(|file| &file.units)
    }
}

pub(super) fn open<'a>(
    command: &LinkCommand,
    inputs: &InputFiles<'a>,
    findings: &mut Findings,
) -> Result<OpenedLink<'a>> {
    let LinkCommand { line, defaults, .. } = command;
    let consumer = consumer(command, inputs)?;
    let mut link =
        OpenedLink { consumer, entries: Vec::new(), opened: Vec::new(), assumed: Vec::new(), lacks_a_library: false };
    for item in line.items.iter().filter(|item| !is_not_a_binary(&item.name)) {
        let spelling = item.name.spelling();
        let Some(path) = locate(item, line, &link.consumer, inputs) else {
            let stem = stem_of(&item.name);
            let is_of_windows = runtime::is_msvc_library(&stem) || runtime::is_import_library_of_windows(&stem);
            let may_be_elsewhere = *defaults == DefaultLibraries::Assumed && matches!(item.name, ItemName::Library(_));
            if may_be_elsewhere || line.linker == Linker::Microsoft && is_of_windows {
                findings.unexamined.insert(Unexamined::Library(spelling));
                link.assumed.push(stem);
            } else {
                findings.add(not_found(item, command, &link.consumer, inputs)?);
                link.lacks_a_library = true;
            }
            continue;
        };
        // The linkers of Unix read an empty file as a script that says nothing.
        let size = inputs.follow_links(&path).and_then(|real| fs_err::metadata(real).ok()).map(|it| it.len());
        if size == Some(0) && line.linker != Linker::Microsoft {
            findings.unexamined.insert(Unexamined::EmptyFile(spelling));
            continue;
        }
        let opened = inputs.open(&path)?;
        let is_shared = opened.first().filter(|_| opened.len() == 1).is_some_and(|input| input.is_linked());
        if is_shared && item.modifiers.only_static && link.consumer.binary.format == BinaryFormat::Elf {
            findings.add(shared_in_static_link(&path.to_string_lossy()));
        }
        let files = opened.iter().map(|input| entry_file(input, &link.consumer, line, inputs)).collect();
        let is_named_by_user = command.names(&spelling);
        link.entries.push(LinkEntry {
            spelling,
            is_named_by_user,
            modifiers: item.modifiers,
            group: item.group,
            files,
        });
        link.opened.extend(opened);
    }
    Ok(link)
}

pub(in crate::diagnose) fn shared_in_static_link(library: &str) -> Finding {
    Finding::new(library, Details::Command(CommandProblem::SharedInStaticLink))
        .help("name its static library in its place, or leave out -static, or put -Wl,-Bdynamic before it")
}

fn is_not_a_binary(name: &ItemName) -> bool {
    let ItemName::Path(path) = name else { return false };
    Path::new(path)
        .extension()
        .is_some_and(|extension| NOT_BINARIES.iter().any(|it| extension.eq_ignore_ascii_case(it)))
}

fn stem_of(name: &ItemName) -> String {
    match name {
        ItemName::Library(name) => name.to_ascii_lowercase(),
        ItemName::Path(path) => default_library::stem(path),
    }
}

fn consumer<'a>(command: &LinkCommand, inputs: &InputFiles<'a>) -> Result<Rc<Unit<'a>>> {
    let line = &command.line;
    let first_unit = |item: &LineItem| {
        let ItemName::Path(path) = &item.name else { return None };
        let opened = inputs.open(&inputs.normalize(path)).ok()?;
        let unit = opened
            .iter()
            .flat_map(|input| input.units())
            .find(|unit| unit.binary.target.cpu != Cpu::Any || unit.binary.lto.is_some());
        Some((Rc::clone(unit?), command.names(path)))
    };
    let mut units: Vec<_> = line.items.iter().filter_map(first_unit).collect();
    units.sort_by_key(|(unit, _)| {
        (unit.member.is_some() || unit.binary.is_linked(), unit.binary.target.cpu == Cpu::Any)
    });
    let Some((first, _)) = units.first() else {
        // This gives the reason, if a file is there but cannot be read.
        for item in line.items.iter().filter(|item| !is_not_a_binary(&item.name)) {
            if let ItemName::Path(path) = &item.name {
                inputs.open(&inputs.normalize(path))?;
            }
        }
        return Err(Error::input("the command names no object or library by its path, so its target is not known"));
    };
    let byte_order = first.binary.target.big_endian;
    let named = line.target.clone().map(|target| Target { big_endian: byte_order, ..target });
    if let Some(target) = named.filter(|target| !target.mixes_with(&first.binary.target)) {
        return Ok(Unit::new(THE_COMMAND.into(), None, Binary::new(first.binary.format, BinaryKind::Object, target)));
    }
    // The driver's start-up files come first, and show its target. Findings should name a file of the user's.
    let fits = |unit: &Unit<'_>| {
        unit.binary.format == first.binary.format && unit.binary.target.mixes_with(&first.binary.target)
    };
    let own = units.iter().find(|(unit, is_named)| *is_named && fits(unit)).map(|(unit, _)| unit);
    let path = own.map_or_else(|| line.output_name.as_deref().unwrap_or("the output").into(), |unit| unit.path.clone());
    let model = &own.unwrap_or(first).binary;
    let compiler = command.link_time_compiler().unwrap_or(model.compiler);
    Ok(Unit::new(path, None, Binary { compiler, kind: BinaryKind::Object, ..model.clone() }))
}

fn locate<'a>(item: &LineItem, line: &LinkLine, consumer: &Unit<'a>, inputs: &InputFiles<'a>) -> Option<PathBuf> {
    let folders = &inputs.libraries.folders;
    let candidates: Vec<PathBuf> = match &item.name {
        ItemName::Path(path) if line.linker == Linker::Microsoft => {
            let searched = [PathBuf::from(".")].into_iter().chain(folders.iter().cloned());
            [path.into()].into_iter().chain(searched.map(|folder| inputs.find_ignoring_case(&folder, path))).collect()
        }
        ItemName::Path(path) => vec![path.into()],
        ItemName::Library(name) => {
            let names = file_names(name, consumer.binary.format, item.modifiers);
            folders.iter().flat_map(|folder| names.iter().map(|name| folder.join(name))).collect()
        }
    };
    let mut present = candidates.iter().filter(|path| inputs.is_file(path)).map(|path| inputs.normalize(path));
    let first = present.next()?;
    // GNU ld skips a library for another target, and goes on searching.
    let fits = |path: &PathBuf| {
        let opened = inputs.open(path).unwrap_or_default();
        let unit = opened.iter().flat_map(|input| input.slice_for(&consumer.binary.target)).next();
        unit.is_none_or(|unit| unit.binary.lto.is_some() || incompatible::check(consumer, unit).is_none())
    };
    Some(if line.linker == Linker::GnuLd && !fits(&first) { present.find(fits).unwrap_or(first) } else { first })
}

fn file_names(library: &str, format: BinaryFormat, modifiers: Modifiers) -> Vec<String> {
    if let Some(exact) = library.strip_prefix(':') {
        return vec![exact.to_owned()];
    }
    let patterns: &[&str] = match (format, modifiers.only_static) {
        (BinaryFormat::Elf, false) => &["lib%.so", "lib%.a"],
        (BinaryFormat::MachO, _) => &["lib%.tbd", "lib%.dylib", "lib%.a"],
        (BinaryFormat::Coff, false) => &["lib%.dll.a", "%.dll.a", "lib%.a", "%.lib", "lib%.lib", "lib%.dll", "%.dll"],
        (BinaryFormat::Coff, true) => &["lib%.a", "%.lib"],
        (BinaryFormat::Elf, true) => &["lib%.a"],
    };
    patterns.iter().map(|pattern| pattern.replace('%', library)).collect()
}

/// A missing object is an error in the input, as nothing can be said of the link without it.
fn not_found(item: &LineItem, command: &LinkCommand, consumer: &Unit<'_>, inputs: &InputFiles<'_>) -> Result<Finding> {
    let finding = Finding::new(&consumer.file, Details::LibraryNotFound { name: item.name.spelling() });
    match &item.name {
        ItemName::Path(path) if !crate::file_names::is_library_name(path) => {
            Err(Error::input(format!("cannot read {path}: there is no such file"))
                .help("run this in the folder of the link"))
        }
        ItemName::Path(_) if command.line.linker == Linker::Microsoft => {
            Ok(finding.help("build it, or give its folder with /LIBPATH"))
        }
        ItemName::Path(_) => Ok(finding.help("build it, or correct its path")),
        ItemName::Library(name) => {
            let is_there =
                |file: &str| inputs.libraries.folders.iter().any(|folder| inputs.is_file(&folder.join(file)));
            let versioned = (0..100).map(|number| format!("lib{name}.so.{number}")).find(|file| is_there(file));
            Ok(match versioned {
                _ if item.modifiers.only_static && name == "gcc_s" && !command.names("-lgcc_s") => finding
                    .help("-Bstatic still holds for the compiler's own libraries: end the command with -Wl,-Bdynamic"),
                _ if item.modifiers.only_static && is_there(&format!("lib{name}.so")) => {
                    finding.help(format!("there is a lib{name}.so, but a static link needs lib{name}.a"))
                }
                Some(file) => finding
                    .help(format!("there is only {file}: install its development package, or link with -l:{file}")),
                None => finding.help("install it, or give its folder with -L"),
            })
        }
    }
}

fn entry_file<'a>(
    input: &InputFile<'a>,
    consumer: &Unit<'a>,
    line: &LinkLine,
    inputs: &InputFiles<'a>,
) -> EntryFile<'a> {
    let slice = input.slice_for(&consumer.binary.target);
    let archive = slice.first().filter(|unit| unit.member.is_some()).and_then(|unit| inputs.follow_links(&unit.path));
    let index = archive.and_then(|path| binary::archive_index_names(inputs.store.map(&path).ok()?));
    let units = slice.iter().map(|unit| wrapped(&as_linked(inputs.store, consumer, unit), line, inputs)).collect();
    EntryFile { units, index }
}

/// Renames an object's references as `--wrap` does.
fn wrapped<'a>(unit: &Rc<Unit<'a>>, line: &LinkLine, inputs: &InputFiles<'a>) -> Rc<Unit<'a>> {
    let is_wrapped = |name: &str| line.wrapped.iter().any(|wrapped| wrapped == name);
    let new_name = |symbol: &Symbol<'a>| match symbol.name.strip_prefix("__real_") {
        _ if symbol.is_defined() => None,
        Some(real) if is_wrapped(real) => Some(real),
        _ => is_wrapped(symbol.name).then(|| inputs.store.keep(format!("__wrap_{}", symbol.name))),
    };
    if line.wrapped.is_empty()
        || unit.binary.is_linked()
        || unit.binary.imports().all(|symbol| new_name(symbol).is_none())
    {
        return Rc::clone(unit);
    }
    let renamed = |symbol: &Symbol<'a>| Symbol { name: new_name(symbol).unwrap_or(symbol.name), ..*symbol };
    // The relocations still have the old names, so they are left out.
    let binary =
        Binary { symbols: unit.binary.symbols.iter().map(renamed).collect(), data: &[], ..unit.binary.clone() };
    Unit::new(unit.path.clone(), unit.member, binary)
}
