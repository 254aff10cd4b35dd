//! Which sections of an ELF link reach its output, with or without `--gc-sections`.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::line::{LinkLine, LinkOutput};
use crate::binary::{self, Binding, InputSection, ObjectSections, RelocationTarget, Visibility};
use crate::diagnose::unit::{SymbolInUnit, Unit};

/// The linker's own script keeps these, though nothing refers to them.
const ALWAYS_KEPT: [&str; 9] =
    [".init", ".fini", ".init_array", ".fini_array", ".preinit_array", ".ctors", ".dtors", ".jcr", ".note"];

pub(super) struct LiveSections<'a> {
    /// The sections are `None` for an object that has no machine code. All its references then count.
    objects: Vec<(Rc<Unit<'a>>, Option<ObjectSections<'a>>)>,
    /// The position of an object, and that of one of its sections.
    live: HashSet<(usize, usize)>,
    referenced: HashSet<(*const Unit<'a>, &'a str)>,
    with_sections: HashSet<*const Unit<'a>>,
}

impl<'a> LiveSections<'a> {
    /// `taken` has the link's objects and its shared libraries.
    pub(super) fn of(taken: &[Rc<Unit<'a>>], line: &LinkLine) -> Self {
        let read = |unit: &Rc<Unit<'a>>| {
            (Rc::clone(unit), binary::object_sections(unit.binary.data).filter(|_| unit.binary.lto.is_none()))
        };
        let objects: Vec<_> = taken.iter().filter(|unit| !unit.binary.is_linked()).map(read).collect();
        let with_sections =
            objects.iter().filter(|(_, sections)| sections.is_some()).map(|(unit, _)| Rc::as_ptr(unit)).collect();
        let mut this = Self { objects, live: HashSet::new(), referenced: HashSet::new(), with_sections };
        this.live = match line.options.collects_garbage {
            true => this.reached(taken, line),
            false => this.all_sections().map(|(place, _)| place).collect(),
        };
        let targets =
            this.sections().flat_map(|(unit, section)| section.relocations.iter().map(move |it| (unit, it.target)));
        let names = targets.filter_map(|(unit, target)| match target {
            RelocationTarget::Global(name) => Some((Rc::as_ptr(unit), name)),
            RelocationTarget::Section(_) => None,
        });
        this.referenced = names.collect();
        this
    }

    /// A linker reports an undefined symbol only where it has to fill in its address.
    pub(super) fn uses(&self, reference: &SymbolInUnit<'a>) -> bool {
        let unit = Rc::as_ptr(&reference.unit);
        !self.with_sections.contains(&unit) || self.referenced.contains(&(unit, reference.symbol.name))
    }

    pub(super) fn sections(&self) -> impl Iterator<Item = (&Rc<Unit<'a>>, &InputSection<'a>)> {
        let live = self.all_sections().filter(|(place, _)| self.live.contains(place));
        live.map(|((object, _), section)| (&self.objects[object].0, section))
    }

    pub(super) fn protected_symbols(&self) -> impl Iterator<Item = &'a str> {
        self.objects.iter().flat_map(|(_, read)| read).flat_map(|read| &read.protected).copied()
    }

    fn all_sections(&self) -> impl Iterator<Item = ((usize, usize), &InputSection<'a>)> {
        self.objects.iter().enumerate().flat_map(|(object, (_, read))| {
            read.iter()
                .flat_map(|read| read.sections.iter().enumerate())
                .map(move |(index, section)| ((object, index), section))
        })
    }

    fn reached(&self, taken: &[Rc<Unit<'a>>], line: &LinkLine) -> HashSet<(usize, usize)> {
        let definitions = self.definitions();
        // What a version script exports is not known, so it is left out: that can hide an error, but not invent one.
        let exports_all = (line.output == LinkOutput::SharedLibrary || line.options.exports_everything)
            && !line.options.may_bind_locally;
        let exported = self.objects.iter().filter(|_| exports_all).flat_map(|(unit, _)| unit.binary.exports());
        let opaque = taken.iter().filter(|unit| !self.with_sections.contains(&Rc::as_ptr(unit)));
        let roots = (line.entry.iter().chain(&line.wanted).chain(&line.required).map(String::as_str))
            .chain(["_start", "main"].into_iter().filter(|_| line.output != LinkOutput::SharedLibrary))
            .chain(exported.filter(|symbol| symbol.visibility == Visibility::Public).map(|symbol| symbol.name))
            .chain(opaque.flat_map(|unit| unit.binary.imports()).map(|symbol| symbol.name));
        let mut pending: Vec<_> = roots.filter_map(|name| definitions.get(name).copied()).collect();
        let is_kept = |section: &InputSection<'_>| {
            section.is_retained
                || ALWAYS_KEPT.iter().any(|kept| {
                    section.name.strip_prefix(kept).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
                })
        };
        pending.extend(self.all_sections().filter(|(_, section)| is_kept(section)).map(|(place, _)| place));

        let mut by_name = HashMap::<_, Vec<_>>::new();
        self.all_sections().for_each(|(place, section)| by_name.entry(section.name).or_default().push(place));
        let mut live = HashSet::new();
        while let Some(place @ (object, index)) = pending.pop() {
            let section = self.objects[object].1.as_ref().and_then(|read| read.sections.get(index));
            // The unwind tables refer to every function, and keep none.
            let Some(section) = section.filter(|section| section.name != ".eh_frame" && live.insert(place)) else {
                continue;
            };
            for relocation in &section.relocations {
                match relocation.target {
                    RelocationTarget::Section(other) => pending.push((object, other)),
                    RelocationTarget::Global(name) => {
                        let bounded = name.strip_prefix("__start_").or_else(|| name.strip_prefix("__stop_"));
                        pending.extend(definitions.get(name).copied());
                        pending.extend(bounded.and_then(|name| by_name.remove(name)).unwrap_or_default());
                    }
                }
            }
        }
        live
    }

    /// The section that each global symbol resolves to.
    fn definitions(&self) -> HashMap<&'a str, (usize, usize)> {
        let mut definitions = HashMap::new();
        for is_weak_turn in [false, true] {
            for (object, (unit, read)) in self.objects.iter().enumerate() {
                for symbol in unit.binary.exports().filter(|symbol| (symbol.binding == Binding::Weak) == is_weak_turn) {
                    if let Some(section) = read.as_ref().and_then(|read| read.definitions.get(symbol.name)) {
                        definitions.entry(symbol.name).or_insert((object, *section));
                    }
                }
            }
        }
        definitions
    }
}
