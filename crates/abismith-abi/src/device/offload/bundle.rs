//! Clang's offload bundles: a section for each target in an object, or a table as in HIP's fat binaries.

use super::ReadBudget;
use super::payload::{Payload, UnpackBudget};
use crate::binary::{ParseResult, bytes, format_error};
use crate::device::image::{Compression, DeviceImage, Model};

/// The prefix of a bundle's table, and of the name of a bundle's section.
pub(super) const MAGIC: &str = "__CLANG_OFFLOAD_BUNDLE__";
const COMPRESSED: &[u8] = b"CCOB";

pub(super) fn recognises(data: &[u8]) -> bool {
    data.starts_with(MAGIC.as_bytes()) || data.starts_with(COMPRESSED) && matches!(bytes::u16_le(data, 4), Ok(1..=9))
}

/// Returns the images and the container's length.
pub(super) fn read<'a>(data: &'a [u8], unpack_budget: &UnpackBudget) -> ParseResult<(Vec<DeviceImage<'a>>, usize)> {
    if !data.starts_with(COMPRESSED) {
        return table(data, unpack_budget);
    }
    let (header, length) = match bytes::u16_le(data, 4)? {
        // The first version does not say where it ends.
        1 => (20, memchr::memmem::find(&data[4..], b"CCOB\x01\x00").map_or(data.len(), |next| next + 4) as u64),
        2 => (24, bytes::u32_le(data, 8)?.into()),
        3 => (32, bytes::u64_le(data, 8)?),
        other => return Err(format_error(format!("a compressed bundle has the unknown version {other}"))),
    };
    let compression = Some(if bytes::u16_le(data, 6)? == 0 { Compression::Zlib } else { Compression::Zstd });
    let stored = bytes::slice(data, header, length.saturating_sub(header))?;
    let unpacked = Payload { stored, compression, unpacked_size: 0 }.unpacked(unpack_budget)?;
    let detached = |image: DeviceImage<'_>| {
        let DeviceImage { target, arch, format, size, model, state, member, kernels, .. } = image;
        DeviceImage { target, arch, format, compression, size, model, state, member, kernels, payload: None }
    };
    Ok((table(&unpacked, unpack_budget)?.0.into_iter().map(detached).collect(), header as usize + stored.len()))
}

fn table<'a>(data: &'a [u8], unpack_budget: &UnpackBudget) -> ParseResult<(Vec<DeviceImage<'a>>, usize)> {
    if !data.starts_with(MAGIC.as_bytes()) {
        return Err(format_error("an offload bundle has no header"));
    }
    let (mut images, mut read_budget) = (Vec::new(), ReadBudget::new(data));
    let (mut at, mut end) = (MAGIC.len() as u64 + 8, 0);
    for _ in 0..bytes::u64_le(data, at - 8)? {
        let offset = bytes::u64_le(data, at)?;
        let content = read_budget.take(data, offset, bytes::u64_le(data, at + 8)?)?;
        let id = bytes::slice(data, at + 24, bytes::u64_le(data, at + 16)?)?;
        images.extend(entry(&String::from_utf8_lossy(id), content, unpack_budget)?);
        at += 24 + id.len() as u64;
        end = end.max(offset + content.len() as u64);
    }
    Ok((images, end.max(at) as usize))
}

/// An id is `MODEL-TRIPLE`, which may end with a GPU's name: `hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-`.
pub(super) fn entry<'a>(
    id: &str,
    content: &'a [u8],
    unpack_budget: &UnpackBudget,
) -> ParseResult<Option<DeviceImage<'a>>> {
    let (model, triple) = id.split_once('-').unwrap_or((id, ""));
    let model = match model {
        "sycl" => Model::Sycl,
        "cuda" => Model::Cuda,
        "hip" | "hipv4" => Model::Hip,
        "openmp" => Model::OpenMp,
        _ => return Ok(None),
    };
    let arch = ["-sm_", "-gfx", "-amdgcnspirv"].iter().find_map(|start| Some(&triple[triple.find(start)? + 1..]));
    Payload::detect_compression(content).image(Some(model), triple, arch, unpack_budget).map(Some)
}
