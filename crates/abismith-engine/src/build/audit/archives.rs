//! Checks that a static library's index lists what its members define, as most linkers look nowhere else.

use abismith_abi::binary::{self, Binary, BinaryKind, Symbol, SymbolState};
use abismith_abi::diagnose::{Code, Finding};

use super::package::AuditedFile;

pub(super) fn check(file: &AuditedFile<'_>, data: &[u8]) -> Option<Finding> {
    let index = binary::archive_index_names(data)?;
    // Archivers differ on common symbols and on how they spell a version.
    let must_be_listed = |symbol: &&Symbol<'_>| symbol.state == SymbolState::Defined && symbol.version.is_none();
    let is_unlisted = |member: &Binary<'_>| {
        let mut names = member.exports().filter(must_be_listed).map(|symbol| symbol.name.as_bytes()).peekable();
        member.kind == BinaryKind::Object && names.peek().is_some() && !names.any(|name| index.contains(name))
    };
    let unlisted: Vec<_> = file.contents.binaries().into_iter().filter(|(_, member)| is_unlisted(member)).collect();
    let (&(name, first), others) = unlisted.split_first()?;
    let mut members = name.unwrap_or_default().to_owned();
    if !others.is_empty() {
        members += &format!(" and {} more", others.len());
    }
    let message = format!("the index of {} lacks the symbols of {members}, so a link will not find them", file.path);
    Some(Finding::build_error(Code::ArchiveIndex, &file.path, message).help(match first.lto {
        Some(_) => "it holds LTO objects: make it with $AR and $RANLIB, which can read them, or build it without -flto",
        None => "run $RANLIB on it after its last change",
    }))
}
