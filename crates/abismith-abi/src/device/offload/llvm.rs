//! LLVM's offload binary, which OpenMP and Clang's newer driver embed.

use super::ReadBudget;
use super::payload::{Payload, UnpackBudget};
use crate::binary::{ParseResult, bytes, format_error};
use crate::device::image::{DeviceImage, Model};

pub(super) const MAGIC: &[u8] = b"\x10\xff\x10\xad";

/// Returns the images and the container's length.
pub(super) fn read<'a>(data: &'a [u8], unpack_budget: &UnpackBudget) -> ParseResult<(Vec<DeviceImage<'a>>, usize)> {
    match (data.starts_with(MAGIC), bytes::u32_le(data, 4)?) {
        (true, 1) => {}
        (true, other) => return Err(format_error(format!("an offload binary has the unknown version {other}"))),
        (false, _) => return Err(format_error("an offload binary has no header")),
    }
    let data = bytes::slice(data, 0, bytes::u64_le(data, 8)?)?;
    let (entry, mut read_budget) = (bytes::slice(data, bytes::u64_le(data, 16)?, 40)?, ReadBudget::new(data));
    let field = |offset| bytes::u64_le(entry, offset);
    let (mut triple, mut arch) = (String::new(), None);
    for pair in bytes::slice(data, field(8)?, field(16)?.saturating_mul(16))?.chunks_exact(16) {
        let mut text = |at| read_budget.text(data.get(bytes::u64_le(pair, at)? as usize..).unwrap_or_default());
        match &*text(0)? {
            "triple" => triple = text(8)?,
            "arch" => arch = Some(text(8)?),
            _ => {}
        }
    }
    // LLVM 21 turned these numbers into bit flags. That gave HIP the value 4, which Intel's compilers used for SYCL.
    let model = match bytes::u16_le(entry, 2)? {
        1 => Some(Model::OpenMp),
        2 => Some(Model::Cuda),
        3 => Some(Model::Hip),
        4 if triple.contains("-amd-") => Some(Model::Hip),
        4 | 8 => Some(Model::Sycl),
        _ => None,
    };
    let payload = Payload::detect_compression(bytes::slice(data, field(24)?, field(32)?)?);
    Ok((vec![payload.image(model, &triple, arch.as_deref(), unpack_budget)?], data.len()))
}
