//! `link-order` and `archive-index`: a file of the link has the symbol, but the linker passed it over.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use super::LinkCommand;
use super::entries::{EntryFile, LinkEntry};
use super::program::Linker;
use super::selection::{LinkSelection, is_lazy, plain_exports, pulling_imports};
use crate::binary::{BinaryFormat, BinaryKind, SymbolState, Visibility};
use crate::diagnose::Finding;
use crate::diagnose::details::{CommandProblem, Details};
use crate::diagnose::unit::{SymbolInUnit, UndefinedReference};

const RUN_RANLIB: &str = "run ranlib on it, from the toolchain that compiled its members";

pub(super) struct PassedOver<'a, 'e> {
    command: &'e LinkCommand,
    entries: &'e [LinkEntry<'a>],
    definitions: HashMap<&'a str, (SymbolInUnit<'a>, &'e EntryFile<'a>)>,
    advice: OnceCell<String>,
}

impl<'a, 'e> PassedOver<'a, 'e> {
    pub(super) fn new(
        command: &'e LinkCommand,
        entries: &'e [LinkEntry<'a>],
        selection: &LinkSelection<'a>,
        undefined: &[UndefinedReference<'a>],
    ) -> Self {
        let wanted: HashSet<&str> = undefined.iter().map(|reference| reference.symbol.name).collect();
        let mut definitions = HashMap::new();
        for file in entries.iter().flat_map(|entry| &entry.files).filter(|_| !wanted.is_empty()) {
            for unit in file.units.iter().filter(|unit| !selection.has(unit)) {
                for symbol in plain_exports(unit).filter(|symbol| wanted.contains(symbol.name)) {
                    definitions.entry(symbol.name).or_insert_with(|| (SymbolInUnit::new(unit, symbol), file));
                }
            }
        }
        Self { command, entries, definitions, advice: OnceCell::new() }
    }

    pub(super) fn explain(&self, reference: &UndefinedReference<'a>) -> Option<Finding> {
        let (definition, file) =
            self.definitions.get(reference.symbol.name).filter(|_| reference.symbol.version.is_none())?;
        let crosses_boundary = reference.unit.binary.is_linked() != definition.unit.binary.is_linked();
        if crosses_boundary
            && [reference.symbol, definition.symbol].iter().any(|side| side.visibility == Visibility::Hidden)
        {
            return None;
        }
        let library = definition.file().to_owned();
        let finding = |problem| {
            Finding::new(reference.file(), Details::Command(problem))
                .with_evidence([reference.evidence(Some(definition))])
        };
        let advice = || self.advice.get_or_init(|| self.working_order()).clone();
        Some(if file.has_no_index() {
            Finding::new(&library, Details::Command(CommandProblem::NoIndex))
        } else if !file.lists(&definition.symbol) && definition.unit.binary.lto.is_some() {
            finding(CommandProblem::StaleIndex { library })
                .help("it holds LTO objects: make it with gcc-ar, or run gcc-ranlib on it")
        } else if !file.lists(&definition.symbol) {
            finding(CommandProblem::StaleIndex { library }).help(RUN_RANLIB)
        } else if definition.unit.binary.is_linked() {
            finding(CommandProblem::DroppedAsNeeded { library }).help(advice())
        } else {
            let finding = finding(CommandProblem::TooEarly { library });
            finding.note("GNU ld searches an archive only for what is undefined when it gets there").help(advice())
        })
    }

    /// Objects first, and each library before those that it uses.
    fn working_order(&self) -> String {
        let mut own: Vec<&LinkEntry<'a>> = Vec::new();
        for entry in self.entries.iter().filter(|entry| entry.is_named_by_user) {
            own.extend(own.iter().all(|other| other.spelling != entry.spelling).then_some(entry));
        }
        let is_library = |entry: &&LinkEntry<'_>| {
            entry.units().all(|unit| is_lazy(unit, entry.modifiers) || unit.binary.is_linked())
        };
        let (libraries, objects): (Vec<_>, Vec<_>) = own.into_iter().partition(is_library);
        let prefix = if self.command.is_of_a_driver { "-Wl," } else { "" };
        let written = |entry: &&LinkEntry<'_>| {
            let name = shlex::try_quote(&entry.spelling).map_or(entry.spelling.clone(), Into::into);
            let is_all_static =
                self.entries.iter().all(|other| other.modifiers.only_static || !other.spelling.starts_with("-l"));
            let name = match entry.modifiers.only_static && entry.spelling.starts_with("-l") && !is_all_static {
                true => format!("{prefix}-Bstatic {name} {prefix}-Bdynamic"),
                false => name,
            };
            match entry.modifiers.whole_archive && entry.units().any(|unit| unit.member.is_some()) {
                true => format!("{prefix}--whole-archive {name} {prefix}--no-whole-archive"),
                false => name,
            }
        };
        let mut words: Vec<String> = objects.iter().map(written).collect();
        match self.sorted(&libraries) {
            Some(sorted) => {
                words.extend(sorted.iter().map(written));
                format!("link in this order: `{}`", words.join(" "))
            }
            None => {
                words.push(format!("{prefix}--start-group"));
                words.extend(libraries.iter().map(written));
                format!(
                    "the libraries need each other, so put them in a group: `{} {prefix}--end-group`",
                    words.join(" ")
                )
            }
        }
    }

    /// `None` if they need each other in a cycle.
    fn sorted(&self, libraries: &[&'e LinkEntry<'a>]) -> Option<Vec<&'e LinkEntry<'a>>> {
        let wanted = self.definitions.keys().copied();
        let in_any_order = LinkSelection::of(self.entries, Linker::Lld, wanted);
        let used = |entry: &'e LinkEntry<'a>| entry.units().filter(|unit| in_any_order.has(unit));
        let mut providers = HashMap::new();
        for (position, library) in libraries.iter().enumerate().rev() {
            providers.extend(used(library).flat_map(|unit| plain_exports(unit)).map(|symbol| (symbol.name, position)));
        }
        let needs_of = |(position, library): (usize, &&'e LinkEntry<'a>)| {
            let needed =
                used(library).flat_map(|unit| pulling_imports(unit)).filter_map(|name| providers.get(name).copied());
            needed.filter(|other| *other != position).collect()
        };
        let needs: Vec<BTreeSet<usize>> = libraries.iter().enumerate().map(needs_of).collect();
        let mut users = vec![0_usize; libraries.len()];
        needs.iter().flatten().for_each(|needed| users[*needed] += 1);
        let mut ready: BTreeSet<usize> = (0..libraries.len()).filter(|position| users[*position] == 0).collect();
        let mut sorted = Vec::new();
        while let Some(next) = ready.pop_first() {
            sorted.push(libraries[next]);
            for needed in &needs[next] {
                users[*needed] -= 1;
                ready.extend((users[*needed] == 0).then_some(needed));
            }
        }
        (sorted.len() == libraries.len()).then_some(sorted)
    }
}

impl EntryFile<'_> {
    fn has_no_index(&self) -> bool {
        let has_symbol = |unit: &Rc<_>| plain_exports(unit).any(|symbol| symbol.state == SymbolState::Defined);
        let has_machine_code =
            self.units.iter().all(|unit| unit.binary.lto.is_none() && unit.binary.kind == BinaryKind::Object);
        self.index.as_ref().is_some_and(HashSet::is_empty) && has_machine_code && self.units.iter().any(has_symbol)
    }
}

/// GNU ld refuses such an archive even if nothing in it is needed. lld reads the members of an ELF archive instead.
pub(super) fn archives_without_index(entries: &[LinkEntry<'_>], linker: Linker) -> Vec<Finding> {
    let searched = entries.iter().filter(|entry| !entry.modifiers.whole_archive).flat_map(|entry| &entry.files);
    let first_members = searched.filter(|file| file.has_no_index()).filter_map(|file| file.units.first());
    let refused = first_members.filter(|unit| linker == Linker::GnuLd && unit.binary.format != BinaryFormat::MachO);
    refused.map(|unit| Finding::new(&unit.file, Details::Command(CommandProblem::NoIndex)).help(RUN_RANLIB)).collect()
}
