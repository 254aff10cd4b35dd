//! What a file's path inside a package says about the file. These paths always have `/` between their parts.

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Empty for a file at the top.
pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub fn is_shared_library_name(path: &str) -> bool {
    let name = file_name(path).to_ascii_lowercase();
    let is_versioned = name.split_once(".so.").is_some_and(|(_, end)| end.chars().all(|c| c == '.' || c.is_numeric()));
    is_versioned || [".so", ".dylib", ".dll"].iter().any(|ending| name.ends_with(ending))
}

pub fn is_library_name(path: &str) -> bool {
    is_shared_library_name(path) || path.ends_with(".a") || path.ends_with(".lib")
}

/// Split-off debug information has the headers of a binary, and none of its code.
pub fn is_debug_file(path: &str) -> bool {
    path.ends_with(".debug") || path.ends_with(".dbg") || path.contains(".dSYM/") || path.starts_with("lib/debug/")
}

/// Such as `-lz` for `lib/libz.so.1`.
pub fn link_flag(library: &str) -> Option<String> {
    Some(format!("-l{}", file_name(library).strip_prefix("lib")?.split_once(".so")?.0))
}
