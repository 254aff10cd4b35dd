//! The problems of a file's device code.

use crate::diagnose::Code;

/// A `backend` is named by its title, such as `Level Zero`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum DeviceProblem {
    NotRegistered,
    NoImage {
        backend: &'static str,
    },
    KernelsWithoutImage {
        backend: &'static str,
    },
    /// The image for `target` comes before any SPIR-V.
    Shadowed {
        backend: &'static str,
        target: &'static str,
    },
    CudaImageNotFirst,
    NoReadableModule,
    UndefinedImports,
    BuiltinsRenamed {
        library: String,
    },
    AddressSpaces {
        library: String,
    },
    /// The two flags say whether each side uses the `spir_func` calling convention.
    Convention {
        library: String,
        caller_is_spir: bool,
        library_is_spir: bool,
    },
    BuiltinsMissing {
        library: String,
    },
}

impl DeviceProblem {
    pub(super) fn describe(&self, file: &str) -> (Code, String) {
        match self {
            Self::NotRegistered => (
                Code::DeviceNotRegistered,
                format!("{file} was linked without -fsycl, so no image of its kernels is registered"),
            ),
            Self::NoImage { backend } => (Code::DeviceImageMissing, format!("{file} has no image for {backend}")),
            Self::KernelsWithoutImage { backend } => {
                (Code::DeviceImageMissing, format!("{file} has kernels with no image for {backend}"))
            }
            Self::Shadowed { backend, target } => (
                Code::DeviceImageShadowed,
                format!("{file} gives its {target} image to any runtime of {backend}, before any SPIR-V"),
            ),
            Self::CudaImageNotFirst => {
                (Code::DeviceImageOrder, format!("{file} registers another image before CUDA's"))
            }
            Self::NoReadableModule => (
                Code::NotInspected,
                format!("{file} has no SPIR-V or bitcode, so what its device code calls is not known"),
            ),
            Self::UndefinedImports => (
                Code::MissingSymbol,
                format!("the device code in {file} imports symbols that no module or library defines"),
            ),
            Self::BuiltinsRenamed { library } => {
                (Code::BuiltinRenamed, format!("{file} calls builtins that {library} has under other names"))
            }
            Self::AddressSpaces { library } => {
                (Code::BuiltinAddressSpace, format!("{file} and {library} mangle address spaces in different ways"))
            }
            Self::Convention { library, caller_is_spir, library_is_spir } => {
                let [ours, theirs] = [caller_is_spir, library_is_spir]
                    .map(|is_spir| if *is_spir { "spir_func" } else { "the native convention" });
                (Code::BuiltinConvention, format!("{file} calls with {ours}, but {library} defines with {theirs}"))
            }
            Self::BuiltinsMissing { library } => {
                (Code::BuiltinMissing, format!("{file} calls builtins that {library} lacks"))
            }
        }
    }
}
