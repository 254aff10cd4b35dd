//! `layout-mismatch`: compares the types on the two sides of each symbol that binds.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;

use indexmap::IndexMap;

use super::causes::string_abi;
use super::details::{Details, LayoutProblem};
use super::inputs::InputFiles;
use super::unit::{SymbolInUnit, Unit};
use super::{Code, Evidence, Finding, Findings, Fix, Unexamined, runtime};
use crate::binary::{BinaryKind, FormatError};
use crate::symbol::StringAbi;
use crate::types::{
    ComparisonPurpose, DebugInfo, DebugSearch, DescribedBy, Effect, LayoutCause, LayoutComparison, TypeMismatch,
};

const MAX_COLUMN_WIDTH: usize = 60;

/// A reference, and the definition that it binds to.
pub(super) type BoundPair<'s, 'a> = (&'s SymbolInUnit<'a>, &'s SymbolInUnit<'a>);

/// The reason, if the debug information is damaged.
type OpenedTypes<'a> = Result<Option<Rc<DebugInfo<'a>>>, String>;

/// The debug information of each binary, opened once.
pub(super) struct DebugInfos<'a> {
    search: DebugSearch<'a>,
    opened: RefCell<HashMap<TypeOwner<'a>, OpenedTypes<'a>>>,
}

/// All the members of an import library have the types of one DLL.
#[derive(PartialEq, Eq, Hash)]
enum TypeOwner<'a> {
    Binary(*const u8),
    Dll(PathBuf, Option<&'a str>),
}

fn owner<'a>(unit: &Unit<'a>) -> TypeOwner<'a> {
    match unit.binary.kind {
        BinaryKind::Import => TypeOwner::Dll(unit.path.clone(), unit.binary.soname),
        _ => TypeOwner::Binary(unit.binary.data.as_ptr()),
    }
}

impl<'a> DebugInfos<'a> {
    pub(super) fn new(search: DebugSearch<'a>) -> Self {
        Self { search, opened: RefCell::default() }
    }

    fn of(&self, unit: &Unit<'a>, findings: &mut Findings) -> Option<Rc<DebugInfo<'a>>> {
        let open = || {
            self.search.open(&unit.path, &unit.binary).map(|it| it.map(Rc::new)).map_err(|FormatError(reason)| reason)
        };
        match self.opened.borrow_mut().entry(owner(unit)).or_insert_with(open) {
            Ok(Some(info)) => return Some(Rc::clone(info)),
            Ok(None) => _ = findings.unexamined.insert(Unexamined::TypesOf(unit.file.clone())),
            Err(reason) => findings.add(damaged(unit, reason)),
        }
        None
    }
}

fn damaged(unit: &Unit<'_>, reason: &str) -> Finding {
    Finding::new(&unit.file, Details::DamagedDebugInfo { reason: reason.to_owned() })
        .note("so its types were not compared")
        .warning()
}

/// The system's libraries are left out: they give a symbol another name or version when its types change.
pub(super) fn check<'a>(inputs: &InputFiles<'a>, bindings: &[BoundPair<'_, 'a>], findings: &mut Findings) {
    let (mut by_files, mut of_system) = (IndexMap::<_, Vec<_>>::new(), HashMap::new());
    for &(reference, definition) in bindings {
        let library = &definition.unit;
        let is_system =
            || library.binary.soname.is_some_and(|name| runtime::is_system_library(library.binary.format, name));
        if !*of_system.entry(Rc::as_ptr(library)).or_insert_with(is_system) && !Rc::ptr_eq(&reference.unit, library) {
            by_files.entry((owner(&reference.unit), owner(library))).or_default().push((reference, definition));
        }
    }
    let found: Vec<_> = by_files.values().flat_map(|pairs| between(inputs.debug_infos(), pairs, findings)).collect();
    let is_proved = |risk: &Finding| found.iter().any(|it| it.code == Code::Cxx11StringAbi && it.file == risk.file);
    findings.extend(string_abi::silent_risks(bindings).into_iter().filter(|risk| !is_proved(risk)));
    findings.extend(found);
}

/// `pairs` all go from one binary to one other.
fn between<'a>(infos: &DebugInfos<'a>, pairs: &[BoundPair<'_, 'a>], findings: &mut Findings) -> Vec<Finding> {
    let (caller, library) = (&pairs[0].0.unit, &pairs[0].1.unit);
    let sides = infos.of(caller, findings).and_then(|ours| Some((ours, infos.of(library, findings)?)));
    let Some((ours, theirs)) = sides else { return pairs.iter().filter_map(|pair| resized(*pair)).collect() };
    let mut comparison = LayoutComparison::new(&ours, &theirs, ComparisonPurpose::CallerAndLibrary);
    let mut by_symbols_alone = Vec::new();
    for (number, &(reference, definition)) in pairs.iter().enumerate() {
        let sides = [reference, definition].map(|side| (&side.unit.binary, &side.symbol));
        let name = || reference.evidence(None).name;
        let unexamined = match comparison.add(number, sides[0], sides[1]) {
            DescribedBy::Both => continue,
            DescribedBy::OnlyTheirs => Some(Unexamined::SignatureOf(name())),
            DescribedBy::NotTheirs => Some(Unexamined::ExportTypes(name())),
            DescribedBy::NoCompiler => None,
        };
        findings.unexamined.extend(unexamined);
        by_symbols_alone.extend(resized((reference, definition)));
    }
    let (mismatches, skipped) = comparison.finish();
    let damage =
        [(caller, &ours), (library, &theirs)].map(|(unit, info)| info.damage().map(|reason| damaged(unit, reason)));
    if damage.iter().any(Option::is_some) {
        return damage.into_iter().flatten().collect();
    }
    findings.unexamined.extend(skipped.into_iter().map(Unexamined::from));
    by_symbols_alone.retain(|_| mismatches.is_empty());
    merged_by_cause(mismatches).into_iter().map(|mismatch| finding(mismatch, pairs)).chain(by_symbols_alone).collect()
}

/// One option changes the signatures of many functions.
fn merged_by_cause(mismatches: Vec<TypeMismatch>) -> Vec<TypeMismatch> {
    let mut merged = Vec::<TypeMismatch>::new();
    for mut mismatch in mismatches {
        let cause = |it: &TypeMismatch| it.conflict.cause.clone().filter(|_| it.type_name.is_none());
        match merged.iter_mut().find(|known| cause(&mismatch).is_some() && cause(known) == cause(&mismatch)) {
            Some(known) => known.symbols.append(&mut mismatch.symbols),
            None => merged.push(mismatch),
        }
    }
    merged
}

/// A program keeps its own copy of a library's variable, so even stripped files have both sizes.
fn resized((reference, definition): BoundPair<'_, '_>) -> Option<Finding> {
    let sizes =
        reference.symbol.size.zip(definition.symbol.size).filter(|_| reference.unit.binary.kind == BinaryKind::Program);
    let (size, its_size) = sizes.filter(|(one, other)| one != other && *one.min(other) > 0)?;
    let mut evidence = reference.evidence(Some(definition));
    let problem = LayoutProblem::Symbol { name: evidence.name.clone() };
    evidence.difference =
        Some(format!("it has {size} bytes in {}, and {its_size} in {}", reference.file(), definition.file()));
    let finding = Finding::new(reference.file(), Details::Layout { library: definition.file().to_owned(), problem })
        .with_fix(Fix::Rebuild)
        .with_evidence([evidence])
        .note(
            "the loader copies the variable into the program, which has made room for the size that it was linked with",
        )
        .help(format!("rebuild {} with this library and its headers", reference.file()));
    Some(finding.warning())
}

fn finding(
    TypeMismatch { type_name, conflict, symbols, path, rows }: TypeMismatch,
    pairs: &[BoundPair<'_, '_>],
) -> Finding {
    let (file, library) = (pairs[0].0.file(), pairs[0].1.file());
    let mut evidence: Vec<Evidence> =
        symbols.iter().map(|&number| pairs[number].0.evidence(Some(pairs[number].1))).collect();
    let name = evidence[0].name.clone();
    evidence[0].difference = (!path.is_empty()).then(|| format!("it reaches {}", path.join(" > ")));
    let same_options = "compile both with the same headers, macros and options".to_owned();
    let (problem, advice) = match conflict.cause {
        Some(LayoutCause::StringAbi { ours }) => {
            let theirs = if ours == StringAbi::Old { StringAbi::New } else { StringAbi::Old };
            (LayoutProblem::StringAbi { wanted: ours }, format!("rebuild {file} with {}", string_abi::flag(theirs)))
        }
        Some(LayoutCause::DebugMode { is_ours }) => (
            LayoutProblem::DebugMode { is_in_caller: is_ours },
            "define _GLIBCXX_DEBUG for both, or for neither".to_owned(),
        ),
        Some(LayoutCause::StandardLibrary) => {
            (LayoutProblem::StandardLibrary, "compile both with the same -stdlib=".to_owned())
        }
        _ => (type_name.map_or(LayoutProblem::Symbol { name }, |name| LayoutProblem::Type { name }), same_options),
    };
    let shows_layouts = matches!(problem, LayoutProblem::Type { .. }) && !rows.is_empty();
    let mut finding = Finding::new(file, Details::Layout { library: library.to_owned(), problem })
        .with_fix(Fix::Rebuild)
        .with_evidence(evidence)
        .note(format!("{} is {} in {file}, and {} in {library}", conflict.aspect, conflict.ours, conflict.theirs));
    if shows_layouts {
        let rows: Vec<_> = [[file, library].map(str::to_owned)].into_iter().chain(rows).collect();
        let width = rows.iter().map(|[left, _]| left.chars().count()).max().unwrap_or(0).min(MAX_COLUMN_WIDTH);
        finding = rows
            .iter()
            .fold(finding, |finding, [left, right]| finding.note(format!("  {left:width$} | {right}").trim_end()));
    }
    finding = conflict
        .cause
        .iter()
        .fold(finding, |finding, cause| finding.note(format!("the likely cause is {}", cause.phrase())));
    match conflict.effect {
        Effect::Breaks => finding.help(advice),
        _ => finding.note("this links, and the files do not show whether that part is used").help(advice).warning(),
    }
}
