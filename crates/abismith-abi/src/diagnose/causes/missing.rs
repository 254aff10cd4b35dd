//! `missing-symbol`: nothing defines the symbol, and no other cause explains why.

use crate::binary::{BinaryFormat, BinaryKind};
use crate::diagnose::details::Details;
use crate::diagnose::unit::UndefinedReference;
use crate::diagnose::{Finding, Findings};
use crate::symbol::SymbolRole;

/// Whether every file of the link was read. A file that was not read may define the missing symbols.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::diagnose) enum InputsRead {
    All,
    NotAll,
}

pub(in crate::diagnose) fn report(
    references: &[UndefinedReference<'_>],
    inputs_read: InputsRead,
    findings: &mut Findings,
) {
    for reference in references {
        let (file, binary) = (reference.file(), &reference.unit.binary);
        let not_found =
            Finding::new(file, Details::SymbolsNotFound { library: reference.symbol.library.map(str::to_owned) });
        let mut finding = match reference.symbol.library {
            Some(library) => not_found.help(format!("use the release of {library} that {file} was built with")),
            None => not_found.help("add the library that defines them, or use the release that the headers belong to"),
        };
        finding = finding.note("there is no counterpart, so neither an alias nor a shim would help");
        if binary.kind == BinaryKind::SharedLibrary && reference.symbol.library.is_none() {
            finding = finding.option_help("if this is a plug-in, give the program that loads it with --against");
        } else if binary.format == BinaryFormat::Coff {
            finding =
                finding.help("a DLL offers only what is marked `__declspec(dllexport)` or listed in its .def file");
        }
        if reference.name.as_ref().is_some_and(|name| name.role == SymbolRole::Vtable) {
            finding =
                finding.help("a vtable is made where the class's first virtual function that is not inline is defined");
        }
        if inputs_read == InputsRead::NotAll {
            finding = finding.note("a file of this link was not read, and may define them").warning();
        }
        findings.add(finding.with_evidence([reference.evidence(None)]));
    }
}
