//! `abismith platform`

use std::process::ExitCode;

use abismith_common::{Error, Result};
use abismith_engine::toolchain::{Definitions, Features};
use abismith_platform::{Platform, Selector};
use serde_json::json;

use super::output::{self, OutputFormat};
use super::settings;

/// Describe a platform, or list those that can be built
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  abismith platform x86_64-pc-windows-gnu\n  abismith platform --list windows\n  \
    abismith platform x86_64-linux-gnu-cxx11 --best-of x86_64-linux-gnu-cxx03 x86_64-linux-gnu")]
pub(super) struct PlatformArguments {
    /// A triple, in BinaryBuilder's, Rust's or LLVM's spelling
    #[arg(required_unless_present = "list")]
    triple: Option<String>,

    /// List the platforms that have a toolchain, or those of them that a selector picks
    #[arg(long, value_name = "SELECTOR", num_args = 0..=1, default_missing_value = "all", conflicts_with = "triple")]
    list: Option<String>,

    /// Print which of these triples best suits the host TRIPLE, and exit with 1 if none is compatible
    #[arg(long, value_name = "TRIPLE", num_args = 1.., conflicts_with = "list")]
    best_of: Vec<String>,

    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
}

pub(super) fn run(arguments: &PlatformArguments) -> Result<ExitCode> {
    let definitions = Definitions::load(&settings::catalog()?)?;
    match &arguments.triple {
        None => list(&definitions, &arguments.list.as_deref().unwrap_or("all").parse()?, arguments.format)?,
        Some(triple) if arguments.best_of.is_empty() => describe(&definitions, &triple.parse()?, arguments.format)?,
        Some(triple) => best(&triple.parse()?, &arguments.best_of, arguments.format)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn list(definitions: &Definitions, selector: &Selector, format: OutputFormat) -> Result<()> {
    let platforms: Vec<&Platform> = definitions.platforms().filter(|platform| selector.selects(platform)).collect();
    match format {
        OutputFormat::Json => output::json(&json!({ "platforms": platforms })),
        OutputFormat::Text => platforms.iter().try_for_each(output::line),
    }
}

fn best(host: &Platform, offered: &[String], format: OutputFormat) -> Result<()> {
    let offered: Vec<Platform> = offered.iter().map(|triple| triple.parse()).collect::<Result<_, _>>()?;
    let best = host.best_match(&offered).ok_or_else(|| Error::failed(format!("none of them suits {host}")))?;
    match format {
        OutputFormat::Json => output::json(&json!({ "triple": best })),
        OutputFormat::Text => output::line(best),
    }
}

fn describe(definitions: &Definitions, platform: &Platform, format: OutputFormat) -> Result<()> {
    let refusal = definitions.tag_error(platform);
    let (system, toolchain) = (
        platform.system(),
        definitions.with_features(platform, &Features::default()).ok().filter(|_| refusal.is_none()),
    );
    let candidates = definitions.candidates(platform).into_iter().filter(|_| toolchain.is_some());
    let alternative = candidates.clone().nth(1);
    let c_library = toolchain.map_or(system.c_library().to_owned(), |toolchain| toolchain.c_library.to_string());
    let glibc: Vec<String> =
        toolchain.iter().flat_map(|toolchain| toolchain.glibc.keys()).map(ToString::to_string).collect();
    if format == OutputFormat::Json {
        return output::json(&json!({
            "triple": platform,
            "arch": platform.arch().name(),
            "os": system.os(),
            "tags": platform.tags(),
            "format": system.binary_format(),
            "cxx_abi": system.cxx_abi(),
            "cxx_library": toolchain.map(|toolchain| &toolchain.cxx_library),
            "c_library": c_library,
            "glibc": glibc,
            "os_version": toolchain.and_then(|toolchain| toolchain.os_version.as_ref()),
            "fortran": candidates.clone().any(|toolchain| toolchain.has_fortran()),
            "openmp": candidates.clone().any(|toolchain| toolchain.openmp),
            "alternative": alternative.map(|other| json!({
                "toolchain": other.description,
                "c_library": other.c_library,
                "cxx_library": other.cxx_library,
                "libstdcxx": other.libstdcxx,
            })),
            "march": definitions.march_levels(platform.arch()),
            "toolchain": toolchain.map(|toolchain| &toolchain.description),
        }));
    }

    output::line(platform)?;
    let row = |label: &str, value: &str| output::line(format!("  {label:12} {value}"));
    row("format", system.binary_format())?;
    row("C++ ABI", system.cxx_abi())?;
    toolchain.map_or(Ok(()), |toolchain| row("C++ library", &toolchain.cxx_library.to_string()))?;
    let floors = match &glibc[..] {
        [] => String::new(),
        [only] => format!(" {only}"),
        [lowest, others @ ..] => format!(" {lowest}, or {} if a recipe asks", others.join(" or ")),
    };
    row(if system.is_windows() { "CRT" } else { "libc" }, &format!("{c_library}{floors}"))?;
    platform.tags().iter().try_for_each(|(key, value)| row("tag", &format!("{key} = {value}")))?;
    let none = refusal.map_or_else(|| "none, so it cannot be built".to_owned(), |why| format!("none: {}", why.message));
    row("toolchain", toolchain.map_or(&none, |toolchain| &toolchain.description))?;
    let other = alternative.filter(|other| toolchain.is_some_and(|it| !std::ptr::eq(it, *other)));
    other.map_or(Ok(()), |it| row("alternative", &format!("{}: {}, {}", it.description, it.c_library, it.cxx_library)))
}
