//! Resolves the link of a whole command, and names the cause of whatever would make it fail.

use std::collections::HashSet;
use std::rc::Rc;

use abismith_common::Result;

use super::entries::{self, OpenedLink};
use super::line::{LinkLine, LinkOutput};
use super::live_sections::LiveSections;
use super::order::{self, PassedOver};
use super::program::Linker;
use super::roots::{self, CommandSymbols, THE_COMMAND};
use super::selection::{LinkSelection, is_lazy};
use super::{DefaultLibraries, LinkCommand, advice, not_pic, version_script};
use crate::binary::{BinaryFormat, BinaryKind, Lto, Visibility, WindowsToolchain};
use crate::diagnose::causes::missing::InputsRead;
use crate::diagnose::causes::{default_library, incompatible, system_library};
use crate::diagnose::details::{CommandProblem, Details};
use crate::diagnose::inputs::InputFiles;
use crate::diagnose::link::{Link, ResolvedLink, SharedReferences};
use crate::diagnose::load::SearchPurpose;
use crate::diagnose::runtime::{self, Libc, SystemLibrary};
use crate::diagnose::unit::{UndefinedReference, Unit};
use crate::diagnose::{Code, Finding, Findings, Unexamined};

/// Each of these Windows libraries has the functions of most others.
const UMBRELLA_LIBRARIES: [&str; 4] = ["onecore", "onecoreuap", "mincore", "windowsapp"];

pub(super) fn check<'a>(command: &LinkCommand, inputs: &InputFiles<'a>, findings: &mut Findings) -> Result<()> {
    let line = &command.line;
    let mut opened = entries::open(command, inputs, findings)?;
    let consumer = Rc::clone(&opened.consumer);
    let format = consumer.binary.format;
    let fits = |unit: &Rc<Unit<'a>>| incompatible::check(&consumer, unit).is_none();
    let all_units: Vec<_> = opened.entries.iter().flat_map(|entry| entry.units()).cloned().collect();
    findings.extend(
        all_units.iter().filter(|unit| unit.member.is_none()).filter_map(|unit| incompatible::check(&consumer, unit)),
    );
    opened.entries.iter_mut().flat_map(|entry| &mut entry.files).for_each(|file| file.units.retain(fits));
    findings.extend(order::archives_without_index(&opened.entries, line.linker));

    // Microsoft's and Apple's linkers have no order to follow, so the symbol table itself pulls their members.
    let is_ordered = line.linker != Linker::Microsoft && format != BinaryFormat::MachO;
    let roots = roots::of(line, &opened, inputs)?;
    let wanted = roots.unit.binary.imports().map(|symbol| symbol.name);
    let selection = LinkSelection::of(if is_ordered { &opened.entries } else { &[] }, line.linker, wanted);
    let own = own_objects(&opened);
    let toolchain = match line.linker {
        _ if format != BinaryFormat::Coff => None,
        Linker::Microsoft => Some(WindowsToolchain::Msvc),
        _ if command.defaults == DefaultLibraries::Assumed => runtime::windows_toolchain(&own),
        _ => Some(WindowsToolchain::Mingw),
    };
    let mut link = Link::new(inputs, &consumer, toolchain);
    link.ignore_default_libraries(|name| line.ignores_default(name) || is_ordered && line.linker == Linker::GnuLd);
    link.table.load(&roots.unit);
    if is_ordered {
        link.add(&selection.taken, findings);
        selection.taken.iter().filter(|unit| !unit.binary.is_linked()).for_each(|unit| link.table.load(unit));
    } else {
        for entry in &opened.entries {
            link.add(&Vec::from_iter(entry.units().cloned()), findings);
            let members = entry.units().filter(|unit| unit.member.is_some() && !is_lazy(unit, entry.modifiers));
            members.for_each(|member| link.table.load(member));
        }
    }
    let purpose = SearchPurpose::LinkCommand(&command.dependency_folders());
    let mut resolved = link.resolve(&own, &opened.opened, purpose, shared_references(line), findings)?;
    resolved.add_candidates(all_units);
    if line.options.allows_duplicates {
        resolved.accept_duplicates();
    }
    if line.options.copies_needed_libraries {
        resolved.accept_indirect_definitions();
    }
    opened.assumed.extend(resolved.absent.iter().map(|(_, name)| default_library::stem(name)));
    findings.unexamined.extend(resolved.absent.iter().map(|(_, name)| Unexamined::Library((*name).to_owned())));
    if command.defaults == DefaultLibraries::Listed && opened.assumed.is_empty() {
        resolved.runtime.assume_nothing();
    }

    let mut undefined = std::mem::take(&mut resolved.undefined);
    undefined.extend(selection.weak_references_made_strong());
    undefined.retain(|reference| !runtime::linker_defines(reference) && !is_left_to_linker(reference, &opened, &roots));
    if format == BinaryFormat::Elf && line.output != LinkOutput::Object {
        let live = LiveSections::of(&selection.taken, line);
        // GNU ld refuses a definition in a library that the command does not name before it drops any section.
        undefined.retain(|it| live.uses(it) || line.linker == Linker::GnuLd && resolved.is_defined_indirectly(it));
        not_pic::check(&live, &selection.taken, line, findings);
        version_script::check(line, &selection.taken, inputs, findings)?;
        findings.unexamined.extend(line.options.may_bind_locally.then_some(Unexamined::LocalSymbols));
    }
    findings.extend(unreadable_link_time_code(command, &selection.taken));
    let causes = CommandCauses {
        command,
        opened: &opened,
        passed_over: PassedOver::new(command, &opened.entries, &selection, &undefined),
    };
    let (allowed, fatal): (Vec<_>, Vec<_>) =
        undefined.into_iter().partition(|reference| may_stay_undefined(reference, line));
    causes.warn_of(allowed, &resolved, findings);
    resolved.undefined = causes.explain(fatal, &resolved, findings);

    let is_unknown = |stem: &String| {
        !runtime::is_default_library(stem)
            && !runtime::is_msvc_library(stem)
            && !runtime::is_import_library_of_windows(stem)
    };
    let is_partial = !line.unread.is_empty()
        || opened.assumed.iter().any(is_unknown)
        || line.options.collects_garbage && format != BinaryFormat::Elf;
    findings.unexamined.extend(line.unread.iter().cloned().map(Unexamined::File));
    let mut rest = Findings::default();
    resolved.report(inputs, if is_partial { InputsRead::NotAll } else { InputsRead::All }, &mut rest);
    findings.unexamined.append(&mut rest.unexamined);
    // The symbols of a library that is missing or unusable are undefined too, which is not a separate problem.
    let is_unusable = opened.lacks_a_library || findings.has_error(&[Code::ArchMismatch, Code::FormatMismatch]);
    findings.extend(
        rest.into_sorted()
            .into_iter()
            .filter(|it| !is_unusable || it.code != Code::MissingSymbol)
            .map(|finding| advice::for_command(finding, &opened)),
    );
    Ok(())
}

fn own_objects<'a>(opened: &OpenedLink<'a>) -> Vec<Rc<Unit<'a>>> {
    let units = opened.entries.iter().filter(|entry| entry.is_named_by_user).flat_map(|entry| entry.units());
    units.filter(|unit| unit.member.is_none() && unit.binary.kind == BinaryKind::Object).cloned().collect()
}

fn unreadable_link_time_code(command: &LinkCommand, taken: &[Rc<Unit<'_>>]) -> Vec<Finding> {
    let line = &command.line;
    let has_no_plugin =
        command.defaults == DefaultLibraries::Listed && line.linker == Linker::GnuLd && line.options.plugin.is_none();
    let finding = |unit: &Rc<Unit<'_>>| {
        Finding::new(&unit.file, Details::Command(CommandProblem::NoLinkTimePlugin))
            .help("link with gcc, and without -fno-lto; or compile with -ffat-lto-objects")
    };
    let is_unreadable = |unit: &&Rc<Unit<'_>>| unit.binary.lto == Some(Lto::Gcc) && line.output != LinkOutput::Object;
    taken.iter().filter(|_| has_no_plugin).filter(is_unreadable).map(finding).collect()
}

fn shared_references(line: &LinkLine) -> SharedReferences {
    match (line.options.allows_undefined_in_libraries.unwrap_or(!line.output.is_program()), line.linker) {
        (true, _) => SharedReferences::Ignored,
        (false, Linker::GnuLd) => SharedReferences::All,
        (false, _) => SharedReferences::WhereComplete,
    }
}

/// The linker's own script defines many reserved names for the toolchain's files, and it removes some calls.
fn is_left_to_linker<'a>(
    reference: &UndefinedReference<'a>,
    opened: &OpenedLink<'a>,
    roots: &CommandSymbols<'a>,
) -> bool {
    let name = reference.c_name().identifier;
    if reference.file() == THE_COMMAND {
        return !roots.required.contains(reference.symbol.name);
    }
    let is_of_toolchain = || {
        opened
            .entries
            .iter()
            .filter(|it| !it.is_named_by_user)
            .flat_map(|it| it.units())
            .any(|unit| unit.path == reference.unit.path)
    };
    ["__tls_get_addr", "___tls_get_addr", "__tls_get_offset"].contains(&name)
        || name.starts_with('_') && name != "__libc_start_main" && !reference.is_mangled() && is_of_toolchain()
}

fn may_stay_undefined(reference: &UndefinedReference<'_>, line: &LinkLine) -> bool {
    let binary = &reference.unit.binary;
    let by_default = line.output == LinkOutput::SharedLibrary && binary.format == BinaryFormat::Elf;
    let is_for_the_loader =
        !binary.is_linked() && reference.symbol.visibility != Visibility::Hidden && reference.file() != THE_COMMAND;
    line.output == LinkOutput::Object || is_for_the_loader && line.options.allows_undefined.unwrap_or(by_default)
}

/// The causes that only a whole command shows.
struct CommandCauses<'a, 'e> {
    command: &'e LinkCommand,
    opened: &'e OpenedLink<'a>,
    passed_over: PassedOver<'a, 'e>,
}

impl<'a> CommandCauses<'a, '_> {
    /// Returns the references that are left for the other causes.
    fn explain(
        &self,
        mut references: Vec<UndefinedReference<'a>>,
        link: &ResolvedLink<'a>,
        findings: &mut Findings,
    ) -> Vec<UndefinedReference<'a>> {
        let units = self.opened.entries.iter().flat_map(|entry| &entry.files).filter_map(|file| file.units.first());
        let libraries = units.filter(|unit| unit.member.is_some() || unit.binary.kind != BinaryKind::Object);
        let read: HashSet<&str> = libraries.map(|unit| unit.file_name()).filter(|_| !references.is_empty()).collect();
        let lacks_libc = self.command.defaults == DefaultLibraries::Listed
            && link.runtime.c_library.is_none()
            && !read.iter().any(|file| default_library::is_named(file, "c"));
        references.retain(|reference| {
            if let Some(finding) = self.passed_over.explain(reference) {
                findings.add(finding);
                return false;
            }
            if link.runtime.foreign_runtime(reference).is_some() || reference.symbol.library.is_some() {
                return true;
            }
            let library = (runtime::c_library_of(reference).filter(|_| lacks_libc))
                .or_else(|| runtime::system_library_of(reference, link.runtime.toolchain));
            if library.as_ref().is_some_and(|library| self.is_assumed(library)) {
                return false;
            }
            let is_read = |library: &SystemLibrary| {
                library.stems.iter().any(|stem| read.iter().any(|file| default_library::is_named(file, stem)))
            };
            let finding = match library.filter(|library| !is_read(library)) {
                Some(library) => Some(system_library::not_named(reference, &library)),
                None if self.command.defaults == DefaultLibraries::Assumed => None,
                None => system_library::in_newer_glibc(reference).filter(|_| link.runtime.libc == Some(Libc::Glibc)),
            };
            finding.map(|finding| findings.add(finding)).is_none()
        });
        references
    }

    fn is_assumed(&self, library: &SystemLibrary) -> bool {
        let assumed =
            || self.opened.assumed.iter().map(String::as_str).chain(self.command.line.implied.iter().copied());
        assumed().any(|stem| library.stems.contains(&stem) || UMBRELLA_LIBRARIES.contains(&stem))
    }

    /// The link succeeds with these undefined. Those with a known cause will probably fail when the output is loaded.
    fn warn_of(&self, references: Vec<UndefinedReference<'a>>, link: &ResolvedLink<'a>, findings: &mut Findings) {
        if references.is_empty() || self.command.line.output == LinkOutput::Object {
            return;
        }
        findings.unexamined.insert(Unexamined::LeftToLoader);
        let mut causes = Findings::default();
        let rest = self.explain(references, link, &mut causes);
        link.explain(rest, &mut causes);
        let note = "the link succeeds, but the output will load only if some other file defines these";
        findings.extend(
            causes
                .into_sorted()
                .into_iter()
                .map(|finding| advice::for_command(finding, self.opened).note(note).warning()),
        );
    }
}
