//! `abismith diff`

use std::path::PathBuf;
use std::process::ExitCode;

use abismith_abi::diff::{AbiChange, AbiChangeKind, AbiDiff, DiffEvidence};
use abismith_abi::symbol::readable;
use abismith_common::{Error, Result};
use abismith_engine::build::package::{self, AcceptedChanges, DiffOptions};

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

    /// A folder of the old release's public headers. Types from other files are private
    #[arg(long, value_name = "DIR")]
    headers: Vec<PathBuf>,

    /// A folder to search for the debug information of either release
    #[arg(long = "debug-dir", value_name = "DIR")]
    debug_folders: Vec<PathBuf>,

    /// A TOML file of breaking changes to accept, with reasons
    #[arg(long, value_name = "FILE")]
    accept: Option<PathBuf>,

    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
}

pub(super) fn run(arguments: &DiffArguments) -> Result<ExitCode> {
    let accepted = arguments.accept.as_deref().map(AcceptedChanges::read).transpose()?.unwrap_or_default();
    let options = DiffOptions { headers: arguments.headers.clone(), debug_folders: arguments.debug_folders.clone() };
    let mut diff = package::diff(&arguments.old, &arguments.new, &options)?;
    for name in accepted.apply(&mut diff) {
        output::warning(
            &Error::input(format!("{name} is accepted, but has no breaking change")).help("remove that entry"),
        );
    }
    let AbiDiff { changes, evidence, not_examined } = &diff;
    let is_breaking = changes.iter().any(|change| change.breaking);
    match arguments.format {
        OutputFormat::Json => output::json(
            &serde_json::json!({ "breaking": is_breaking, "evidence": evidence, "changes": changes, "not_examined": not_examined }),
        )?,
        OutputFormat::Text => {
            list(changes, if arguments.all { usize::MAX } else { MAX_SHOWN })?;
            output::line(verdict(&diff))?;
            not_examined.iter().try_for_each(|what| output::line(format!("  not examined: {}", one_line(what))))?;
        }
    }
    Ok(ExitCode::from(u8::from(is_breaking)))
}

fn verdict(AbiDiff { changes, evidence, .. }: &AbiDiff) -> String {
    let count = |counts: fn(&&AbiChange) -> bool| changes.iter().filter(counts).count();
    let all = count(|change| change.kind != AbiChangeKind::NotInspected);
    match (all, count(|change| change.breaking), count(|change| change.accepted.is_some()), evidence) {
        (_, breaks @ 1.., ..) => format!("incompatible: {breaks} of {all} changes can break a caller"),
        (_, _, accepted @ 1.., _) => {
            format!("accepted: {accepted} of {all} changes can break a caller, and each is accepted")
        }
        (0, .., DiffEvidence::Types) => "no change in the ABI, by symbols and types".to_owned(),
        (0, .., DiffEvidence::Symbols) => "no change in the symbols; types were not compared in full".to_owned(),
        (.., DiffEvidence::Types) => format!("compatible: {all} changed, and none breaks a caller"),
        (.., DiffEvidence::Symbols) => format!("compatible symbols: {all} changed; types were not compared in full"),
    }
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
        AbiChangeKind::TypeChanged => {
            let first = change.symbols.first().map(|symbol| readable(symbol));
            let rest = if let rest @ 1.. = change.symbols.len().saturating_sub(1) {
                format!(" and {rest} more")
            } else {
                String::new()
            };
            format!("changed the type {name}, used by {}{rest}", first.unwrap_or_default())
        }
        AbiChangeKind::NotInspected => format!("did not inspect the types of {name}"),
        AbiChangeKind::ExportAdded => format!("added {name}"),
        AbiChangeKind::VersionRaised => {
            format!("needs {name} {new}{}", old.map(|old| format!(", up from {old}")).unwrap_or_default())
        }
        AbiChangeKind::DependencyAdded => format!("now needs {name}"),
        AbiChangeKind::DependencyRemoved => format!("no longer needs {name}"),
    };
    let detail = change.detail.as_ref().map(|detail| format!(": {detail}")).unwrap_or_default();
    let reason = change.accepted.as_ref().map(|reason| format!(" (accepted: {reason})")).unwrap_or_default();
    format!("  {:6} {text}{detail}{reason}", if change.breaking { "break" } else { "" })
}
