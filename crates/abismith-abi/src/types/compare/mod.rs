//! Compares the types that some symbols have in two files, and all the types that those reach.
//!
//! Each symbol and each pair of named types is a node of a graph, and is compared once. A conflict belongs to the
//! innermost type that has it, so the types that only contain that one are not reported too.

mod by_name;
mod conflict;
mod containers;
mod enums;
mod members;
mod records;
mod report;
mod sharing;
mod values;
mod virtuals;

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::rc::Rc;

use super::debug_info::{DebugInfo, ResolvedType};
use super::model::DebugType;
use crate::binary::{Binary, Symbol};
use crate::symbol::{CxxName, Identifier, Mangling, SymbolRole};
pub use conflict::{Conflict, Effect, LayoutCause};
pub use report::TypeMismatch;
use values::{Comparison, FunctionRole};

#[derive(Clone, Copy)]
pub enum ComparisonPurpose<'h> {
    CallerAndLibrary,
    /// An old release and a new one. `headers` has the file names of the public headers, if they are known.
    Releases {
        headers: Option<&'h HashSet<String>>,
    },
}

/// A type that crosses and was not compared, by its name.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum SkippedType {
    /// It is an opaque handle, or a compiler left its definition out.
    OnlyDeclared(String),
    Private(String),
}

/// Whose debug information has a symbol.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DescribedBy {
    Both,
    OnlyTheirs,
    NotTheirs,
    /// It is of a kind that has no type.
    NoCompiler,
}

/// "Ours" is the caller or the old release, and "theirs" is the library or the new release.
pub struct LayoutComparison<'c, 'a> {
    ours: &'c DebugInfo<'a>,
    theirs: &'c DebugInfo<'a>,
    purpose: ComparisonPurpose<'c>,
    nodes: Vec<TypeNode>,
    known: HashMap<(Option<TypeIdentity>, TypeIdentity), usize>,
    /// The nodes that were reached through a pointer, and are not compared yet.
    queue: VecDeque<usize>,
    skipped: BTreeSet<SkippedType>,
}

/// Every compilation unit has its own copy of a type.
#[derive(PartialEq, Eq, Hash)]
enum TypeIdentity {
    Named { name: Rc<str>, size: Option<u64>, file: Option<Rc<str>> },
    Unnamed(u64),
}

struct TypeNode {
    subject: NodeSubject,
    /// Each node that leads here, with the way from there.
    sources: Vec<(usize, Vec<PathStep>)>,
    uses: Vec<TypeUse>,
    is_compared: bool,
    /// Whether the two may be unrelated types of one name.
    is_doubtful: bool,
    /// Whether a type that it holds by value has a conflict.
    holds_a_conflict: bool,
    conflict: Option<Conflict>,
}

enum NodeSubject {
    /// The number that the symbol was added with.
    Symbol(usize),
    /// The caller may not describe a class that it uses.
    Type { name: Rc<str>, ours: Option<ResolvedType>, theirs: ResolvedType },
}

#[derive(Clone)]
enum PathStep {
    This,
    /// From 1.
    Parameter(usize),
    Result,
    Member(Rc<str>),
    Base,
    Element,
    Virtual(Rc<str>),
}

/// How a type crosses, which shows who makes its objects.
#[derive(Clone, Copy, PartialEq, Eq)]
enum TypeUse {
    ByValue,
    PointerFromCaller,
    PointerFromLibrary,
    PointerToCallback,
    OtherPointer,
}

/// A place inside a node.
#[derive(Clone)]
struct TypePlace {
    node: usize,
    steps: Vec<PathStep>,
    /// How the value that is here crosses.
    held: TypeUse,
    /// How the target crosses, if the value that is here is a pointer.
    pointed: TypeUse,
    depth: usize,
}

impl TypePlace {
    fn of(node: usize, depth: usize) -> Self {
        Self { node, steps: Vec::new(), held: TypeUse::ByValue, pointed: TypeUse::OtherPointer, depth }
    }

    fn then(&self, step: PathStep, pointed: TypeUse) -> Self {
        let steps = self.steps.iter().cloned().chain([step]).collect();
        Self { steps, pointed, ..Self::of(self.node, self.depth + 1) }
    }

    fn deeper(&self) -> Self {
        Self { depth: self.depth + 1, ..self.clone() }
    }

    /// A function fills in a pointer whose address it is given.
    fn behind_pointer(&self) -> Self {
        let is_output = self.pointed == TypeUse::PointerFromCaller;
        let pointed = if is_output { TypeUse::PointerFromLibrary } else { TypeUse::OtherPointer };
        Self { held: self.pointed, pointed, ..self.deeper() }
    }
}

impl<'c, 'a> LayoutComparison<'c, 'a> {
    pub fn new(ours: &'c DebugInfo<'a>, theirs: &'c DebugInfo<'a>, purpose: ComparisonPurpose<'c>) -> Self {
        ours.renew_steps();
        theirs.renew_steps();
        let (nodes, known, queue, skipped) = Default::default();
        Self { ours, theirs, purpose, nodes, known, queue, skipped }
    }

    /// Compares a symbol of each file, and returns which files describe it. `number` stands for it in the results.
    pub fn add(
        &mut self,
        number: usize,
        ours: (&Binary<'_>, &Symbol<'_>),
        theirs: (&Binary<'_>, &Symbol<'_>),
    ) -> DescribedBy {
        // Virtual tables, thunks and the like have no types of their own.
        let unless_generated = |described_by| match CxxName::parse(theirs.1.name).map(|name| name.role) {
            None | Some(SymbolRole::Function | SymbolRole::Data) => described_by,
            Some(_) => DescribedBy::NoCompiler,
        };
        let Some(their_type) = self.theirs.type_of(theirs.0, theirs.1) else {
            return unless_generated(DescribedBy::NotTheirs);
        };
        let (our_type, name) = (self.ours.type_of(ours.0, ours.1), theirs.1.name);
        let role = match Mangling::from_symbol(name) {
            None => FunctionRole::Exported,
            Some(_)
                if self.is_of_a_caller()
                    && CxxName::parse(name).is_some_and(|it| it.path.identifier == Identifier::Constructor) =>
            {
                FunctionRole::Constructor
            }
            Some(_) => FunctionRole::Mangled,
        };
        let node = self.add_node(NodeSubject::Symbol(number));
        let at = TypePlace { pointed: TypeUse::PointerFromLibrary, ..TypePlace::of(node, 0) };
        match our_type.map(|our_type| self.values_as(our_type, their_type, &at, role)) {
            Some(Comparison::Differs(conflict)) => self.nodes[node].conflict = Some(conflict),
            None if self.is_of_a_caller() => self.by_name(their_type, &at, role),
            _ => {}
        }
        if our_type.is_some() { DescribedBy::Both } else { unless_generated(DescribedBy::OnlyTheirs) }
    }

    fn is_of_a_caller(&self) -> bool {
        matches!(self.purpose, ComparisonPurpose::CallerAndLibrary)
    }

    fn may_go_on(&self, at: &TypePlace) -> bool {
        self.ours.spend(1 + at.steps.len(), at.depth) & self.theirs.spend(1 + at.steps.len(), at.depth)
    }

    fn add_node(&mut self, subject: NodeSubject) -> usize {
        let (sources, uses, is_compared, is_doubtful, holds_a_conflict, conflict) = Default::default();
        self.nodes.push(TypeNode { subject, sources, uses, is_compared, is_doubtful, holds_a_conflict, conflict });
        self.nodes.len() - 1
    }

    /// The node of a pair of types, which are reached at `at`. One that is held by value is compared at once.
    fn reach(&mut self, ours: Option<&ResolvedType>, theirs: &ResolvedType, at: &TypePlace) -> usize {
        let key = (ours.map(|ours| identity(self.ours, ours)), identity(self.theirs, theirs));
        let node = self.known.get(&key).copied().unwrap_or_else(|| {
            let named =
                ours.and_then(ResolvedType::name).or(theirs.name()).or(theirs.typedefs.first().map(|(name, _)| name));
            let name = named.cloned().unwrap_or_else(|| self.name_for_unnamed(at));
            let node = self.add_node(NodeSubject::Type { name, ours: ours.cloned(), theirs: theirs.clone() });
            self.known.insert(key, node);
            self.queue.push_back(node);
            node
        });
        let reached = &mut self.nodes[node];
        if reached.sources.last().is_none_or(|(source, _)| *source != at.node) {
            reached.sources.push((at.node, at.steps.clone()));
        }
        if !reached.uses.contains(&at.held) {
            reached.uses.push(at.held);
        }
        if at.held == TypeUse::ByValue {
            self.compare_node(node, at.depth + 1);
        }
        node
    }

    fn name_for_unnamed(&self, at: &TypePlace) -> Rc<str> {
        match (&self.nodes[at.node].subject, at.steps.first()) {
            (NodeSubject::Type { name, .. }, Some(PathStep::Member(member))) => format!("{name}.{member}").into(),
            _ => "an unnamed type".into(),
        }
    }

    fn compare_node(&mut self, node: usize, depth: usize) {
        let TypeNode { subject: NodeSubject::Type { ours, theirs, .. }, is_compared: is_compared @ false, .. } =
            &mut self.nodes[node]
        else {
            return;
        };
        *is_compared = true;
        let (ours, theirs, at) = (ours.clone(), theirs.clone(), TypePlace::of(node, depth));
        self.nodes[node].conflict = match (&ours, &*theirs.ty) {
            (None, _) => self.undescribed_class(&theirs, &at),
            (Some(ours), DebugType::Record { .. }) => self.records(ours, &theirs, &at),
            (Some(ours), DebugType::Enum { .. }) => enums::compare(&ours.ty, &theirs.ty, self.purpose),
            (Some(ours), _) => self.scalars(ours, &theirs, &at),
        };
    }
}

fn identity(info: &DebugInfo<'_>, resolved: &ResolvedType) -> TypeIdentity {
    let named =
        |name: &Rc<str>, size| TypeIdentity::Named { name: Rc::clone(name), size, file: info.file_of(resolved.id) };
    match (&*resolved.ty, resolved.name()) {
        (DebugType::Record { size, .. }, Some(name)) => named(name, *size),
        (DebugType::Enum { size, .. }, Some(name)) => named(name, Some(*size)),
        _ => TypeIdentity::Unnamed(resolved.written().0),
    }
}
