//! SYCL device libraries. Their files are compiled as one, so the driver alone makes each output.

use indexmap::IndexSet;
use regex::Regex;

use super::{MOUNT_POINT, Setup};
use crate::build::script::SOURCE_TREE;
use crate::device::library_files;
use crate::diagnose::{Code, Finding};
use crate::recipe::Sycl;
use crate::toolchain::{PREFIX, quoted};

/// Has each library's file of `#include` lines.
const LISTS: &str = "/workspace/device-libraries";

/// The commands that go before the build system's, which may then link the libraries.
pub(super) fn set_up(setup: &mut Setup, sycl: &Sycl) -> String {
    let mut commands = String::new();
    for (name, library) in &sycl.libraries {
        setup.files.add_file("device-library", include_bytes!("device-library.sh").as_slice(), true);
        let start = [format!("{MOUNT_POINT}/device-library"), format!("{LISTS}/{name}.cpp")];
        let outputs = library_files(name).map(|path| format!("{PREFIX}/{path}"));
        let sources = library.sources.iter().map(ToString::to_string).chain(["--".to_owned()]);
        commands += &quoted(start.into_iter().chain(outputs).chain(sources).chain(library.flags.iter().cloned()));
        commands.push('\n');
    }
    commands
}

/// The names that the compiler's log shows to be defined by two files of one library.
pub(crate) fn clashes(log: &str) -> Vec<Finding> {
    let pattern = r"^(.+?):(\d+):\d+: (?:error: (?:redefinition of (?:enumerator )?'(.+?)'|'(.+?)' macro redefined|.*)|(note): previous (?:definition|declaration))";
    let diagnostic = Regex::new(pattern).expect("it is well formed");
    let (mut library, mut clash, mut found) = (None, None, IndexSet::new());
    for line in log.lines() {
        if let Some(rest) = line.strip_prefix("In file included from ").and_then(|rest| rest.strip_prefix(LISTS)) {
            library = rest[1.min(rest.len())..].rsplit_once(".cpp:").map(|(name, _)| name);
        }
        let Some((library, parts)) = library.zip(diagnostic.captures(line)) else { continue };
        let file = parts[1].trim_start_matches(SOURCE_TREE).trim_start_matches('/').to_owned();
        let place = (file, parts[2].to_owned());
        match (parts.get(5), clash.take()) {
            (None, _) => clash = parts.get(3).or(parts.get(4)).map(|name| (name.as_str(), place)),
            (Some(_), Some((name, second))) => drop(found.insert((library, name, place, second))),
            (Some(_), None) => {}
        }
    }
    let finding = |(library, name, first, second): (_, _, (String, String), (String, String))| {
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
        let note =
            format!("the files of the device library {library} are compiled as one, so their private names meet");
        Some(Finding::fault(Code::DeviceSourceClash, &second.0, message).note(note).help(advice))
    };
    found.into_iter().filter_map(finding).collect()
}
