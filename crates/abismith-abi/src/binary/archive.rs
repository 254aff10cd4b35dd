//! GNU, BSD, Microsoft and thin archives. goblin misreads the last two, so this uses `object`.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use object::read::archive::ArchiveFile;

use super::{
    ArchiveMember, FileStore, FormatError, ParseResult, Symbol, SymbolState, format_error, import, parse_binary,
};

const MAX_PATH_LENGTH: usize = 4096;

pub(super) fn recognises(data: &[u8]) -> bool {
    data.starts_with(b"!<arch>\n") || is_thin(data)
}

/// Whether this is a thin archive, which has the paths of its members instead of their contents.
pub fn is_thin(data: &[u8]) -> bool {
    data.starts_with(b"!<thin>\n")
}

/// The symbol names in an archive's index: empty if it has no index, and `None` if the bytes are not an archive.
pub fn index_names(data: &[u8]) -> Option<HashSet<&[u8]>> {
    let entries = ArchiveFile::parse(data).ok()?.symbols().ok()?.into_iter().flatten();
    entries.map(|entry| Some(entry.ok()?.name())).collect()
}

pub(super) fn parse<'a>(store: &'a FileStore, path: &Path, data: &'a [u8]) -> ParseResult<Vec<ArchiveMember<'a>>> {
    let archive = ArchiveFile::parse(data)?;
    let mut members = Vec::new();
    let (mut uninspected, mut named_files) = (HashMap::new(), HashSet::new());
    for member in archive.members() {
        let member = member?;
        let name = store.text(member.name());
        store.charge(name.len())?;
        let contents = if member.is_thin() {
            let file = path.with_file_name(name);
            if fs_err::canonicalize(&file).is_ok_and(|identity| !named_files.insert(identity)) {
                continue;
            }
            store.map(&file).inspect(|data| store.add_budget_for(data)).map_err(|error| format_error(error.message))?
        } else {
            member.data(data)?
        };
        let Some(binary) = parse_binary(store, contents) else { continue };
        let binary = binary.map_err(|FormatError(reason)| format_error(format!("member {name}: {reason}")))?;
        // A listing repeats the member's name beside each symbol. Only a name too long to be a real path is charged.
        store.charge(name.len().saturating_sub(MAX_PATH_LENGTH).saturating_mul(binary.symbols.len()))?;
        if binary.not_inspected.is_some() {
            uninspected.insert(member.file_range(), members.len());
        }
        members.push(ArchiveMember { name, binary });
    }
    for entry in archive.symbols()?.into_iter().flatten() {
        // An index that points past the end is the only sign of an archive cut between two members.
        let entry = entry?;
        if entry.offset().0 >= data.len() as u64 {
            return Err(format_error("its index lists members that lie past its end"));
        }
        if !uninspected.is_empty()
            && let Some(&index) = uninspected.get(&archive.member(entry.offset())?.file_range())
        {
            // The index does not say which definitions may be repeated.
            let symbol = Symbol::new(store.text(entry.name()), SymbolState::Defined);
            members[index].binary.symbols.push(Symbol { binding: super::Binding::Comdat, ..symbol });
        }
    }
    import::assign_dll_names(&mut members);
    Ok(members)
}
