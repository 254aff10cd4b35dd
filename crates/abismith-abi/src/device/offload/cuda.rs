//! CUDA's fat binary: a header, then PTX and cubins with a header each.

use super::payload::{Payload, UnpackBudget};
use crate::binary::{ParseResult, bytes, format_error};
use crate::device::image::{Compression, DeviceImage, Model};

pub(super) const MAGIC: &[u8] = b"\x50\xed\x55\xba";
const MIN_ENTRY_HEADER: u64 = 48;
const LZ4: u64 = 0x2000;
const ZSTD: u64 = 0x8000;

struct FatbinEntry<'a> {
    sm: u32,
    payload: Payload<'a>,
}

/// Returns the images and the container's length.
pub(super) fn read<'a>(data: &'a [u8], unpack_budget: &UnpackBudget) -> ParseResult<(Vec<DeviceImage<'a>>, usize)> {
    let (entries, length) = entries(data)?;
    let image = |FatbinEntry { sm, payload }| {
        payload.image(Some(Model::Cuda), "nvptx64", Some(&format!("sm_{sm}")), unpack_budget)
    };
    Ok((entries.into_iter().map(image).collect::<ParseResult<_>>()?, length))
}

pub(super) fn lowest_arch(data: &[u8]) -> ParseResult<Option<String>> {
    Ok(entries(data)?.0.iter().map(|entry| entry.sm).min().map(|sm| format!("sm_{sm}")))
}

fn entries(data: &[u8]) -> ParseResult<(Vec<FatbinEntry<'_>>, usize)> {
    if !data.starts_with(MAGIC) {
        return Err(format_error("a CUDA fat binary has no header"));
    }
    let start = bytes::u16_le(data, 6)?;
    let mut rest = bytes::slice(data, start.into(), bytes::u64_le(data, 8)?)?;
    let (length, mut entries) = (usize::from(start) + rest.len(), Vec::new());
    while !rest.is_empty() {
        let header = u64::from(bytes::u32_le(rest, 4)?);
        if header < MIN_ENTRY_HEADER {
            return Err(format_error("an entry of a CUDA fat binary is too short"));
        }
        let (padded, flags) = (bytes::slice(rest, header, bytes::u64_le(rest, 8)?)?, bytes::u64_le(rest, 40)?);
        let compression =
            [(LZ4, Compression::Lz4), (ZSTD, Compression::Zstd)].into_iter().find(|(bit, _)| flags & bit != 0);
        let payload = match compression {
            None => Payload::detect_compression(padded),
            Some((_, compression)) => Payload {
                stored: bytes::slice(padded, 0, bytes::u32_le(rest, 16)?.into())?,
                compression: Some(compression),
                unpacked_size: bytes::u64_le(rest, 56)?,
            },
        };
        entries.push(FatbinEntry { sm: bytes::u32_le(rest, 28)?, payload });
        rest = &rest[header as usize + padded.len()..];
    }
    Ok((entries, length))
}
