//! The descriptors that a linked file's constructors hand to the SYCL runtime. No symbol is needed to find them.

use std::collections::BTreeSet;

use super::ReadBudget;
use super::payload::{Payload, UnpackBudget};
use crate::binary::{Binary, MemoryImage, ParseResult, bytes, format_error};
use crate::device::image::DeviceImage;

/// The `kind` of SYCL's images.
const SYCL: u8 = 4;
/// A constructor loads its descriptor's address within this many bytes.
const STUB_LENGTH: usize = 32;

pub(super) fn registered_images<'a>(
    binary: &Binary<'a>,
    unpack_budget: &UnpackBudget,
) -> ParseResult<Vec<DeviceImage<'a>>> {
    let mut reader = DescriptorReader { memory: MemoryImage::new(binary)?, read_budget: ReadBudget::new(binary.data) };
    let mut images = Vec::new();
    for descriptor in descriptors_in_order(&reader.memory) {
        let mut at = reader.memory.pointer(descriptor + 8)?;
        for _ in 0..bytes::u16_le(reader.memory.bytes_from(descriptor)?, 2)? {
            let (image, length) = reader.image(at, unpack_budget)?;
            images.push(image);
            at += length;
        }
    }
    Ok(images)
}

/// Descriptors in the order that constructors register them. Only x86 constructors are decoded. Descriptors that no
/// constructor is seen to load come last, in link order.
fn descriptors_in_order(memory: &MemoryImage<'_>) -> Vec<u64> {
    let candidates = memory.words().filter(|(address, word)| is_descriptor(memory, *address, *word));
    let mut remaining: BTreeSet<u64> = candidates.map(|(address, _)| address).collect();
    let (mut ordered, mut constructors) = (Vec::new(), memory.constructors());
    while remaining.len() > 1
        && let Some(constructor) = constructors.next()
    {
        ordered.extend(loaded_addresses(memory, constructor).find_map(|address| remaining.take(&address)));
    }
    ordered.into_iter().chain(remaining).collect()
}

/// A descriptor is a version of 1, a count, padding, and a pointer to images that start with their target's name.
fn is_descriptor(memory: &MemoryImage<'_>, address: u64, word: u64) -> bool {
    let points_to_an_image = || -> ParseResult<bool> {
        let image = memory.pointer(address + 8)?;
        let is_sycl = matches!(bytes::array(memory.bytes_from(image)?, 0)?, [1..=15, 0, SYCL, _, 0, 0, 0, 0]);
        Ok(is_sycl && memory.bytes_from(memory.pointer(image + 8)?)?[0].is_ascii_graphic())
    };
    word & 0xffff_ffff_0000_ffff == 1 && word > 1 && points_to_an_image().unwrap_or(false)
}

/// The addresses that a stub may load into the first argument's register, on Linux or on Windows.
fn loaded_addresses(memory: &MemoryImage<'_>, stub: u64) -> impl Iterator<Item = u64> {
    let code = memory.bytes_from(stub).unwrap_or_default();
    (0..code.len().min(STUB_LENGTH)).filter_map(move |at| match code[at..] {
        [0x48, 0x8d, 0x3d | 0x0d, a, b, c, d, ..] => {
            (stub + at as u64 + 7).checked_add_signed(i32::from_le_bytes([a, b, c, d]).into())
        }
        [0x48, 0xbf | 0xb9, ..] => bytes::u64_le(code, at as u64 + 2).ok(),
        [0xbf | 0xb9, a, b, c, d, ..] => Some(u32::from_le_bytes([a, b, c, d]).into()),
        _ => None,
    })
}

struct DescriptorReader<'a> {
    memory: MemoryImage<'a>,
    read_budget: ReadBudget,
}

impl<'a> DescriptorReader<'a> {
    /// Returns the image and the length of its record.
    fn image(&mut self, at: u64, unpack_budget: &UnpackBudget) -> ParseResult<(DeviceImage<'a>, u64)> {
        let record = self.memory.bytes_from(at)?;
        let (content, length) = match bytes::u16_le(record, 0)? {
            1 | 2 => (at + 48, 96),
            // Version 3 has no manifest before the image.
            3 => (at + 32, 80),
            other => return Err(format_error(format!("a SYCL image has the unknown version {other}"))),
        };
        self.read_budget.take(record, 0, length)?;
        let (target, (_, stored)) = (self.text(at + 8)?, self.range(content)?);
        let (first, entries) = self.range(content + 16)?;
        // The newer entry starts with a zero and a version, where the older has two pointers.
        let is_newer =
            entries.len() >= 56 && entries[8..10] == [1, 0] && self.text(first + 24).is_ok_and(|name| !name.is_empty());
        let (size, name) = if is_newer { (56, 24) } else { (32, 8) };
        let names = (0..entries.len() as u64 / size).map(|index| self.text(first + index * size + name));
        let mut kernels = names.collect::<ParseResult<Vec<_>>>()?;
        // The hooks of Intel's profiler are listed as if they were kernels.
        kernels.retain(|name| !name.starts_with("__itt_offload_"));
        Ok((Payload::detect_compression(stored).image_with_kernels(kernels, &target, unpack_budget)?, length))
    }

    fn text(&mut self, pointer: u64) -> ParseResult<String> {
        match self.memory.pointer(pointer)? {
            0 => Ok(String::new()),
            address => self.read_budget.text(self.memory.bytes_from(address)?),
        }
    }

    /// The start address and the bytes of the range that a pair of pointers delimits.
    fn range(&mut self, pair: u64) -> ParseResult<(u64, &'a [u8])> {
        let (start, end) = (self.memory.pointer(pair)?, self.memory.pointer(pair + 8)?);
        if start == end {
            return Ok((start, &[]));
        }
        Ok((start, self.read_budget.take(self.memory.bytes_from(start)?, 0, end.wrapping_sub(start))?))
    }
}
