//! Finds the link command that a build's log shows before its errors.

use std::path::PathBuf;

use super::logged_error;
use crate::diagnose::command::{LinkProgram, split_posix, without_launchers};

/// The folder that it ran in, if the log says, and its words. `log` has been cleaned.
pub(in crate::diagnose) fn failed_command(log: &str) -> Option<(PathBuf, Vec<String>)> {
    let first_error = logged_error::parse(log).first().and_then(|error| log.find(&error.line)).unwrap_or(log.len());
    let before = &log[..first_error];
    let (position, (folder, command)) = before
        .rmatch_indices('\n')
        .map(|(at, _)| at + 1)
        .chain([0])
        .find_map(|start| Some((start, link_in(before[start..].lines().next()?)?)))?;
    let entered = before[..position].lines().rev().find_map(|line| {
        let (_, quoted) = line.split_once(": Entering directory ")?;
        Some(PathBuf::from(quoted.trim_matches(['`', '\'', '"'])))
    });
    let of_script = before[..position].lines().last().and_then(folder_of_link_script);
    Some((entered.unwrap_or_default().join(of_script.unwrap_or_default()).join(folder), command))
}

/// CMake's makefiles change folder on one line, and the script that they run prints the link on the next.
fn folder_of_link_script(line: &str) -> Option<PathBuf> {
    match &split_posix(line)?[..] {
        [cd, folder, rest @ ..] if cd == "cd" && rest.iter().any(|word| word == "cmake_link_script") => {
            Some(folder.into())
        }
        _ => None,
    }
}

/// Ninja puts a count such as `[3/12]` before each command.
fn without_count(line: &str) -> &str {
    let parts = line.strip_prefix('[').and_then(|rest| rest.split_once("] "));
    parts.filter(|(count, _)| count.chars().all(|c| c.is_ascii_digit() || c == '/')).map_or(line, |(_, rest)| rest)
}

fn link_in(line: &str) -> Option<(PathBuf, Vec<String>)> {
    if ![" -o", "\"-o\"", "OUT:", "out:"].iter().any(|output| line.contains(output)) {
        return None;
    }
    let words =
        split_posix(without_count(line.trim_start()).trim_start_matches("libtool: link: ").trim_start_matches("+ "))?;
    let mut folder = PathBuf::new();
    for command in words.split(|word| word == "&&" || word == ";") {
        match without_launchers(command) {
            [cd, place] if cd == "cd" => folder.push(place),
            [program, rest @ ..] if LinkProgram::named(program).is_some() && rest.iter().all(|word| word != "-c") => {
                return Some((folder, without_launchers(command).to_vec()));
            }
            _ => {}
        }
    }
    None
}
