//! The top-level `--help`, which groups the commands by task. clap can only list them under one heading.

use std::fmt::Write;

use clap::Command;
use clap::builder::StyledStr;

const GROUPS: [(&str, &[&str]); 6] = [
    ("Write a recipe", &["new", "import", "lint", "lock", "update", "schema"]),
    ("Build", &["build", "plan", "fetch", "shell", "pack", "platform"]),
    ("Diagnose binaries", &["check", "explain", "audit", "diff", "inspect", "implib"]),
    ("Run in CI", &["ci", "matrix", "report"]),
    ("Distribute packages", &["publish", "install", "uninstall", "list", "verify", "export"]),
    ("Set up this machine", &["doctor", "cache", "completions"]),
];

pub(super) fn grouped(command: Command) -> Command {
    let (header, literal) = (command.get_styles().get_header(), command.get_styles().get_literal());
    let width = command.get_subcommands().map(|it| it.get_name().len()).max().unwrap_or(0);
    let mut template = "{about-with-newline}\n{usage-heading} {usage}\n".to_owned();
    for (title, names) in GROUPS {
        let _ = writeln!(template, "\n{header}{title}:{header:#}");
        for subcommand in names.iter().filter_map(|name| command.find_subcommand(name)) {
            let about = subcommand.get_about().map(ToString::to_string).unwrap_or_default();
            let _ = writeln!(template, "  {literal}{:width$}{literal:#}  {about}", subcommand.get_name());
        }
    }
    let _ = write!(template, "\n{header}Options:{header:#}\n{{options}}{{after-help}}");
    command.help_template(StyledStr::from(template))
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn each_command_is_in_one_group() {
        let command = crate::cli::Arguments::command();
        let mut defined: Vec<_> = command.get_subcommands().map(Command::get_name).collect();
        let mut listed: Vec<_> = GROUPS.iter().flat_map(|(_, names)| names.iter().copied()).collect();
        defined.sort_unstable();
        listed.sort_unstable();
        assert_eq!(listed, defined);
    }

    #[test]
    fn a_command_is_listed_under_its_task_with_its_summary() {
        let help = grouped(crate::cli::Arguments::command()).render_help().to_string();
        assert!(help.contains("\nDiagnose binaries:\n  check        Resolve a link"), "{help}");
        assert!(help.contains("\nOptions:\n  -h, --help") && help.contains("\nExample"), "{help}");
    }
}
