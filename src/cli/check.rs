//! `abismith check`

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::ExitCode;

use abismith_abi::{Backend, Check, Code, Finding};
use abismith_common::Result;

use super::findings::{self, FindingsFormat};
use super::output;

/// Resolve a link or a load, and name the cause of each mismatch
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  abismith check main.o --against sycl8.lib\n  abismith check app --sysroot /\n  \
    abismith check libfft.so --backend level-zero,cuda\n  abismith check kernels.spv --against kernel-x86_64.bc")]
pub(super) struct CheckArguments {
    /// Objects and archives are checked as one link, programs and shared libraries each as a load, and SPIR-V or
    /// bitcode for a device as modules
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Libraries to link or load with, or kernel and device libraries
    #[arg(long, num_args = 1.., value_name = "LIB")]
    against: Vec<PathBuf>,
    /// A folder to search for needed libraries
    #[arg(short = 'L', value_name = "DIR")]
    folders: Vec<PathBuf>,
    /// The root of the system to load on; without it, the platform's runtime libraries are assumed to be present
    #[arg(long, value_name = "DIR")]
    sysroot: Option<PathBuf>,
    /// Check that this backend gets an image for every kernel
    #[arg(long = "backend", value_enum, value_delimiter = ',', value_name = "BACKEND")]
    backends: Vec<Backend>,
    /// In place of findings, print each builtin that needs a wrapper, its counterpart and how they differ
    #[arg(long, conflicts_with = "format", requires = "against")]
    renames: bool,
    #[arg(long, value_enum, default_value_t)]
    format: FindingsFormat,
}

pub(super) fn run(arguments: CheckArguments) -> Result<ExitCode> {
    let CheckArguments { files, against, folders, sysroot, backends, renames, format } = arguments;
    let check = Check::new(files).against(against).search_folders(folders).backends(backends);
    let found = sysroot.into_iter().fold(check, Check::sysroot).run()?;
    if renames { print_renames(&found) } else { findings::print(&found, format) }
}

fn print_renames(found: &[Finding]) -> Result<ExitCode> {
    let codes = [Code::BuiltinRenamed, Code::BuiltinAddressSpace, Code::BuiltinConvention];
    let pairs = found.iter().filter(|finding| codes.contains(&finding.code)).flat_map(|finding| &finding.symbols);
    let rows = pairs.filter_map(|pair| {
        let fields = [&pair.wanted, pair.offered.as_ref()?, pair.difference.as_ref()?];
        Some(fields.map(|field| field.escape_debug().to_string()).join("\t"))
    });
    rows.collect::<BTreeSet<_>>().iter().try_for_each(output::line)?;
    Ok(findings::status(found))
}
