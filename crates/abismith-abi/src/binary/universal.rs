//! Apple's universal files: one binary or archive for each CPU.

use std::path::Path;

use super::{Contents, FileStore, ParseResult, bytes, format_error};

const MAGIC: u32 = 0xcafe_babe;
const MAGIC_64: u32 = 0xcafe_babf;
/// A Java class file has the same magic number. Where the slice count would be, it has a version of at least this.
const FIRST_JAVA_VERSION: u32 = 45;

pub(super) fn recognises(data: &[u8]) -> bool {
    matches!((bytes::u32_be(data, 0), bytes::u32_be(data, 4)), (Ok(MAGIC | MAGIC_64), Ok(1..FIRST_JAVA_VERSION)))
}

pub(super) fn slices(data: &[u8]) -> ParseResult<Vec<&[u8]>> {
    let is_wide = bytes::u32_be(data, 0)? == MAGIC_64;
    let (entry_size, field_size) = if is_wide { (32, 8) } else { (20, 4) };
    let field = |at| {
        if is_wide { bytes::array(data, at).map(u64::from_be_bytes) } else { bytes::u32_be(data, at).map(u64::from) }
    };
    let slice = |index: u64| {
        let offset_at = 16 + index * entry_size;
        bytes::slice(data, field(offset_at)?, field(offset_at + field_size)?)
    };
    (0..bytes::u32_be(data, 4)?.into()).map(slice).collect()
}

pub(super) fn parse<'a>(store: &'a FileStore, path: &Path, data: &'a [u8]) -> ParseResult<Contents<'a>> {
    let parse =
        |slice| store.parse_single(path, slice).unwrap_or_else(|| Err(format_error("a slice is of no known format")));
    slices(data)?.into_iter().map(parse).collect::<ParseResult<_>>().map(Contents::Universal)
}
