//! `abismith inspect`

use std::fmt::Write as _;
use std::path::PathBuf;
use std::process::ExitCode;

use abismith_abi::device::DeviceCode;
use abismith_abi::inspect::{self, ListedRole, ListedSymbol, Summary, Usable, Verdict};
use abismith_common::Result;
use abismith_engine::build::package::walk::{PackageWalker, WalkedFile, walk};
use serde::Serialize;

use super::devices;
use super::output::{self, OutputFormat, one_line};

/// Say what binaries are built for, and who can use them
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  abismith inspect sycl8.dll\n  abismith inspect intel_sycl_rt.whl --symbols --filter make_platform\n  abismith inspect libmkl_sycl_blas.so.5 --devices"
)]
pub(super) struct InspectArguments {
    /// Binaries, or folders, tarballs, wheels and conda packages that hold them
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    /// List the symbols, demangled
    #[arg(long)]
    symbols: bool,

    /// List only symbols whose mangled or demangled name contains TEXT
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,

    /// List only what other files can use
    #[arg(long)]
    exports: bool,

    /// List only what is needed from other files
    #[arg(long)]
    imports: bool,

    /// List mangled names, as they appear in the file
    #[arg(long)]
    mangled: bool,

    /// List the images for GPUs and other devices, in the order that they are registered
    #[arg(long)]
    devices: bool,

    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
}

#[derive(Serialize)]
struct InspectedFile {
    path: String,
    #[serde(flatten)]
    summary: Option<Summary>,
    #[serde(skip_serializing_if = "Option::is_none")]
    symbols: Option<Vec<ListedSymbol>>,
    #[serde(flatten)]
    devices: Option<serde_json::Value>,
}

#[derive(Default, Serialize)]
struct InspectReport {
    files: Vec<InspectedFile>,
    unreadable: Vec<Unreadable>,
}

#[derive(Serialize)]
struct Unreadable {
    path: String,
    message: String,
}

#[derive(Clone, Copy)]
enum SymbolSpelling {
    Mangled,
    Demangled,
}

pub(super) fn run(arguments: &InspectArguments) -> Result<ExitCode> {
    let lists =
        arguments.symbols || arguments.filter.is_some() || arguments.exports || arguments.imports || arguments.mangled;
    let roles: &[ListedRole] = match (arguments.exports, arguments.imports) {
        (false, false) => &[ListedRole::Export, ListedRole::Import, ListedRole::Local],
        (true, false) => &[ListedRole::Export],
        (false, true) => &[ListedRole::Import],
        (true, true) => &[ListedRole::Export, ListedRole::Import],
    };
    let spelling = if arguments.mangled { SymbolSpelling::Mangled } else { SymbolSpelling::Demangled };
    let (mut report, mut found, mut shown) = (InspectReport::default(), 0, 0);
    for argument in &arguments.files {
        let mut visit = |path: &str, file: Result<WalkedFile<'_>>| {
            found += 1;
            let read = file.and_then(|file| match file {
                WalkedFile::Binary(contents) => Ok((
                    Some(contents),
                    arguments.devices.then(|| DeviceCode::from_contents(path, contents)).transpose()?,
                )),
                WalkedFile::Device(data) => Ok((None, Some(DeviceCode::from_device_file(path, data)?))),
            });
            let (contents, code) = match read {
                Ok(read) => read,
                Err(error) => {
                    output::error(&error);
                    report.unreadable.push(Unreadable { path: path.to_owned(), message: error.message });
                    return Ok(());
                }
            };
            let filter = arguments.filter.as_deref().unwrap_or_default();
            let symbols = contents.filter(|_| lists).map(|contents| inspect::symbols(contents, roles, filter));
            if arguments.format == OutputFormat::Json {
                let (summary, devices) = (contents.map(inspect::summarise), code.map(|code| serde_json::json!(code)));
                let symbols = symbols.map(|batches| batches.flatten().collect());
                report.files.push(InspectedFile { path: path.to_owned(), summary, symbols, devices });
                return Ok(());
            }
            let is_named = argument.as_os_str() == path;
            // Most files of a package have no device code.
            if let Some(code) = code.filter(|code| is_named || !code.is_empty()) {
                let lines: Vec<_> = devices::summary(&code).iter().map(|line| one_line(line).into_owned()).collect();
                output::line(format!("{}: {}", one_line(path), lines.join("\n")))?;
                shown += 1;
            }
            match (contents, symbols) {
                (Some(contents), None) if !arguments.devices => {
                    output::line(summary(path, &inspect::summarise(contents)))
                }
                (_, Some(mut batches)) => {
                    let path = Some(path).filter(|_| arguments.files.len() > 1 || !is_named);
                    batches.try_for_each(|batch| output::line(listing(&batch, path, spelling)))
                }
                _ => Ok(()),
            }
        };
        walk(argument, &mut PackageWalker { wants_device_files: arguments.devices, visit: &mut visit })?;
    }
    match arguments.format {
        OutputFormat::Json => output::json(&report)?,
        OutputFormat::Text if found == 0 => output::line("no binaries found")?,
        OutputFormat::Text if arguments.devices && shown == 0 && report.unreadable.is_empty() => {
            output::line("no device images found")?;
        }
        OutputFormat::Text => {}
    }
    Ok(ExitCode::from(if report.unreadable.is_empty() { 0 } else { 2 }))
}

fn listing(symbols: &[ListedSymbol], path: Option<&str>, spelling: SymbolSpelling) -> String {
    let (mut text, mut line) = (String::new(), String::new());
    for symbol in symbols {
        line.clear();
        let _ = match (path, &symbol.member) {
            (None, None) => Ok(()),
            (Some(path), Some(member)) => write!(line, "{path}({member}): "),
            (path, member) => write!(line, "{}: ", path.or(member.as_deref()).unwrap_or_default()),
        };
        let role = match symbol.role {
            ListedRole::Export => "export",
            ListedRole::Import => "import",
            ListedRole::Local => "local ",
        };
        let name = match spelling {
            SymbolSpelling::Mangled => &symbol.symbol,
            SymbolSpelling::Demangled => &symbol.name,
        };
        let _ = write!(line, "{role} {:4} {name}", symbol.kind);
        if let Some(version) = &symbol.version {
            line.extend([if symbol.default_version { "@@" } else { "@" }, version]);
        }
        if symbol.weak {
            line.push_str(" (weak)");
        }
        if let Some(library) = &symbol.library {
            line.extend([" (", library, ")"]);
        }
        text.extend([&*one_line(&line), "\n"]);
    }
    text.pop();
    text
}

fn summary(path: &str, summary: &Summary) -> String {
    let mut text = format!(
        "{}: {}",
        one_line(path),
        summary.format.iter().map(String::as_str).chain([summary.kind]).collect::<Vec<_>>().join(" ")
    );
    let mut row = |label: &str, value: Option<String>| {
        if let Some(value) = value.filter(|value| !value.is_empty()) {
            let _ = write!(text, "\n  {label:14} {}", one_line(&value));
        }
    };
    let joined = |items: &mut dyn Iterator<Item = String>| Some(items.collect::<Vec<_>>().join(", "));
    let verdict = |Verdict { usable, reason }: &Verdict| {
        let answer = match usable {
            Usable::Yes => "yes",
            Usable::Partly => "partly",
            Usable::No => "no",
        };
        reason.as_ref().map_or(answer.to_owned(), |reason| format!("{answer}: {reason}"))
    };
    let caveat = if summary.triple_is_assumed { " (assumed: the file shows only its CPU and format)" } else { "" };
    let (exports, is_windows) = (&summary.exports, summary.format.as_deref() == Some("PE/COFF"));
    let is_read = summary.format.is_some() && summary.not_inspected.is_empty();
    row("triple", summary.triple.as_ref().map(|triple| format!("{triple}{caveat}")));
    row("name", summary.soname.clone());
    row("exports", is_read.then(|| format!("{} C, {} C++", exports.c, exports.itanium + exports.microsoft)));
    row("C++ ABI", summary.cxx_abi.map(str::to_owned));
    row("C++ library", summary.cxx_library.clone());
    row("string ABI", summary.string_abi.map(|abi| abi.to_string()));
    row(if is_windows { "CRT" } else { "libc" }, summary.c_library.clone());
    row("at least", joined(&mut summary.minimum.iter().map(|(name, version)| format!("{name} {version}"))));
    row("needs", joined(&mut summary.needed.iter().cloned()));
    row("MinGW callers", summary.callers.as_ref().map(|callers| verdict(&callers.mingw)));
    row("MSVC callers", summary.callers.as_ref().map(|callers| verdict(&callers.msvc)));
    row("not inspected", joined(&mut summary.not_inspected.iter().map(|reason| (*reason).to_owned())));
    text
}
