//! Maps files, tells their formats apart, and owns all that the model borrows.

use std::cell::Cell;
use std::path::Path;

use abismith_common::{Error, Result};
use elsa::FrozenVec;
use memmap2::Mmap;

use super::{Contents, FormatError, ParseResult, Symbol, archive, format_error, parse_binary, script, tbd, universal};

const BASE_BUDGET: usize = 32 << 20;
const BUDGET_PER_BYTE: usize = 64;

#[derive(Default)]
pub struct FileStore {
    maps: FrozenVec<Box<Mmap>>,
    strings: FrozenVec<String>,
    buffers: FrozenVec<Vec<u8>>,
    /// How many more bytes the tables of the file being parsed may describe. See [`Self::charge`].
    budget: Cell<usize>,
}

impl FileStore {
    /// Reads a file. A missing or corrupt file, or one in an unknown format, gives an input error that names it.
    pub fn read(&self, path: &Path) -> Result<Contents<'_>> {
        self.read_as(path, path)
    }

    /// Like [`Self::read`], for a file at `place` that the user knows as `path`.
    pub fn read_as(&self, place: &Path, path: &Path) -> Result<Contents<'_>> {
        let data = self.map(place)?;
        // A thin archive's members are found beside it.
        self.parse(if archive::is_thin(data) { place } else { path }, data)?.ok_or_else(|| {
            let reason = match data {
                [] => "it is empty",
                [b'#', b'!', ..] => "it is a script, not a binary",
                _ if data.starts_with(b"version https:") => "it is a Git LFS pointer, not the file itself",
                _ => "it is not an object, a library, a program or a linker script",
            };
            unreadable(path, reason)
        })
    }

    /// Reads bytes that came from `path`. `None` means that they are of no known format.
    pub fn parse<'a>(&'a self, path: &Path, data: &'a [u8]) -> Result<Option<Contents<'a>>> {
        self.budget.set(BASE_BUDGET);
        self.add_budget_for(data);
        let contents = if universal::recognises(data) {
            Some(universal::parse(self, path, data))
        } else if tbd::recognises(data) {
            Some(tbd::parse(self, data))
        } else {
            self.parse_single(path, data).or_else(|| Some(script::parse(data)?.map(Contents::Script)))
        };
        contents.transpose().map_err(|FormatError(reason)| unreadable(path, format_args!("it is damaged: {reason}")))
    }

    /// Parses an archive or a single binary, which are the two things that a slice of a universal file may be.
    pub(super) fn parse_single<'a>(&'a self, path: &Path, data: &'a [u8]) -> Option<ParseResult<Contents<'a>>> {
        if archive::recognises(data) {
            return Some(archive::parse(self, path, data).map(Contents::Archive));
        }
        Some(parse_binary(self, data)?.map(|binary| Contents::Binary(Box::new(binary))))
    }

    pub fn map(&self, path: &Path) -> Result<&[u8]> {
        // Opening a pipe would wait for a writer, so the file type is checked first.
        match path.metadata().map_err(|error| unreadable(path, error))? {
            metadata if metadata.is_dir() => return Err(unreadable(path, "it is a folder")),
            metadata if !metadata.is_file() => return Err(unreadable(path, "it is not a regular file")),
            metadata if metadata.len() == 0 => return Ok(&[]),
            _ => {}
        }
        let file = fs_err::File::open(path).map_err(Error::input)?;
        #[expect(unsafe_code, reason = "like a linker, we rely on inputs not being rewritten while they are read")]
        let map = unsafe { Mmap::map(file.file()) }.map_err(|error| unreadable(path, error))?;
        Ok(self.maps.push_get(Box::new(map)))
    }

    pub(super) fn add_budget_for(&self, file: &[u8]) {
        self.budget.set(self.budget.get().saturating_add(file.len().saturating_mul(BUDGET_PER_BYTE)));
    }

    /// Takes the size of a table entry's data from the budget. Entries can share their bytes, so a small file could
    /// otherwise cost unbounded time and memory.
    pub(super) fn charge(&self, bytes: usize) -> ParseResult<()> {
        let too_much = || {
            let always = BASE_BUDGET >> 20;
            format_error(format!(
                "its tables describe more than the limit of {always} MiB plus {BUDGET_PER_BYTE} times its size"
            ))
        };
        self.budget.get().checked_sub(bytes).map(|left| self.budget.set(left)).ok_or_else(too_much)
    }

    pub(super) fn charge_symbol<'a>(&self, symbol: Symbol<'a>) -> ParseResult<Symbol<'a>> {
        let others = [symbol.library, symbol.stands_for, symbol.version.map(|version| version.name)];
        let others: usize = others.map(|text| text.map_or(0, str::len)).iter().sum();
        self.charge(size_of::<Symbol<'_>>() + symbol.name.len() + others).map(|()| symbol)
    }

    /// Stores a generated name, so that it lives as long as the names borrowed from files.
    pub fn keep(&self, text: String) -> &str {
        self.strings.push_get(text)
    }

    pub(crate) fn keep_bytes(&self, bytes: Vec<u8>) -> &[u8] {
        self.buffers.push_get(bytes)
    }

    pub(crate) fn text<'a>(&'a self, bytes: &'a [u8]) -> &'a str {
        str::from_utf8(bytes).unwrap_or_else(|_| self.keep(String::from_utf8_lossy(bytes).into_owned()))
    }
}

fn unreadable(path: &Path, reason: impl std::fmt::Display) -> Error {
    Error::input(format!("cannot read {}: {reason}", path.display()))
}
