//! The script that points a shell at a prefix.

use std::path::Path;

use abismith_common::Error;
use abismith_platform::{Platform, System};

use super::Installed;
use crate::toolchain::quoted;
use crate::toolchain::sandbox::layout::PREFIX;

/// The variable that tells scripts and Julia packages where the prefix is.
pub(in crate::distribute) const PREFIX_VARIABLE: &str = "ABISMITH_PREFIX";

/// Each search path variable, with the folder of the prefix to add to it.
fn search_paths(system: System, paths: &[&str]) -> Vec<(&'static str, &'static str)> {
    let mut all = vec![
        ("PATH", "/bin"),
        ("CPATH", "/include"),
        ("LIBRARY_PATH", "/lib"),
        ("PKG_CONFIG_PATH", "/share/pkgconfig"),
        ("PKG_CONFIG_PATH", "/lib/pkgconfig"),
        ("CMAKE_PREFIX_PATH", ""),
    ];
    all.extend_from_slice(match system {
        System::WindowsMingw | System::WindowsMsvc => &[("INCLUDE", "/include"), ("LIB", "/lib")],
        System::MacOs => &[("DYLD_FALLBACK_LIBRARY_PATH", "/lib")],
        _ => &[("LD_LIBRARY_PATH", "/lib")],
    });
    all.retain(|(_, folder)| paths.iter().any(|path| format!("/{path}").starts_with(&format!("{folder}/"))));
    all
}

/// Splits an artifact's value at each mention of the test sandbox's prefix, in its Unix or its wine spelling.
pub(in crate::distribute) fn split_at_prefix(value: &str) -> Vec<String> {
    let value =
        value.replace(&format!("Z:{}", PREFIX.replace('/', "\\")), PREFIX).replace(&format!("Z:{PREFIX}"), PREFIX);
    value.split(PREFIX).map(str::to_owned).collect()
}

/// Returns the script's file name and text. `paths` are the files of the prefix.
pub(super) fn script(
    prefix: &Path,
    platform: &Platform,
    packages: &[Installed],
    paths: &[&str],
    warnings: &mut Vec<Error>,
) -> (&'static str, String) {
    let (system, mut variables) = (platform.system(), std::collections::BTreeMap::new());
    let mut packages: Vec<_> = packages.iter().collect();
    packages.sort_by_key(|package| &package.name);
    for package in packages {
        for (name, value) in &package.env {
            let breaks_batch = system.is_windows() && value.contains(|c: char| c == '"' || c.is_control());
            let is_expressible = !breaks_batch && !name.starts_with(|c: char| c.is_ascii_digit());
            let problem = match is_expressible.then(|| *variables.entry(name).or_insert(value)) {
                None => "a script cannot express its name or its value",
                Some(first) if first != value => "an earlier package gives it a different value",
                Some(_) => continue,
            };
            warnings.push(Error::failed(format!("{name} is not set as {} asks: {problem}", package.name)));
        }
        for (key, (name, value)) in package.registry.iter().flat_map(|(key, all)| all.iter().map(move |it| (key, it))) {
            let name = split_at_prefix(name).join("PREFIX");
            warnings.push(
                Error::failed(format!(
                    "{} needs a value in the Windows registry, which you must set yourself",
                    package.name
                ))
                .help(format!("under {key}, set the DWORD {name} to {value}, with the full path for PREFIX")),
            );
        }
    }
    let variables = variables.into_iter().map(|(name, value)| (name, split_at_prefix(value)));
    let mut lines = Vec::new();
    if system.is_windows() {
        lines.push("@rem Written by `abismith install`. It points this command prompt at the prefix.".to_owned());
        lines.push(format!("@for %%F in (\"%~dp0.\") do @set \"{PREFIX_VARIABLE}=%%~fF\""));
        for (name, folder) in search_paths(system, paths) {
            // An empty entry would mean the current folder.
            lines.push(format!("@if defined {name} set \"{name}=;%{name}%\""));
            lines.push(format!("@set \"{name}=%{PREFIX_VARIABLE}%{}%{name}%\"", folder.replace('/', "\\")));
        }
        for (name, pieces) in variables {
            let pieces: Vec<_> = pieces.iter().map(|piece| piece.replace('%', "%%")).collect();
            lines.push(format!("@set \"{name}={}\"", pieces.join(&format!("%{PREFIX_VARIABLE}%"))));
        }
        return ("activate.bat", lines.join("\r\n") + "\r\n");
    }
    if prefix.to_string_lossy().contains(':') {
        warnings.push(Error::failed("the prefix's path has a `:`, and so cannot be in a list such as PATH"));
    }
    lines.push(
        "# shellcheck shell=sh disable=SC2016,SC3028\n# Written by `abismith install`. Read it into a shell with `.`"
            .to_owned(),
    );
    lines.push(format!("export {PREFIX_VARIABLE}={}", quoted([prefix.to_string_lossy()])));
    lines.push("# Bash can tell where the prefix is now, if it has been moved.".to_owned());
    lines.push(format!(
        "[ -z \"${{BASH_SOURCE:-}}\" ] || {PREFIX_VARIABLE}=$(CDPATH='' cd -- \"$(dirname -- \"${{BASH_SOURCE:-}}\")\" && pwd)"
    ));
    for (name, folder) in search_paths(system, paths) {
        lines.push(format!("export {name}=\"${PREFIX_VARIABLE}{folder}${{{name}:+:${name}}}\""));
    }
    for (name, pieces) in variables {
        let pieces: Vec<_> =
            pieces.iter().map(|piece| if piece.is_empty() { String::new() } else { quoted([piece]) }).collect();
        lines.push(format!("export {name}={}", pieces.join(&format!("\"${PREFIX_VARIABLE}\""))));
    }
    ("activate.sh", lines.join("\n") + "\n")
}
