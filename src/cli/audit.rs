//! `abismith audit`

use std::path::PathBuf;
use std::process::ExitCode;

use abismith_abi::device::Backend;
use abismith_abi::diagnose::Severity;
use abismith_common::{Error, Result};
use abismith_engine::build::audit::{DeclaredSettings, audit_stored};
use abismith_engine::fetch;
use abismith_engine::recipe::{AuditSettings, DeviceSettings};

use super::findings::{self, FindingsFormat};
use super::{output, settings};

/// Check that a prefix, a tarball or a wheel is valid for its platform
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  abismith audit dist/one.v1.0.0.x86_64-linux-gnu.tar.zst\n  abismith audit prefix -p x86_64-linux-gnu --glibc 2.28 --with zlib.tar.gz\n  abismith audit dist/one-1.0-cp312-cp312-manylinux_2_28_x86_64.whl"
)]
pub(super) struct AuditArguments {
    /// A folder, a tarball, a zip file, a wheel, a .conda or a .deb
    #[arg(value_name = "DIR|TARBALL")]
    package: PathBuf,

    /// The triple to check it for [default: from the manifest beside it, or the package's own]
    #[arg(short, long, value_name = "PLATFORM")]
    platform: Option<String>,

    /// A run-time dependency, in place of those that the manifest lists
    #[arg(long = "with", value_name = "DIR|TARBALL")]
    dependencies: Vec<PathBuf>,

    /// The oldest glibc that it must run on [default: the manifest's, or the platform's]
    #[arg(long, value_name = "VERSION")]
    glibc: Option<String>,

    /// The oldest macOS or Windows that it must run on, such as 12.0 [default: the package's, or the platform's]
    #[arg(long, value_name = "VERSION")]
    os_version: Option<String>,

    /// The newest GLIBCXX version that it may need, such as 3.4.22
    #[arg(long, value_name = "VERSION")]
    libstdcxx: Option<String>,

    /// A library that the user's machine supplies: `level-zero`, `opencl`, `cuda` or a file's name
    #[arg(long = "system-library", value_name = "NAME")]
    system_libraries: Vec<String>,

    /// A library that must be present and must export no C++ names, such as `z` for libz.so
    #[arg(long, value_name = "LIBRARY")]
    c_abi: Vec<String>,

    /// A backend that must get an image for every kernel
    #[arg(long = "backend", value_enum, value_delimiter = ',', value_name = "BACKEND")]
    backends: Vec<Backend>,

    /// The package was compiled with Microsoft's own headers, so any standard type may cross its boundary
    #[arg(long)]
    microsoft_stl: bool,

    /// Do not download dependencies
    #[arg(long)]
    offline: bool,

    #[arg(long, value_enum, default_value_t)]
    format: FindingsFormat,
}

pub(super) fn run(arguments: &AuditArguments) -> Result<ExitCode> {
    let names = |names: &[String]| names.iter().map(|name| name.parse()).collect::<Result<_>>();
    let version = |version: &Option<String>| version.as_deref().map(str::parse).transpose();
    let declared = DeclaredSettings {
        platform: arguments.platform.as_deref().map(str::parse).transpose().map_err(Error::from)?,
        glibc: version(&arguments.glibc)?,
        os_version: version(&arguments.os_version)?,
        has_microsoft_stl: arguments.microsoft_stl,
        settings: AuditSettings {
            system_libraries: names(&arguments.system_libraries)?,
            libstdcxx: version(&arguments.libstdcxx)?,
            c_abi: names(&arguments.c_abi)?,
            links_dlls_directly: false,
            allow: Vec::new(),
            devices: DeviceSettings { backends: arguments.backends.clone(), ..DeviceSettings::default() },
        },
        dependencies: arguments.dependencies.clone(),
    };
    let fetcher = settings::fetcher(fetch::FetchOptions { offline: arguments.offline, sources_dir: None })?;
    let mut report = audit_stored(&arguments.package, declared, &settings::catalog()?, &fetcher)?;
    match arguments.format {
        FindingsFormat::Json => {
            output::json(
                &serde_json::json!({ "findings": report.findings, "compiler_runtimes": report.runtimes, "not_examined": report.not_examined }),
            )?;
            return Ok(findings::status(&report.findings));
        }
        FindingsFormat::Text => report.findings.retain(|finding| finding.severity != Severity::Note),
        FindingsFormat::Sarif => {}
    }
    findings::print(&report.findings, &report.not_examined, arguments.format)
}
