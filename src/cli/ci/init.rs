//! `abismith ci init`

use abismith_common::{Error, Result};
use abismith_engine::ci::init::{self, CiSystem};
use abismith_engine::util::files;

use crate::cli::output;

/// Write a workflow that runs `matrix`, and then its jobs
#[derive(clap::Args)]
#[command(after_help = "Example:\n  abismith ci init github")]
pub(in crate::cli) struct InitArguments {
    #[arg(value_enum, default_value_t)]
    system: CiSystem,

    /// A shell command that puts abismith on the path [default: cargo install]
    #[arg(long, value_name = "COMMAND")]
    install: Option<String>,

    /// How many stages a GitHub workflow has. Deeper dependency chains share the last stage
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u8).range(1..=100))]
    stages: u8,

    /// Replace files that differ
    #[arg(long)]
    force: bool,
}

pub(super) fn run(arguments: &InitArguments) -> Result<()> {
    let here = std::env::current_dir()?;
    if let Some(top) = here.ancestors().find(|folder| folder.join(".git").exists()).filter(|top| *top != here) {
        return Err(Error::input("a CI system looks for its files at the top of the checkout")
            .help(format!("run this in {}", top.display())));
    }
    let (install, needs_address) = match (&arguments.install, arguments.system) {
        (Some(_), CiSystem::Buildkite) => {
            return Err(Error::input("--install is not for Buildkite").help("install abismith on the agents"));
        }
        (None, CiSystem::Buildkite) => ("", false),
        (Some(command), _) => (&**command, false),
        (None, _) => init::default_install_command(&here),
    };
    let wanted = init::files(arguments.system, install, arguments.stages.into());
    for (path, text) in wanted.iter().filter(|(path, _)| !arguments.force && here.join(path).exists()) {
        if String::from_utf8_lossy(&fs_err::read(path)?).trim_start_matches('\u{feff}').replace("\r\n", "\n") != *text {
            return Err(Error::input(format!("{path} is there already, and differs")).help("--force replaces it"));
        }
    }
    for (path, text) in wanted {
        files::write_atomically(&here.join(path), |to| to.write_all(text.as_bytes()))?;
        output::line(path)?;
    }
    if needs_address {
        output::stderr_line(
            "note: set the CI variable ABISMITH_GIT to the address of abismith's source, or use --install",
        );
    }
    output::stderr_line("note: set ABISMITH_SHARED_CACHE there, or each job will build its own dependencies");
    Ok(())
}
