//! `dllimport-mismatch`: `dllimport` is used with a static library, or a DLL's data is used without it.

use super::{LinkContext, SymbolPair};
use crate::binary::{BinaryKind, IMPORT_PREFIX, WindowsToolchain};
use crate::diagnose::Finding;
use crate::diagnose::details::Mismatch;

pub(super) fn explain(pair: SymbolPair<'_, '_>, context: &LinkContext<'_, '_>) -> Option<Finding> {
    if !pair.definition.is_exported() || !pair.definition.differs_in_import(pair.reference) {
        return None;
    }
    let user = pair.reference.file();
    let is_imported = pair.reference.symbol.name.starts_with(IMPORT_PREFIX);
    let finding = match (is_imported, pair.definition.unit.binary.kind) {
        (true, BinaryKind::Object) => {
            let finding = pair.finding(Mismatch::ImportOfStatic);
            let is_mingw = context.runtime.toolchain == Some(WindowsToolchain::Mingw);
            let finding = if is_mingw {
                finding.note("GNU ld fails; lld only warns if the object is linked anyway")
            } else {
                finding
            };
            finding.help(format!(
                "define the library's macro for static use (often NAME_STATIC) and rebuild {user}, or link its DLL"
            ))
        }
        (false, _) if pair.definition.symbol.kind != crate::binary::SymbolKind::Code => pair
            .finding(Mismatch::DataWithoutImport)
            .help(format!("declare it `__declspec(dllimport)` and rebuild {user}")),
        _ => return None,
    };
    Some(finding.needs_rebuild("one symbol is the function or variable itself, and the other is a pointer to it"))
}
