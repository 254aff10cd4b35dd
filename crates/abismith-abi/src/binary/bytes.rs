//! Reads from untrusted bytes, with every offset checked.

use super::{ParseResult, format_error};

pub fn slice(data: &[u8], offset: u64, length: u64) -> ParseResult<&[u8]> {
    let range = || data.get(usize::try_from(offset).ok()?..)?.get(..usize::try_from(length).ok()?);
    range().ok_or_else(|| format_error(format!("{length} bytes at offset {offset} lie past its end")))
}

pub fn array<const N: usize>(data: &[u8], offset: u64) -> ParseResult<[u8; N]> {
    Ok(slice(data, offset, N as u64)?.try_into()?)
}

pub fn u16_le(data: &[u8], offset: u64) -> ParseResult<u16> {
    array(data, offset).map(u16::from_le_bytes)
}

pub fn u64_le(data: &[u8], offset: u64) -> ParseResult<u64> {
    array(data, offset).map(u64::from_le_bytes)
}

pub fn u32_le(data: &[u8], offset: u64) -> ParseResult<u32> {
    array(data, offset).map(u32::from_le_bytes)
}

pub(super) fn u32_be(data: &[u8], offset: u64) -> ParseResult<u32> {
    array(data, offset).map(u32::from_be_bytes)
}

/// Takes a string and its NUL off the front.
pub fn take_string<'a>(data: &mut &'a [u8]) -> ParseResult<&'a [u8]> {
    let end = memchr::memchr(0, data).ok_or_else(|| format_error("a name has no end"))?;
    let text = &data[..end];
    *data = &data[end + 1..];
    Ok(text)
}

pub fn string_at(data: &[u8], offset: usize) -> ParseResult<&[u8]> {
    take_string(&mut data.get(offset..).ok_or_else(|| format_error("a name lies outside its table"))?)
}

/// Takes an unsigned LEB128 number off the front.
pub(super) fn take_uleb(data: &mut &[u8]) -> ParseResult<u64> {
    let mut value = 0;
    for shift in (0..64).step_by(7) {
        let Some(&byte) = data.split_off_first() else { break };
        value |= u64::from(byte & 0x7f) << shift;
        if byte & 0x80 == 0 {
            return Ok(value);
        }
    }
    Err(format_error("a number has no end"))
}

pub(super) fn contains(data: &[u8], text: &str) -> bool {
    memchr::memmem::find(data, text.as_bytes()).is_some()
}
