//! What a fat binary holds, whichever compiler made it.

use std::borrow::Cow;
use std::path::Path;

use abismith_common::{Error, Result};
use serde::Serialize;

use super::module::Module;
use super::offload::{self, Payload, UnpackBudget};
use crate::binary::{Contents, FormatError, ParseResult};

/// The device code of one file.
#[derive(Default, Serialize)]
pub struct DeviceCode<'a> {
    /// For a linked file, in the order of registration. Otherwise in the order of the file.
    #[serde(rename = "device_images")]
    pub images: Vec<DeviceImage<'a>>,
    /// SYCL kernels that went into a link that made no image.
    #[serde(rename = "unregistered_kernels")]
    pub unregistered_kernels: Vec<String>,
    #[serde(skip)]
    unpack_budget: UnpackBudget,
}

#[derive(Serialize)]
pub struct DeviceImage<'a> {
    /// The first part of the device's triple, such as `spir64`, `spir64_gen`, `nvptx64` or `amdgcn`.
    pub target: String,
    /// Such as `sm_80` or `gfx90a`.
    pub arch: Option<String>,
    pub format: Format,
    pub compression: Option<Compression>,
    /// The stored size. For an image in a bundle that is compressed as a whole, this is the unpacked size.
    pub size: usize,
    pub model: Option<Model>,
    pub state: State,
    pub member: Option<String>,
    pub kernels: Vec<String>,
    /// `None` for an image in a compressed bundle, whose bytes would have to be kept unpacked in memory.
    #[serde(skip)]
    pub(super) payload: Option<Payload<'a>>,
}

macro_rules! named {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident $text:literal,)* }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
        pub enum $name {
            $($(#[$doc])* #[serde(rename = $text)] $variant,)*
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad(match self { $(Self::$variant => $text,)* })
            }
        }
    };
}

named!(Format {
    SpirV "spirv",
    Bitcode "bitcode",
    Ptx "ptx",
    Cubin "cubin",
    /// CUDA's container, inside one of SYCL's images.
    Fatbin "fatbin",
    /// An AMD code object.
    Hsaco "hsaco",
    Elf "elf",
    /// Intel's code for several GPUs.
    Archive "archive",
    Unknown "unknown",
});

named!(Compression {
    Zstd "zstd",
    Zlib "zlib",
    Lz4 "lz4",
});

named!(
    /// The programming model whose runtime takes an image.
    Model {
        Sycl "sycl",
        Cuda "cuda",
        Hip "hip",
        OpenMp "openmp",
    }
);

named!(State {
    /// Handed to the runtime when the file is loaded.
    Registered "registered",
    /// In an object or a standalone device file.
    Unlinked "unlinked",
    /// Left in a linked file by a linker that did not know what it was.
    Unregistered "unregistered",
});

impl<'a> DeviceCode<'a> {
    pub fn from_contents(path: &str, contents: &Contents<'a>) -> Result<Self> {
        let binaries = contents.binaries();
        let unpack_budget = UnpackBudget::for_file(binaries.iter().map(|(_, binary)| binary.data.len()).sum());
        let mut code = Self { unpack_budget, ..Self::default() };
        for (member, binary) in binaries {
            let place = member.map_or_else(|| path.to_owned(), |member| format!("{path}({member})"));
            let found = offload::embedded_images(binary, &code.unpack_budget).map_err(corrupt_code_error(&place))?;
            let member = || member.map(str::to_owned);
            code.images.extend(found.images.into_iter().map(|image| DeviceImage { member: member(), ..image }));
            code.unregistered_kernels.extend(found.unregistered_kernels);
        }
        Ok(code)
    }

    /// Reads a file that [`super::is_device_file`] accepts.
    pub fn from_device_file(path: &str, data: &'a [u8]) -> Result<Self> {
        let unpack_budget = UnpackBudget::for_file(data.len());
        Ok(Self {
            images: offload::standalone_images(data, &unpack_budget).map_err(corrupt_code_error(path))?,
            unregistered_kernels: Vec::new(),
            unpack_budget,
        })
    }

    pub fn is_empty(&self) -> bool {
        self.images.is_empty() && self.unregistered_kernels.is_empty()
    }

    pub fn read(store: &'a crate::binary::FileStore, path: &Path) -> Result<Self> {
        let (label, data) = (path.display().to_string(), store.map(path)?);
        if super::is_device_file(data) {
            Self::from_device_file(&label, data)
        } else {
            Self::from_contents(&label, &store.read(path)?)
        }
    }

    /// What one of the images defines and needs, if it is SPIR-V or bitcode.
    pub fn module(&self, image: &DeviceImage<'_>, path: &str) -> Result<Option<Module>> {
        let payload = image.payload.filter(|_| matches!(image.format, Format::SpirV | Format::Bitcode));
        let read = |bytes: Cow<'_, [u8]>| -> ParseResult<Module> { Module::read(&bytes) };
        payload
            .map(|payload| payload.unpacked(&self.unpack_budget).and_then(read))
            .transpose()
            .map_err(corrupt_code_error(path))
    }
}

impl DeviceImage<'_> {
    /// Such as `nvptx64 sm_80`.
    pub fn full_target(&self) -> String {
        self.arch.as_ref().map_or_else(|| self.target.clone(), |arch| format!("{} {arch}", self.target))
    }
}

/// A SYCL kernel is named after a type, or has a prefix if it is a free function. A device function is neither.
pub(super) fn is_sycl_kernel(symbol: &str) -> bool {
    symbol.starts_with("_ZTS") || symbol.contains("__sycl_kernel_")
}

/// SYCL names a kernel after the type information of its class.
pub fn kernel_name(symbol: &str) -> String {
    crate::symbol::readable(symbol).trim_start_matches("typeinfo name for ").to_owned()
}

fn corrupt_code_error(path: &str) -> impl Fn(FormatError) -> Error {
    move |FormatError(reason)| Error::input(format!("cannot read {path}: its device code is damaged: {reason}"))
}
