//! `abismith check`

use std::path::PathBuf;
use std::process::ExitCode;

use super::findings::{self, Format};
use crate::diagnose::{self, Libraries};
use crate::error::Result;

/// Resolve a link or a load, and name the cause of what does not fit
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  abismith check main.o --against sycl8.lib\n  abismith check app --sysroot /")]
pub(super) struct Arguments {
    /// Objects and archives are checked as one link, programs and shared libraries each as a load
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Libraries to link or load with
    #[arg(long, num_args = 1.., value_name = "LIB")]
    against: Vec<PathBuf>,
    /// A folder to search for needed libraries
    #[arg(short = 'L', value_name = "DIR")]
    folders: Vec<PathBuf>,
    /// The root of the system to load on; without it, the platform's runtime counts as present
    #[arg(long, value_name = "DIR")]
    sysroot: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub(super) fn run(arguments: Arguments) -> Result<ExitCode> {
    let Arguments { files, against, folders, sysroot, format } = arguments;
    findings::print(&diagnose::check(&files, &Libraries { against, folders, sysroot, ..Libraries::default() })?, format)
}
