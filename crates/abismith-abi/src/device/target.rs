//! The targets that a recipe may give Intel's compiler, and the one order that they are passed in.

use std::fmt;
use std::str::FromStr;

use abismith_common::{Error, Result, serde_as_string};

use super::DeviceImage;

/// Sorts in the safe order. Runtimes of 2020 gave CUDA the very first image. Later ones give it the first NVIDIA image,
/// so that one must be for the oldest GPU: newer GPUs can run it too. The other backends look at every image.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum SyclTarget {
    /// With the compiler's default, `sm_50`.
    Nvptx,
    NvidiaGpu(u16, Option<char>),
    AmdGpu(String),
    Spirv,
    IntelCpu,
    /// For the GPUs that a flag names.
    IntelGpus,
    IntelGpu(String),
}

impl SyclTarget {
    pub fn is_nvidia(&self) -> bool {
        matches!(self, Self::Nvptx | Self::NvidiaGpu(..))
    }

    /// Whether the image was compiled for this. Only some formats say which GPU they are for.
    pub fn is_target_of(&self, image: &DeviceImage<'_>) -> bool {
        let (target, arch) = match self {
            Self::Nvptx => ("nvptx64", None),
            Self::NvidiaGpu(sm, _) => ("nvptx64", Some(format!("sm_{sm}"))),
            Self::AmdGpu(name) => ("amdgcn", Some(name.clone())),
            Self::Spirv => ("spir64", None),
            Self::IntelCpu => ("spir64_x86_64", None),
            Self::IntelGpus | Self::IntelGpu(_) => ("spir64_gen", None),
        };
        image.target == target && arch.zip(image.arch.as_ref()).is_none_or(|(ours, theirs)| theirs.starts_with(&ours))
    }
}

impl FromStr for SyclTarget {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let is_word =
            |name: &&str| !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let nvidia = |number: &str| {
            let digits = number.strip_suffix('a');
            Some(Self::NvidiaGpu(digits.unwrap_or(number).parse().ok()?, digits.map(|_| 'a')))
        };
        match text.trim_end_matches("-unknown-unknown") {
            "nvptx64" | "nvptx64-nvidia-cuda" => Some(Self::Nvptx),
            "spir64" => Some(Self::Spirv),
            "spir64_x86_64" => Some(Self::IntelCpu),
            "spir64_gen" => Some(Self::IntelGpus),
            other => (other.strip_prefix("nvidia_gpu_sm_").and_then(nvidia))
                .or_else(|| Some(Self::AmdGpu(other.strip_prefix("amd_gpu_").filter(is_word)?.to_owned())))
                .or_else(|| Some(Self::IntelGpu(other.strip_prefix("intel_gpu_").filter(is_word)?.to_owned()))),
        }
        .ok_or_else(|| {
            Error::input(format!("`{text}` is not a SYCL target")).help(
                "use spir64, spir64_x86_64, spir64_gen, nvptx64-nvidia-cuda, or one GPU: \
                 intel_gpu_pvc, nvidia_gpu_sm_80, amd_gpu_gfx90a and the like",
            )
        })
    }
}

impl fmt::Display for SyclTarget {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nvptx => formatter.write_str("nvptx64-nvidia-cuda"),
            Self::NvidiaGpu(sm, variant) => write!(formatter, "nvidia_gpu_sm_{sm}{}", String::from_iter(variant)),
            Self::AmdGpu(name) => write!(formatter, "amd_gpu_{name}"),
            Self::Spirv => formatter.write_str("spir64"),
            Self::IntelCpu => formatter.write_str("spir64_x86_64"),
            Self::IntelGpus => formatter.write_str("spir64_gen"),
            Self::IntelGpu(name) => write!(formatter, "intel_gpu_{name}"),
        }
    }
}

serde_as_string!(SyclTarget);
#[cfg(feature = "schemars")]
abismith_common::schema_as_string!(SyclTarget);
