//! One image's bytes: their compression, their format and the kernels in them.

use std::borrow::Cow;
use std::cell::Cell;
use std::io::Read;
use std::path::Path;

use super::cuda;
use crate::binary::{self, Contents, FileStore, ParseResult, bytes, format_error};
use crate::device::image::{Compression, DeviceImage, Format, Model, State};
use crate::device::module::{Module, spirv};

const MAX_UNPACKED_SIZE: u64 = 512 << 20;
const BASE_BUDGET: u64 = 128 << 20;
const BUDGET_PER_BYTE: u64 = 200;
/// Enough of an image to tell its format.
const FORMAT_PROBE_LENGTH: u64 = 512;

/// How many more bytes the images of one file may unpack to. There can be many images, and they can be nested.
#[derive(Default)]
pub(in crate::device) struct UnpackBudget(Cell<u64>);

impl UnpackBudget {
    pub(in crate::device) fn for_file(size: usize) -> Self {
        Self(Cell::new(BASE_BUDGET + size as u64 * BUDGET_PER_BYTE))
    }

    fn check_fits(&self, size: u64) -> ParseResult<()> {
        if size > MAX_UNPACKED_SIZE {
            Err(format_error(format!("an image unpacks to more than the limit of {} MiB", MAX_UNPACKED_SIZE >> 20)))
        } else if size > self.0.get() {
            let always = BASE_BUDGET >> 20;
            Err(format_error(format!(
                "it unpacks to more than the limit of {always} MiB plus {BUDGET_PER_BYTE} times its size"
            )))
        } else {
            Ok(())
        }
    }
}

#[derive(Clone, Copy)]
pub(in crate::device) struct Payload<'a> {
    pub(super) stored: &'a [u8],
    pub(super) compression: Option<Compression>,
    /// LZ4's blocks do not record this themselves.
    pub(super) unpacked_size: u64,
}

impl<'a> Payload<'a> {
    pub(super) fn detect_compression(stored: &'a [u8]) -> Self {
        Self {
            stored,
            compression: stored.starts_with(b"\x28\xb5\x2f\xfd").then_some(Compression::Zstd),
            unpacked_size: 0,
        }
    }

    pub(in crate::device) fn unpacked(self, unpack_budget: &UnpackBudget) -> ParseResult<Cow<'a, [u8]>> {
        self.unpack_prefix(MAX_UNPACKED_SIZE.min(unpack_budget.0.get()) + 1, unpack_budget)
    }

    /// At least the first `length` bytes, if there are as many.
    fn unpack_prefix(self, length: u64, unpack_budget: &UnpackBudget) -> ParseResult<Cow<'a, [u8]>> {
        let mut unpacked = Vec::new();
        match self.compression {
            None => return Ok(self.stored.into()),
            Some(Compression::Zstd) => {
                unpack_budget
                    .check_fits(zstd::zstd_safe::get_frame_content_size(self.stored).ok().flatten().unwrap_or(0))?;
                zstd::Decoder::with_buffer(self.stored)?.single_frame().take(length).read_to_end(&mut unpacked)?;
            }
            Some(Compression::Zlib) => {
                flate2::bufread::ZlibDecoder::new(self.stored).take(length).read_to_end(&mut unpacked)?;
            }
            Some(Compression::Lz4) => {
                unpack_budget.check_fits(self.unpacked_size)?;
                unpacked = lz4_flex::decompress(self.stored, self.unpacked_size as usize)?;
            }
        }
        let size = self.unpacked_size.max(unpacked.len() as u64);
        unpack_budget.check_fits(size)?;
        unpack_budget.0.set(unpack_budget.0.get() - size);
        Ok(unpacked.into())
    }

    /// Makes an image for a container that does not list kernels. `triple` may be a full triple or its first part.
    pub(super) fn image(
        self,
        model: Option<Model>,
        triple: &str,
        arch: Option<&str>,
        unpack_budget: &UnpackBudget,
    ) -> ParseResult<DeviceImage<'a>> {
        let unpacked = self.unpacked(unpack_budget)?;
        let mut image = self.describe(&unpacked, model, triple)?;
        image.arch = arch.filter(|arch| !arch.is_empty() && *arch != "generic").map(str::to_owned).or(image.arch);
        image.kernels = kernels(image.format, &unpacked)?;
        Ok(image)
    }

    /// Makes an image whose kernels are known. Unpacks as little as possible, as a library may have thousands of
    /// images.
    pub(super) fn image_with_kernels(
        self,
        kernels: Vec<String>,
        target: &str,
        unpack_budget: &UnpackBudget,
    ) -> ParseResult<DeviceImage<'a>> {
        let mut start = self.unpack_prefix(FORMAT_PROBE_LENGTH, unpack_budget)?;
        if format(&start) == Format::Fatbin {
            start = self.unpacked(unpack_budget)?;
        }
        Ok(DeviceImage { kernels, state: State::Registered, ..self.describe(&start, Some(Model::Sycl), target)? })
    }

    fn describe(self, unpacked: &[u8], model: Option<Model>, triple: &str) -> ParseResult<DeviceImage<'a>> {
        let format = format(unpacked);
        Ok(DeviceImage {
            target: triple.split('-').next().unwrap_or_default().to_owned(),
            arch: if format == Format::Fatbin { cuda::lowest_arch(unpacked)? } else { None },
            format,
            compression: self.compression,
            size: self.stored.len(),
            model,
            state: State::Unlinked,
            member: None,
            kernels: Vec::new(),
            payload: Some(self),
        })
    }
}

pub(super) fn format(data: &[u8]) -> Format {
    const NVIDIA: u16 = 190;
    const AMD: u16 = 224;
    let start = &data[..data.len().min(FORMAT_PROBE_LENGTH as usize)];
    match data {
        _ if spirv::recognises(data) => Format::SpirV,
        _ if binary::is_bitcode(data) => Format::Bitcode,
        _ if data.starts_with(cuda::MAGIC) => Format::Fatbin,
        _ if data.starts_with(b"!<arch>\n") => Format::Archive,
        [0x7f, b'E', b'L', b'F', ..] => match bytes::u16_le(data, 18) {
            Ok(NVIDIA) => Format::Cubin,
            Ok(AMD) => Format::Hsaco,
            _ => Format::Elf,
        },
        // NVIDIA's packer moves the version into its own header.
        _ if [&b".version "[..], b".target sm_"].iter().any(|it| memchr::memmem::find(start, it).is_some()) => {
            Format::Ptx
        }
        _ => Format::Unknown,
    }
}

fn kernels(format: Format, data: &[u8]) -> ParseResult<Vec<String>> {
    Ok(match format {
        Format::SpirV | Format::Bitcode => Module::read(data)?.kernels,
        Format::Ptx => {
            let entries = memchr::memmem::find_iter(data, b".entry ").map(|at| data[at + 7..].trim_ascii_start());
            let is_in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_$%".contains(byte);
            let name = |rest: &[u8]| rest.iter().take_while(is_in_name).map(|byte| char::from(*byte)).collect();
            entries.map(name).filter(|name: &String| !name.is_empty()).collect()
        }
        Format::Cubin => {
            // Only a kernel has a bank of constants for its parameters.
            const PARAMETERS: &str = ".nv.constant0.";
            let banks = binary::sections(data, |name| name.starts_with(PARAMETERS))?;
            banks.iter().map(|bank| bank.name[PARAMETERS.len()..].to_owned()).collect()
        }
        Format::Hsaco => {
            let store = FileStore::default();
            let contents =
                store.parse(Path::new("a code object"), data).map_err(|error| format_error(error.message))?;
            let binaries = contents.iter().flat_map(Contents::binaries);
            let names = binaries.flat_map(|(_, binary)| &binary.symbols).map(|symbol| symbol.name);
            names.filter_map(|name| name.strip_suffix(".kd")).map(str::to_owned).collect()
        }
        Format::Fatbin | Format::Elf | Format::Archive | Format::Unknown => Vec::new(),
    })
}
