//! SYCL device libraries. A library's sources are compiled as one translation unit, so the compiler driver alone makes
//! each output.

use abismith_abi::device::library_files;
use abismith_abi::diagnose::{Code, Finding};
use indexmap::IndexSet;
use regex::Regex;

use super::Setup;
use crate::recipe::SyclSettings;
use crate::toolchain::quoted;
use crate::toolchain::sandbox::layout::{BUILD_SYSTEM, DEVICE_LIBRARY_LISTS, PREFIX, SOURCE_TREE};
use crate::util::files::FileMode;

/// The commands that go before the build system's, which may then link the libraries.
pub(super) fn set_up(setup: &mut Setup, sycl: &SyclSettings) -> String {
    let mut commands = String::new();
    for (name, library) in &sycl.libraries {
        setup.files.add_file("device-library", include_bytes!("device-library.sh").as_slice(), FileMode::Executable);
        let start = [format!("{BUILD_SYSTEM}/device-library"), format!("{DEVICE_LIBRARY_LISTS}/{name}.cpp")];
        let outputs = library_files(name).map(|path| format!("{PREFIX}/{path}"));
        let sources = library.sources.iter().map(ToString::to_string).chain(["--".to_owned()]);
        commands += &quoted(start.into_iter().chain(outputs).chain(sources).chain(library.flags.iter().cloned()));
        commands.push('\n');
    }
    commands
}

/// If a device library failed to compile, reports the names that the compiler's log shows to be defined in two of its
/// files.
pub(crate) fn name_clashes(log: &str) -> Vec<Finding> {
    let failed = |line| str::strip_prefix(line, "abismith: cannot compile the device library ");
    let Some(library) = log.lines().find_map(failed) else { return Vec::new() };
    let pattern = r"(?mx) ^(.+?):(\d+):\d+:\ (?:
        error:\ (?: redefinition\ of\ (?:enumerator\ )?'(.+?)' | '(.+?)'\ macro\ redefined
            | (?: type\ alias\ redefinition | typedef\ redefinition | functions\ that\ differ\ only ) .*\n (?<code>.*)\n (?<lead>.*?)\^
            | .* )
        | (?<note>note):\ previous\ (?:definition|declaration) )";
    let (mut clash, mut found) = (None, IndexSet::new());
    for parts in Regex::new(pattern).expect("it is well formed").captures_iter(log) {
        // Some messages do not quote the name, and only point at it with a caret.
        let pointed_at = || {
            let rest = parts.name("code")?.as_str().get(parts.name("lead")?.len()..)?;
            rest.split(|c: char| !c.is_alphanumeric() && c != '_').next()
        };
        let name = parts.get(3).or(parts.get(4)).map(|name| name.as_str()).or_else(pointed_at);
        let file = parts[1].trim_start_matches(SOURCE_TREE).trim_start_matches('/').to_owned();
        let place = (file, parts[2].to_owned());
        match (parts.name("note"), clash.take()) {
            (None, _) => clash = name.map(|name| (name, place)),
            (Some(_), Some((name, second))) => drop(found.insert((name, place, second))),
            (Some(_), None) => {}
        }
    }
    let finding = |(name, first, second): (_, (String, String), (String, String))| {
        let ([one, other], is_one_place) =
            ([&first, &second].map(|(file, line)| format!("{file}:{line}")), first == second);
        let (message, advice) = match first.0 == second.0 {
            false => (
                format!("{one} and {other} both define `{name}`"),
                "rename one, or move it to a header that both include",
            ),
            true if is_one_place => {
                (format!("{one} defines `{name}` each time that it is included"), "give it #pragma once")
            }
            true => return None,
        };
        let note = format!(
            "the files of the device library {library} are compiled as one, so their private names can collide"
        );
        Some(Finding::build_error(Code::DeviceSourceClash, &second.0, message).note(note).help(advice))
    };
    found.into_iter().filter_map(finding).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_kind_of_clash_that_clang_reports_cites_both_files() {
        let kinds = [
            ("real", "using real = float;", "using real = double;"),
            ("whole", "typedef int whole;", "\ttypedef long whole;"),
            ("helper", "static int helper() { return 1; }", "static float helper() { return 1; }"),
            ("count", "static int count;", "static void count() {}"),
            ("red", "enum { red };", "enum { red };"),
            ("WIDTH", "#define WIDTH 1", "#define WIDTH 2"),
        ];
        let folder = tempfile::tempdir().unwrap();
        fs_err::write(folder.path().join("a.cpp"), kinds.map(|kind| kind.1).join("\n")).unwrap();
        fs_err::write(folder.path().join("b.cpp"), kinds.map(|kind| kind.2).join("\n")).unwrap();
        // Debian's Clang gives the same messages as Intel's, but does not accept the script's first two flags.
        let script =
            r#"plain() { clang++-19 "${@:3}"; }; export -f plain; CXX=plain bash "$0" ./math.cpp a.spv a.o '?.cpp' --"#;
        let driver = concat!(env!("CARGO_MANIFEST_DIR"), "/src/build/systems/device-library.sh");
        let output = std::process::Command::new("bash").args(["-c", script, driver]).current_dir(&folder).output();
        let log = String::from_utf8(output.unwrap().stderr).unwrap();
        let log = log.replace(folder.path().to_str().unwrap(), super::SOURCE_TREE);

        let found = super::name_clashes(&log);
        let expected = (1..).zip(kinds).map(|(at, kind)| format!("a.cpp:{at} and b.cpp:{at} both define `{}`", kind.0));
        assert_eq!(Vec::from_iter(found.iter().map(|it| it.message.clone())), Vec::from_iter(expected), "{log}");
        assert!(found[0].notes[0].to_string().contains("the device library math are"));
        // The same errors from the build system that runs afterwards are not a device library's.
        assert!(super::name_clashes(log.split_once("abismith: ").unwrap().0).is_empty());
    }
}
