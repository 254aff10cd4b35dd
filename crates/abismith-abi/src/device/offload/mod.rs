//! Finds the images in a host object, program or library, and in a standalone device file.

mod bundle;
mod cuda;
mod llvm;
mod payload;
mod sycl;

use std::collections::BTreeSet;

use super::image::{DeviceCode, DeviceImage, Format, Model, State, is_sycl_kernel};
use super::module::{Module, spirv};
use crate::binary::{self, Binary, BinaryKind, ParseResult, Section, bytes, format_error};

pub(super) use payload::{Payload, UnpackBudget};

/// The section that lists the device symbols of SYCL objects. It survives any link.
const SYMBOL_LIST: &str = ".tgtsym";

type ContainerReader = for<'a> fn(&'a [u8], &UnpackBudget) -> ParseResult<(Vec<DeviceImage<'a>>, usize)>;

/// The reader for the containers in a section, chosen by the section's name, which a PE file truncates.
fn reader(section: &str) -> Option<ContainerReader> {
    match section {
        ".nv_fatbin" | ".nv_fatb" | "__nv_relfatbin" => Some(cuda::read),
        ".hip_fatbin" | ".hip_fat" => Some(bundle::read),
        ".llvm.offloading" | ".llvm.of" => Some(llvm::read),
        _ => None,
    }
}

pub(super) fn embedded_images<'a>(binary: &Binary<'a>, unpack_budget: &UnpackBudget) -> ParseResult<DeviceCode<'a>> {
    let mut code = DeviceCode::default();
    if matches!(binary.kind, BinaryKind::Import | BinaryKind::ImportTable) || binary.not_inspected.is_some() {
        return Ok(code);
    }
    let is_marker = |name: &str| [SYMBOL_LIST, ".tgtimg"].contains(&name);
    let wanted = |name: &str| reader(name).is_some() || name.starts_with(bundle::MAGIC) || is_marker(name);
    let sections = binary::sections(binary.data, wanted)?;
    let registers = binary.symbols.iter().any(|symbol| symbol.name == "__sycl_register_lib");
    if binary.is_linked() && (registers || !sections.is_empty()) {
        code.images = sycl::registered_images(binary, unpack_budget)?;
    }
    let has_descriptors = !code.images.is_empty();
    for Section { name, data } in &sections {
        let mut images = match (reader(name), name.strip_prefix(bundle::MAGIC)) {
            (Some(read), _) => read_concatenated(data, read, unpack_budget)?,
            // The descriptors point into these sections, so their images have been read already.
            (_, Some(id)) if has_descriptors && id.starts_with("sycl-") => continue,
            (_, Some(id)) => bundle::entry(id, data, unpack_budget)?.into_iter().collect(),
            _ => continue,
        };
        for image in images.iter_mut().filter(|_| binary.is_linked()) {
            image.state = if image.model == Some(Model::Sycl) { State::Unregistered } else { State::Registered };
        }
        code.images.append(&mut images);
    }
    if binary.is_linked() && !has_descriptors {
        let lists = sections.iter().filter(|section| section.name == SYMBOL_LIST);
        let mut lost: BTreeSet<String> = lists.flat_map(|list| listed_kernels(list.data)).collect();
        let unregistered = code.images.iter().filter(|image| image.state == State::Unregistered);
        lost.extend(unregistered.flat_map(|image| image.kernels.iter().cloned()));
        code.unregistered_kernels = lost.into_iter().collect();
    }
    Ok(code)
}

/// Entries are `sycl-TRIPLE.SYMBOL`.
fn listed_kernels(list: &[u8]) -> impl Iterator<Item = String> {
    let entries = list.split(|byte| *byte == 0).filter_map(|entry| str::from_utf8(entry).ok()?.strip_prefix("sycl-"));
    entries.filter_map(|entry| Some(entry.split_once('.')?.1)).filter(|name| is_sycl_kernel(name)).map(str::to_owned)
}

/// A linker puts the containers of its inputs one after another, with zeros between them.
fn read_concatenated<'a>(
    mut data: &'a [u8],
    read: ContainerReader,
    unpack_budget: &UnpackBudget,
) -> ParseResult<Vec<DeviceImage<'a>>> {
    let mut images = Vec::new();
    while let Some(start) = data.iter().position(|byte| *byte != 0) {
        let (found, length) = read(&data[start..], unpack_budget)?;
        images.extend(found);
        data = data[start..]
            .get(length..)
            .filter(|_| length > 0)
            .ok_or_else(|| format_error("a container has no length"))?;
    }
    Ok(images)
}

fn container_reader(data: &[u8]) -> Option<ContainerReader> {
    match data {
        _ if data.starts_with(cuda::MAGIC) => Some(cuda::read),
        _ if data.starts_with(llvm::MAGIC) => Some(llvm::read),
        _ if bundle::recognises(data) => Some(bundle::read),
        _ => None,
    }
}

/// Whether the bytes are device code with no host file around them.
pub fn is_device_file(data: &[u8]) -> bool {
    let is_for_a_gpu = data.starts_with(b"\x7fELF") && payload::format(data) != Format::Elf;
    let is_device_bitcode =
        || binary::is_bitcode(data) && Module::read(data).is_ok_and(|module| module.is_for_a_device());
    spirv::recognises(data) || container_reader(data).is_some() || is_for_a_gpu || is_device_bitcode()
}

pub(super) fn standalone_images<'a>(data: &'a [u8], unpack_budget: &UnpackBudget) -> ParseResult<Vec<DeviceImage<'a>>> {
    if let Some(read) = container_reader(data) {
        return read_concatenated(data, read, unpack_budget);
    }
    let target = match payload::format(data) {
        Format::Cubin => "nvptx64".to_owned(),
        Format::Hsaco => "amdgcn".to_owned(),
        _ => Module::read(data)?.target,
    };
    Ok(vec![Payload::detect_compression(data).image(None, &target, None, unpack_budget)?])
}

/// Limits the bytes that a reader copies, as overlapping tables could make a small file cost unbounded work.
struct ReadBudget(usize);

impl ReadBudget {
    fn new(data: &[u8]) -> Self {
        Self(data.len().saturating_mul(4))
    }

    fn take<'a>(&mut self, data: &'a [u8], offset: u64, length: u64) -> ParseResult<&'a [u8]> {
        let taken = bytes::slice(data, offset, length)?;
        self.0 = self.0.checked_sub(taken.len()).ok_or_else(|| format_error("its tables overlap"))?;
        Ok(taken)
    }

    fn text(&mut self, data: &[u8]) -> ParseResult<String> {
        let length = bytes::string_at(data, 0)?.len();
        Ok(String::from_utf8_lossy(self.take(data, 0, length as u64)?).into_owned())
    }
}
