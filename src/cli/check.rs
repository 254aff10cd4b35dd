//! `abismith check`

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use abismith_abi::diagnose::{check_command, is_link_program};
use abismith_abi::{Backend, Check, Code, Finding};
use abismith_common::{Error, Result};
use abismith_engine::build::audit::{check_package, is_package};

use super::findings::{self, FindingsFormat};
use super::output;

/// Resolve a link or a load, and name the cause of each mismatch
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  abismith check -- cc main.o -lfoo -o app\n  abismith check main.o --against sycl8.lib\n  abismith check app --sysroot /\n  \
    abismith check libfft.so --backend level-zero,cuda\n  abismith check kernels.spv --against kernel-x86_64.bc"
)]
pub(super) struct CheckArguments {
    /// Objects and archives are checked as one link, programs and shared libraries each as a load, and SPIR-V or
    /// bitcode for a device as modules. Of a folder, a tarball, a wheel, a .conda or a .deb, every load is checked
    #[arg(required_unless_present = "command", value_name = "FILE")]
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
    /// A folder to search for separate debug information, from which types are compared
    #[arg(long = "debug-dir", value_name = "DIR")]
    debug_folders: Vec<PathBuf>,
    /// Check that this backend gets an image for every kernel
    #[arg(long = "backend", value_enum, value_delimiter = ',', value_name = "BACKEND")]
    backends: Vec<Backend>,
    /// In place of findings, print each builtin that needs a wrapper, its counterpart and how they differ
    #[arg(long, conflicts_with = "format", requires = "against")]
    renames: bool,
    #[arg(long, value_enum, default_value_t)]
    format: FindingsFormat,
    /// A whole command of GCC, Clang, clang-cl, ld, lld or link.exe. A compiler is run only with -###, and nothing is linked
    #[arg(last = true, value_name = "LINK-COMMAND")]
    command: Vec<String>,
}

pub(super) fn run(arguments: CheckArguments) -> Result<ExitCode> {
    let CheckArguments { mut files, against, folders, sysroot, debug_folders, backends, renames, format, command } =
        arguments;
    // `--` has always been allowed before a list of files, too.
    if files.is_empty() && command.first().is_some_and(|first| !is_binary_to_check(first)) {
        if !against.is_empty() || !folders.is_empty() || sysroot.is_some() || !backends.is_empty() {
            return Err(Error::input("a link command names its own libraries and folders")
                .help("leave out every option but --format and --debug-dir"));
        }
        let diagnosis = check_command(&command, &debug_folders)?;
        return findings::print(&diagnosis.findings, &diagnosis.not_examined, format);
    }
    files.extend(command.into_iter().map(PathBuf::from));
    if let Some(package) = files.iter().find(|path| is_package(path)) {
        if files.len() > 1 || sysroot.is_some() || !backends.is_empty() || renames {
            return Err(Error::input(format!("{} is a package, which is checked by itself", package.display()))
                .help("give the packages that it depends on with --against"));
        }
        let report = check_package(package, &[against, folders, debug_folders].concat())?;
        return findings::print(&report.findings, &report.not_examined, format);
    }
    let check =
        Check::new(files).against(against).search_folders(folders).debug_folders(debug_folders).backends(backends);
    let found = sysroot.into_iter().fold(check, Check::sysroot).diagnose()?;
    if renames { print_renames(&found.findings) } else { findings::print(&found.findings, &found.not_examined, format) }
}

/// A compiler is a binary too, so a name that abismith knows as one starts a command.
fn is_binary_to_check(word: &str) -> bool {
    Path::new(word).exists() && !is_link_program(word)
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
