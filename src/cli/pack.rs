//! `abismith pack`

use std::path::PathBuf;
use std::process::ExitCode;

use abismith_common::{Error, Result};
use abismith_engine::build::package;
use abismith_engine::util::files::Tree;

use super::output::{self, OutputFormat};

/// Pack a folder as a build would, into a tarball whose bytes depend only on the files
#[derive(clap::Args)]
#[command(after_help = "Example:\n  abismith pack prefix one.tar.zst")]
pub(super) struct PackArguments {
    folder: PathBuf,
    /// The file to write, compressed with zstd
    tarball: PathBuf,
    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
}

pub(super) fn run(PackArguments { folder, tarball, format }: &PackArguments) -> Result<ExitCode> {
    if !tarball.to_string_lossy().ends_with(".tar.zst") {
        return Err(Error::input(format!("{}: the tarball's name must end with .tar.zst", tarball.display())));
    }
    // An earlier run may have left the tarball in the folder.
    let earlier = tarball.canonicalize().ok();
    let is_tarball =
        |path: &std::path::Path| path.file_name() == tarball.file_name() && path.canonicalize().ok() == earlier;
    let tree = Tree::scan(folder, &is_tarball).map_err(Error::input)?;
    let packed = package::pack(&tree, &tree.hard_links()?, tarball)?;
    match format {
        OutputFormat::Json => output::json(&packed)?,
        OutputFormat::Text => output::line(format!("{}  {}", packed.sha256, tarball.display()))?,
    }
    Ok(ExitCode::SUCCESS)
}
