//! The command line: arguments, one file per command, and all printing.

mod audit;
mod build;
mod cache;
mod check;
mod ci;
mod devices;
mod diff;
mod distribute;
mod doctor;
mod editors;
mod explain;
mod fetch;
mod findings;
mod help;
mod implib;
mod import;
mod inspect;
mod keys;
mod lint;
mod lock;
mod new;
mod output;
mod pack;
mod plan;
mod platform;
mod progress;
mod report;
mod sarif;
mod selection;
mod settings;
mod shell;
mod update;

use std::ffi::OsString;
use std::process::ExitCode;

use abismith_common::{ErrorCategory, Result};
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

#[derive(Parser)]
#[command(version, about, after_help = "Examples:\n  abismith build lz4\n  abismith check main.o --against libz.a")]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Build(build::BuildArguments),
    New(new::NewArguments),
    Import(import::ImportArguments),
    Update(update::UpdateArguments),
    Lint(lint::LintArguments),
    Plan(plan::PlanArguments),
    Shell(shell::ShellArguments),
    Fetch(fetch::FetchArguments),
    Lock(lock::LockArguments),
    Pack(pack::PackArguments),
    Platform(platform::PlatformArguments),
    Check(check::CheckArguments),
    Audit(audit::AuditArguments),
    Diff(diff::DiffArguments),
    Inspect(inspect::InspectArguments),
    Explain(explain::ExplainArguments),
    Implib(implib::ImplibArguments),
    #[command(flatten)]
    Ci(ci::CiCommand),
    Report(report::ReportArguments),
    #[command(flatten)]
    Distribute(distribute::DistributeCommand),
    Doctor(doctor::DoctorArguments),
    Cache(cache::CacheArguments),
    Schema(editors::Schema),
    Completions(editors::Completions),
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    crate::built_in::register();
    let arguments = parse(std::env::args_os()).unwrap_or_else(|error| {
        // Clap would quote an argument raw, and a shell's `*` makes one of any file's name.
        let escaped = std::env::args_os().map(|word| output::printable(&word.to_string_lossy()).into_owned());
        parse(escaped).err().unwrap_or(error).exit()
    });
    run(arguments.command).unwrap_or_else(|error| {
        output::error(&error);
        ExitCode::from(match error.kind {
            ErrorCategory::Failed => 1,
            ErrorCategory::Input => 2,
        })
    })
}

fn parse(words: impl Iterator<Item: Into<OsString> + Clone>) -> Result<Arguments, clap::Error> {
    let mut command = help::grouped(Arguments::command());
    Arguments::from_arg_matches_mut(&mut command.try_get_matches_from_mut(words)?)
        .map_err(|error| error.format(&mut command))
}

fn run(command: Command) -> Result<ExitCode> {
    match command {
        Command::Build(arguments) => build::run(&arguments),
        Command::New(arguments) => new::run(&arguments),
        Command::Import(arguments) => import::run(&arguments),
        Command::Update(arguments) => update::run(&arguments),
        Command::Lint(arguments) => lint::run(&arguments),
        Command::Plan(arguments) => plan::run(&arguments),
        Command::Shell(arguments) => shell::run(&arguments),
        Command::Fetch(arguments) => fetch::run(&arguments),
        Command::Lock(arguments) => lock::run(&arguments),
        Command::Pack(arguments) => pack::run(&arguments),
        Command::Platform(arguments) => platform::run(&arguments),
        Command::Check(arguments) => check::run(arguments),
        Command::Audit(arguments) => audit::run(&arguments),
        Command::Diff(arguments) => diff::run(&arguments),
        Command::Inspect(arguments) => inspect::run(&arguments),
        Command::Explain(arguments) => explain::run(arguments),
        Command::Implib(arguments) => implib::run(&arguments),
        Command::Ci(command) => ci::run(command),
        Command::Report(arguments) => report::run(&arguments),
        Command::Distribute(command) => distribute::run(command),
        Command::Doctor(arguments) => doctor::run(&arguments),
        Command::Cache(arguments) => cache::run(&arguments),
        Command::Schema(_) => editors::schema(),
        Command::Completions(arguments) => editors::completions(&arguments),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_help_has_an_example_that_parses() {
        let mut pending = vec![Arguments::command()];
        while let Some(command) = pending.pop() {
            pending.extend(command.get_subcommands().cloned());
            let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
            let examples: Vec<_> = help
                .split(['\n', '|', '&', '(', ')'])
                .map(str::trim)
                .filter(|it| it.starts_with("abismith "))
                .collect();
            assert!(!examples.is_empty(), "{} has no example", command.get_name());
            for example in examples {
                let words = shlex::split(example).unwrap().into_iter().take_while(|word| !word.starts_with('>'));
                Arguments::try_parse_from(words).map(drop).unwrap_or_else(|error| panic!("{example}\n{error}"));
            }
        }
    }
}
