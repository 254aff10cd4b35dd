//! Whether a binary's own search path leads the loader to a library of its prefix.

use abismith_abi::binary::{Binary, BinaryFormat};
use abismith_abi::diagnose::{Code, Finding};
use abismith_abi::file_names::folder_of;

/// The token that means a binary's own folder in a search path.
pub fn origin_token(format: BinaryFormat) -> &'static str {
    if format == BinaryFormat::MachO { "@loader_path" } else { "$ORIGIN" }
}

/// The folder of the prefix that an entry of `file`'s search path names, if it is relative and stays inside.
pub fn resolve_search_entry(file: &str, entry: &str) -> Option<String> {
    let tokens = ["$ORIGIN", "${ORIGIN}", "@loader_path", "@executable_path"];
    let rest = tokens.iter().find_map(|token| entry.strip_prefix(token))?;
    let mut parts = Vec::new();
    for part in folder_of(file).split('/').chain(rest.split('/')) {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop()?,
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

/// `binary` needs `name`, which the prefix has at the path `library`. Windows has no search path to check.
pub(super) fn check(path: &str, binary: &Binary<'_>, name: &str, library: &str) -> Option<Finding> {
    let is_searched_for = match binary.format {
        BinaryFormat::Elf => !name.contains('/'),
        BinaryFormat::MachO => !name.starts_with("@loader_path") && !name.starts_with("@executable_path"),
        BinaryFormat::Coff => false,
    };
    let mut folders = binary.rpath.iter().chain(&binary.runpath).filter_map(|entry| resolve_search_entry(path, entry));
    let leads_there = |folder: String| match name.strip_prefix("@rpath/") {
        Some(rest) => format!("{folder}/{rest}").trim_start_matches('/') == library,
        None => binary.format == BinaryFormat::Elf && folder == folder_of(library),
    };
    (is_searched_for && !folders.any(leads_there)).then(|| {
        let token = origin_token(binary.format);
        Finding::build_error(
            Code::SearchPath,
            path,
            format!("{path} needs {library}, but its search path does not lead there"),
        )
        .note("it loads only if that library is loaded already, or its folder is on the user's library path")
        .help(format!("link it with -Wl,-rpath and a path from {token}"))
        .warning()
    })
}
