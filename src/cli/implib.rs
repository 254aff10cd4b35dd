//! `abismith implib`

use std::path::PathBuf;
use std::process::ExitCode;

use abismith_abi::implib;
use abismith_common::{Error, Result};
use abismith_engine::util::files;

use super::output::{self, OutputFormat};

/// Write a DLL's import libraries, for MSVC and for MinGW, and its .def file
#[derive(clap::Args)]
#[command(after_help = "Example:\n  abismith implib sycl7.dll --out lib")]
pub(super) struct ImplibArguments {
    dll: PathBuf,

    /// Where the three files go
    #[arg(short, long, value_name = "DIR", default_value = ".")]
    out: PathBuf,

    /// Replace existing files that have different contents
    #[arg(long)]
    force: bool,

    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
}

pub(super) fn run(arguments: &ImplibArguments) -> Result<ExitCode> {
    let libraries = implib::from_dll(&arguments.dll)?;
    let outputs = libraries.files.map(|(name, bytes)| (arguments.out.join(name), bytes));
    // An existing file may be the vendor's own import library.
    let conflicting = outputs.iter().find(|(path, bytes)| fs_err::read(path).is_ok_and(|there| there != *bytes));
    if let Some((path, _)) = conflicting.filter(|_| !arguments.force) {
        return Err(Error::input(format!("{} is there already", path.display()))
            .help("pass --force to replace it, or choose another --out"));
    }
    for (path, bytes) in &outputs {
        files::write_atomically(path, |file| file.write_all(bytes))?;
    }
    if libraries.assumes_cdecl {
        let warning = Error::input("undecorated 32-bit exports were taken to be __cdecl");
        output::warning(&warning.help("for any that is __stdcall, add `@N` to the .def file and use `dlltool -k`"));
    }
    let [msvc, mingw, def] = outputs.map(|(path, _)| path.strip_prefix(".").unwrap_or(&path).display().to_string());
    match arguments.format {
        OutputFormat::Json => output::json(&serde_json::json!({ "msvc": msvc, "mingw": mingw, "def": def }))?,
        OutputFormat::Text => [msvc, mingw, def].iter().try_for_each(|path| output::line(output::one_line(path)))?,
    }
    Ok(ExitCode::SUCCESS)
}
