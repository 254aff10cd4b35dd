//! `library-shadowed`: the loader takes one copy of a library, and another copy on the search path has what is missing.

use std::rc::Rc;

use super::process::Process;
use super::search::LibrarySearch;
use crate::binary::BinaryFormat;
use crate::diagnose::details::{Details, Hazard};
use crate::diagnose::unit::{SymbolInUnit, UndefinedReference, Unit};
use crate::diagnose::{Finding, Findings};

/// Reports and removes the references of `user` that another copy of one of its libraries would satisfy.
pub(super) fn take<'a>(
    user: &Rc<Unit<'a>>,
    references: &mut Vec<UndefinedReference<'a>>,
    process: &Process<'a>,
    search: &LibrarySearch<'a, '_>,
    findings: &mut Findings,
) {
    let chain = process.chain_of(user);
    for needed in user.binary.needed.iter().filter(|_| !chain.is_empty()) {
        // A library that the user names is the one that they ask about.
        let is_chosen = |winner: &&Rc<Unit<'a>>| search.given.iter().any(|given| Rc::ptr_eq(given, winner));
        let Some(winner) = process.library(needed.name).filter(|winner| !references.is_empty() && !is_chosen(winner))
        else {
            continue;
        };
        let names_it = |reference: &UndefinedReference<'a>| reference.symbol.library == Some(needed.name);
        for loser in search.copies_of(needed.name, &chain).iter().filter(|copy| !Rc::ptr_eq(copy, winner)) {
            if references.iter().any(|reference| names_it(reference) && definition_in(loser, reference).is_none()) {
                continue;
            }
            let is_served = |reference: &mut UndefinedReference<'a>| {
                (names_it(reference) || reference.symbol.library.is_none())
                    && !process.is_delayed(reference)
                    && definition_in(loser, reference).is_some()
            };
            let evidence =
                references.extract_if(.., is_served).map(|it| it.evidence(definition_in(loser, &it).as_ref()));
            let finding = finding(user, winner, loser, process).with_evidence(evidence);
            findings.extend(Some(finding).filter(|finding| !finding.symbols.is_empty()));
        }
    }
}

fn definition_in<'a>(library: &Rc<Unit<'a>>, reference: &UndefinedReference<'a>) -> Option<SymbolInUnit<'a>> {
    let wanted = reference.symbol.version.map(|version| version.name);
    let exports = library.exports_named(reference.symbol.name);
    let export = exports.into_iter().find(|export| wanted.is_none() || export.version.map(|it| it.name) == wanted)?;
    Some(SymbolInUnit::new(library, export))
}

fn finding<'a>(user: &Rc<Unit<'a>>, winner: &Rc<Unit<'a>>, loser: &Unit<'a>, process: &Process<'a>) -> Finding {
    let hazard = Hazard::Shadowed { winner: winner.file.clone(), loser: loser.file.clone() };
    let finding = Finding::new(&user.file, Details::Hazard(hazard));
    match process.chain_of(winner).get(1).filter(|loader| !Rc::ptr_eq(loader, user)) {
        Some(loader) => finding
            .note(format!("{} has loaded it already, and a process has only one library of a name", loader.file))
            .help(format!("update {}, or give {} a name of its own", winner.file, loser.file)),
        None if user.binary.format == BinaryFormat::Coff => finding
            .note("Windows looks in the program's folder first, then in its own folders, and then on the PATH")
            .help(format!("remove or update {}, or put {} beside the program", winner.file, loser.file)),
        None => finding
            .note("its folder comes earlier on the search path")
            .help(format!("remove or update {}, or put the folder of {} first", winner.file, loser.file)),
    }
}
