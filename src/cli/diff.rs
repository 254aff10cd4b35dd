//! `abismith diff`

use std::path::PathBuf;
use std::process::ExitCode;

use abismith_abi::diff::{AbiChange, AbiChangeKind};
use abismith_common::Result;
use abismith_engine::build::package;

use super::output::{self, OutputFormat, one_line};

const MAX_SHOWN: usize = 20;

/// Compare two releases of a library or a package, and exit with 1 if old callers can break
#[derive(clap::Args)]
#[command(after_help = "Example:\n  abismith diff old/libone.so.1 dist/one.v1.1.0.x86_64-linux-gnu.tar.zst")]
pub(super) struct DiffArguments {
    /// A library, a folder or a tarball
    old: PathBuf,
    new: PathBuf,

    /// List every change, and not only the first 20 of each kind in a file
    #[arg(long)]
    all: bool,

    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
}

pub(super) fn run(arguments: &DiffArguments) -> Result<ExitCode> {
    let changes = package::diff(&arguments.old, &arguments.new)?;
    let breaks = changes.iter().filter(|change| change.breaking).count();
    match arguments.format {
        OutputFormat::Json => output::json(&serde_json::json!({ "breaking": breaks > 0, "changes": changes }))?,
        OutputFormat::Text => {
            list(&changes, if arguments.all { usize::MAX } else { MAX_SHOWN })?;
            output::line(match (changes.len(), breaks) {
                (0, _) => "no change in the ABI".to_owned(),
                (all, 0) => format!("compatible: {all} changed, and none breaks a caller"),
                (all, _) => format!("incompatible: {breaks} of {all} changes can break a caller"),
            })?;
        }
    }
    Ok(ExitCode::from(u8::from(breaks > 0)))
}

fn list(changes: &[AbiChange], limit: usize) -> Result<()> {
    for of_file in changes.chunk_by(|a, b| a.file == b.file) {
        output::line(one_line(&of_file[0].file))?;
        for alike in of_file.chunk_by(|a, b| (a.kind, a.breaking) == (b.kind, b.breaking)) {
            alike.iter().take(limit).try_for_each(|change| output::line(one_line(&line(change))))?;
            if let rest @ 1.. = alike.len().saturating_sub(limit) {
                output::line(format!("         and {rest} more, which --all lists"))?;
            }
        }
    }
    Ok(())
}

fn line(change: &AbiChange) -> String {
    let AbiChange { name, old, new, .. } = change;
    let (old, new) = (old.as_deref(), new.as_deref().unwrap_or_default());
    let text = match change.kind {
        AbiChangeKind::FileRemoved => "removed".to_owned(),
        AbiChangeKind::FileAdded => "added".to_owned(),
        AbiChangeKind::TargetChanged | AbiChangeKind::NameChanged => {
            format!("its {name} was {}, and is {new}", old.unwrap_or_default())
        }
        AbiChangeKind::ExportRemoved => format!("removed {name}"),
        AbiChangeKind::ExportChanged => format!("changed {name}"),
        AbiChangeKind::ExportAdded => format!("added {name}"),
        AbiChangeKind::VersionRaised => {
            format!("needs {name} {new}{}", old.map(|old| format!(", up from {old}")).unwrap_or_default())
        }
        AbiChangeKind::DependencyAdded => format!("now needs {name}"),
        AbiChangeKind::DependencyRemoved => format!("no longer needs {name}"),
    };
    let detail = change.detail.as_ref().map(|detail| format!(": {detail}")).unwrap_or_default();
    format!("  {:6} {text}{detail}", if change.breaking { "break" } else { "" })
}
