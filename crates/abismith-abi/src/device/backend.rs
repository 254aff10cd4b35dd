//! Whether a backend's runtime will find an image for every kernel, and pick one that it can run.
//!
//! For each kernel, a SYCL runtime takes the first image compiled for its type of device, or else SPIR-V.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::image::{DeviceCode, DeviceImage, Model, State, is_sycl_kernel, kernel_name};
use crate::diagnose::Fix;
use crate::diagnose::details::Details;
use crate::diagnose::details::DeviceProblem;
use crate::diagnose::{Evidence, Finding};

const SPIRV: [&str; 4] = ["spir64", "spirv64", "spir", "spirv32"];
const INTEL_CPU: &str = "spir64_x86_64";
const INTEL_GPU: &str = "spir64_gen";

/// A runtime that runs device code.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Backend {
    /// Level Zero, on Intel's GPUs
    LevelZero,
    /// OpenCL on a CPU, with a warning if GPUs get nothing
    Opencl,
    /// OpenCL on a GPU alone
    OpenclGpu,
    /// CUDA, on NVIDIA's GPUs
    Cuda,
    /// HIP, on AMD's GPUs
    Hip,
}

impl Backend {
    fn title(self) -> &'static str {
        match self {
            Self::LevelZero => "Level Zero",
            Self::Opencl => "OpenCL on a CPU",
            Self::OpenclGpu => "OpenCL on a GPU",
            Self::Cuda => "CUDA",
            Self::Hip => "HIP",
        }
    }

    /// The target for ahead-of-time compilation for this backend.
    fn aot_target(self) -> &'static str {
        match self {
            Self::Opencl => INTEL_CPU,
            Self::LevelZero | Self::OpenclGpu => INTEL_GPU,
            Self::Cuda => "nvptx64",
            Self::Hip => "amdgcn",
        }
    }

    fn accepts(self, image: &DeviceImage<'_>) -> bool {
        let is_amd_spirv = image.arch.as_deref() == Some("amdgcnspirv");
        image.state != State::Unregistered
            && match self {
                _ if image.target == self.aot_target() => true,
                Self::Cuda => false,
                Self::Hip => is_amd_spirv,
                _ => SPIRV.contains(&&*image.target) && !is_amd_spirv,
            }
    }

    fn advice(self) -> String {
        let target = match self {
            Self::Cuda => "nvptx64-nvidia-cuda",
            Self::Hip => "an AMD GPU, such as amd_gpu_gfx90a,",
            _ => "spir64",
        };
        format!(
            "add {target} to the targets of every compile and of the link: [build.sycl] `targets`, or -fsycl-targets"
        )
    }
}

/// Each SYCL kernel's images, in order.
type Kernels<'a> = IndexMap<&'a str, Vec<&'a DeviceImage<'a>>>;

/// `inputs_label` names all the files together, for a finding that is not about one of them.
pub fn check_backends(files: &[(&str, &DeviceCode<'_>)], backends: &[Backend], inputs_label: &str) -> Vec<Finding> {
    let mut findings: Vec<_> = files.iter().filter_map(|(path, code)| not_registered(path, code)).collect();
    let has_lost_kernels = !findings.is_empty();
    for backend in BTreeSet::from_iter(backends.iter().copied()) {
        let before = findings.len();
        findings.extend(files.iter().flat_map(|(path, code)| check_file(path, code, backend, backends)));
        let images = || files.iter().flat_map(|(_, code)| &code.images);
        if findings.len() == before && !has_lost_kernels && !images().any(|image| backend.accepts(image)) {
            findings.push(no_image_for(inputs_label, backend, images()));
        }
    }
    findings
}

fn problem(path: &str, problem: DeviceProblem) -> Finding {
    Finding::new(path, Details::Device(problem)).with_fix(Fix::Rebuild)
}

fn not_registered(path: &str, code: &DeviceCode<'_>) -> Option<Finding> {
    (!code.unregistered_kernels.is_empty()).then(|| {
        problem(path, DeviceProblem::NotRegistered)
            .with_evidence(code.unregistered_kernels.iter().map(|kernel| evidence(path, kernel, &[])))
            .note("it loads, and its first kernel fails with \"No kernel named ... was found\"")
            .help("link with `icpx -fsycl`, which a recipe with [build.sycl] has as $CXX")
    })
}

fn no_image_for<'a>(path: &str, backend: Backend, images: impl Iterator<Item = &'a DeviceImage<'a>>) -> Finding {
    let finding = problem(path, DeviceProblem::NoImage { backend: backend.title() });
    match targets(images) {
        targets if targets.is_empty() => finding.note("it has no device code at all"),
        targets => finding.note(format!("its images are for {targets}")).help(backend.advice()),
    }
}

fn check_file(path: &str, code: &DeviceCode<'_>, backend: Backend, all: &[Backend]) -> Vec<Finding> {
    // CUDA and HIP images are always for a single backend, and often sit beside images for other backends.
    let is_portable = |image: &&DeviceImage<'_>| !matches!(image.model, Some(Model::Cuda | Model::Hip));
    let images = code.images.iter().filter(is_portable).filter(|image| image.state != State::Unregistered);
    let mut kernels = Kernels::new();
    for image in images.clone().filter(|image| image.model != Some(Model::OpenMp)) {
        image.kernels.iter().for_each(|kernel| kernels.entry(kernel).or_default().push(image));
    }
    // Older compilers list device functions too, and those differ from target to target.
    if kernels.keys().any(|name| is_sycl_kernel(name)) {
        kernels.retain(|name, _| is_sycl_kernel(name));
    }
    let showing = |finding: Finding, applies: &dyn Fn(&[&DeviceImage<'_>]) -> bool| {
        let chosen = kernels.iter().filter(|(_, images)| applies(images));
        Some(finding.with_evidence(chosen.map(|(kernel, images)| evidence(path, kernel, images))))
            .filter(|it| !it.symbols.is_empty())
    };
    let serves = |backend: Backend, images: &[&DeviceImage<'_>]| images.iter().any(|image| backend.accepts(image));
    // A standalone device file is one of a set from which a program picks, so it need not suit every backend.
    if images.clone().all(|image| image.model.is_none()) {
        return Vec::new();
    }
    if !images.clone().any(|image| backend.accepts(image)) {
        let finding = no_image_for(path, backend, images.clone());
        let is_for_gpus = backend == Backend::Opencl && images.clone().any(|image| image.target == INTEL_GPU);
        return vec![if is_for_gpus {
            finding.help("if it is meant for GPUs alone, name the backend opencl-gpu")
        } else {
            finding
        }];
    }

    let lacking = |backend: Backend| {
        problem(path, DeviceProblem::KernelsWithoutImage { backend: backend.title() }).help(backend.advice())
    };
    let mut findings = Vec::from_iter(showing(lacking(backend), &|images| !serves(backend, images)));
    if backend == Backend::Opencl && !all.contains(&Backend::OpenclGpu) {
        let gpu = Backend::OpenclGpu;
        findings.extend(showing(lacking(gpu).warning(), &|images| serves(backend, images) && !serves(gpu, images)));
        findings.extend(showing(shadowed(path, gpu), &|images| has_target(images, INTEL_GPU)));
    }
    if matches!(backend, Backend::Opencl | Backend::OpenclGpu) {
        findings.extend(showing(shadowed(path, backend), &|images| has_target(images, backend.aot_target())));
    }
    if backend == Backend::Cuda {
        let is_late = |images: &[&DeviceImage<'_>]| images[0].state == State::Registered && !backend.accepts(images[0]);
        findings.extend(showing(out_of_order(path), &|images| serves(backend, images) && is_late(images)));
    }
    findings
}

fn shadowed(path: &str, backend: Backend) -> Finding {
    let (target, others) = match backend {
        Backend::Opencl => (INTEL_CPU, "Intel's CPU runtime runs it; PoCL fails with UR_RESULT_ERROR_INVALID_BINARY"),
        _ => (INTEL_GPU, "Intel's GPU driver runs it; those of other vendors, Mesa's among them, cannot"),
    };
    problem(path, DeviceProblem::Shadowed { backend: backend.title(), target })
        .warning()
        .note(others)
        .help(format!("to run on other vendors' runtimes, build for spir64 without {target}"))
}

fn out_of_order(path: &str) -> Finding {
    problem(path, DeviceProblem::CudaImageNotFirst)
        .warning()
        .note("DPC++ runtimes of 2020 gave CUDA the first image, and crashed; later ones look for nvptx64")
        .help("put nvptx64-nvidia-cuda first in -fsycl-targets, as [build.sycl] does")
}

fn has_target(images: &[&DeviceImage<'_>], target: &str) -> bool {
    images.iter().any(|image| image.target == target)
}

fn targets<'a>(images: impl Iterator<Item = &'a DeviceImage<'a>>) -> String {
    Vec::from_iter(images.map(DeviceImage::full_target).collect::<indexmap::IndexSet<_>>()).join(", ")
}

fn evidence(path: &str, kernel: &str, images: &[&DeviceImage<'_>]) -> Evidence {
    let difference = (!images.is_empty()).then(|| format!("has images for: {}", targets(images.iter().copied())));
    Evidence { name: kernel_name(kernel), ..Evidence::unresolved(kernel, path, difference) }
}
