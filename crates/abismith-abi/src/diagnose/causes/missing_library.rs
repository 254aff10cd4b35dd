//! `missing-library`: a shared library that the loader does not find, or is not told to load.

use std::path::PathBuf;
use std::rc::Rc;

use super::SymbolPair;
use crate::binary::BinaryFormat;
use crate::diagnose::Finding;
use crate::diagnose::Remark;
use crate::diagnose::Topic;
use crate::diagnose::details::Details;
use crate::diagnose::details::Mismatch;
use crate::diagnose::inputs::InputFiles;
use crate::diagnose::unit::{SymbolInUnit, UndefinedReference, Unit};

const MAX_FOLDERS_SHOWN: usize = 6;
/// In a DLL's name, this prefix is followed by the exception model.
const MINGW_UNWINDER: &str = "libgcc_s_";

/// `chain` starts with the file that needs `name`, and ends with the one being checked.
pub(in crate::diagnose) fn not_found(
    chain: &[&Rc<Unit<'_>>],
    name: &str,
    given: &[Rc<Unit<'_>>],
    searched: &[PathBuf],
) -> Finding {
    let user = chain[0];
    let mut finding = Finding::new(&user.file, Details::LibraryNotFound { name: name.to_owned() });
    if chain.len() > 1 {
        let files: Vec<&str> = chain.iter().rev().map(|unit| unit.file.as_str()).collect();
        finding = finding.note(format!("it is needed through {}", files.join(" -> ")));
    }
    let mut folders: Vec<_> = searched.iter().map(|folder| folder.display().to_string()).collect();
    folders.dedup();
    if folders.len() > MAX_FOLDERS_SHOWN {
        let rest = folders.split_off(MAX_FOLDERS_SHOWN).len();
        folders.push(format!("and {rest} more"));
    }
    if !folders.is_empty() {
        finding = finding.note(Remark::about(Topic::SearchPath, format!("searched {}", folders.join(", "))));
    }
    match other_release(name, given).filter(|other| !Rc::ptr_eq(other, user)) {
        Some(other) if name.starts_with(MINGW_UNWINDER) => super::cxx_abi::unwinders(user, name, other),
        Some(other) => finding
            .needs_rebuild(&format!(
                "{} is another release, and a library changes its name when its ABI changes",
                other.file
            ))
            .help(format!("install {name}, or rebuild {} against {}", user.file, other.file)),
        None => finding.option_help(format!("install {name}, or say where it is with --against, -L or --sysroot")),
    }
}

/// Finds a given library whose name differs from `name` only in its version.
pub(in crate::diagnose) fn other_release<'g, 'a>(name: &str, given: &'g [Rc<Unit<'a>>]) -> Option<&'g Rc<Unit<'a>>> {
    let are_unwinders = |other: &str| name.starts_with(MINGW_UNWINDER) && other.starts_with(MINGW_UNWINDER);
    given.iter().find(|unit| family(unit.file_name()) == family(name) || are_unwinders(unit.file_name()))
}

/// A library's name without its folder, version and extension.
fn family(name: &str) -> String {
    let stem = name.rsplit('/').next().unwrap_or(name).split('.').next().unwrap_or(name);
    stem.trim_end_matches(|c: char| c.is_ascii_digit() || c == '-' || c == '_').to_ascii_lowercase()
}

pub(in crate::diagnose) fn check_interpreter(inputs: &InputFiles<'_>, program: &Unit<'_>) -> Option<Finding> {
    let sysroot = inputs.libraries.sysroot.as_ref().filter(|_| program.binary.format == BinaryFormat::Elf)?;
    let loader = program.binary.interpreter.filter(|_| program.binary.kind == crate::binary::BinaryKind::Program)?;
    (!inputs.is_file(&inputs.in_sysroot(loader))).then(|| {
        let (loader, sysroot) = (loader.to_owned(), sysroot.display().to_string());
        Finding::new(&program.file, Details::LoaderNotFound { loader, sysroot })
            .note("running it would say that the program itself is not found")
            .help("install that C library, or relink with -Wl,--dynamic-linker")
    })
}

/// Reports a symbol that is defined in a given library which no file lists as needed.
pub(in crate::diagnose) fn in_unneeded_library<'a>(
    reference: &UndefinedReference<'a>,
    unused: &[Rc<Unit<'a>>],
) -> Option<Finding> {
    let definition = unused
        .iter()
        .find_map(|unit| Some(SymbolInUnit::new(unit, unit.exports_named(reference.symbol.name).first()?)))?;
    Some(not_searched(SymbolPair { reference, definition: &definition }))
}

/// Reports a symbol that is exported under the exact name, but by a library that the import is not tied to, or that is
/// only an indirect dependency of the link.
pub(super) fn defined_elsewhere(pair: SymbolPair<'_, '_>) -> Option<Finding> {
    let is_forwarder = pair.definition.unit.binary.is_linked() && pair.definition.symbol.library.is_some();
    let is_usable =
        pair.definition.is_exported() && !pair.definition.differs_in_import(pair.reference) && !is_forwarder;
    (is_usable && !super::hidden::applies(&pair)).then(|| not_searched(pair))
}

fn not_searched(pair: SymbolPair<'_, '_>) -> Finding {
    let (user, library) = pair.files();
    pair.finding(Mismatch::NotSearched).help(format!("relink {user} with {library}"))
}
