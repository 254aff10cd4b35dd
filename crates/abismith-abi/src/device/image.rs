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
    /// In the order that a linked file registers them, or else that of the file.
    #[serde(rename = "device_images")]
    pub images: Vec<DeviceImage<'a>>,
    /// SYCL kernels that went into a link that made no image.
    #[serde(rename = "unregistered_kernels")]
    pub lost_kernels: Vec<String>,
    #[serde(skip)]
    room: UnpackBudget,
}

#[derive(Serialize)]
pub struct DeviceImage<'a> {
    /// The first part of the device's triple, such as `spir64`, `spir64_gen`, `nvptx64` or `amdgcn`.
    pub target: String,
    /// Such as `sm_80` or `gfx90a`.
    pub arch: Option<String>,
    pub format: Format,
    pub compression: Option<Compression>,
    /// As stored. An image in a bundle that is compressed as a whole has its unpacked size.
    pub size: usize,
    pub model: Option<Model>,
    pub state: State,
    pub member: Option<String>,
    pub kernels: Vec<String>,
    /// Absent where it would have to be kept unpacked.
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
    /// In an object or a file of its own.
    Unlinked "unlinked",
    /// Left in a linked file by a linker that did not know what it was.
    Unregistered "unregistered",
});

impl<'a> DeviceCode<'a> {
    pub fn of(path: &str, contents: &Contents<'a>) -> Result<Self> {
        let binaries = contents.binaries();
        let room = UnpackBudget::for_file(binaries.iter().map(|(_, binary)| binary.data.len()).sum());
        let mut code = Self { room, ..Self::default() };
        for (member, binary) in binaries {
            let place = member.map_or_else(|| path.to_owned(), |member| format!("{path}({member})"));
            let found = offload::embedded(binary, &code.room).map_err(damaged(&place))?;
            let member = || member.map(str::to_owned);
            code.images.extend(found.images.into_iter().map(|image| DeviceImage { member: member(), ..image }));
            code.lost_kernels.extend(found.lost_kernels);
        }
        Ok(code)
    }

    /// Reads a file for which [`super::is_device_file`] holds.
    pub fn of_device_file(path: &str, data: &'a [u8]) -> Result<Self> {
        let room = UnpackBudget::for_file(data.len());
        Ok(Self { images: offload::alone(data, &room).map_err(damaged(path))?, lost_kernels: Vec::new(), room })
    }

    pub fn is_empty(&self) -> bool {
        self.images.is_empty() && self.lost_kernels.is_empty()
    }

    pub fn read(store: &'a crate::binary::FileStore, path: &Path) -> Result<Self> {
        let (label, data) = (path.display().to_string(), store.map(path)?);
        if super::is_device_file(data) {
            Self::of_device_file(&label, data)
        } else {
            Self::of(&label, &store.read(path)?)
        }
    }

    /// What one of the images defines and needs, if it is SPIR-V or bitcode.
    pub fn module(&self, image: &DeviceImage<'_>, path: &str) -> Result<Option<Module>> {
        let payload = image.payload.filter(|_| matches!(image.format, Format::SpirV | Format::Bitcode));
        let read = |bytes: Cow<'_, [u8]>| -> ParseResult<Module> { Module::read(&bytes) };
        payload.map(|payload| payload.unpacked(&self.room).and_then(read)).transpose().map_err(damaged(path))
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

fn damaged(path: &str) -> impl Fn(FormatError) -> Error {
    move |FormatError(reason)| Error::input(format!("cannot read {path}: its device code is damaged: {reason}"))
}
