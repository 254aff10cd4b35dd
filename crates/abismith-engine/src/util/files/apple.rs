//! The metadata files that macOS leaves in folders and archives.

use std::io::Read;

const APPLE_DOUBLE: &[u8] = &[0, 5, 0x16, 7];

/// Whether the name alone marks `path` as Finder metadata. `path` has `/` between its parts.
pub fn is_finder_metadata(path: &str) -> bool {
    path.split('/').any(|part| matches!(part, ".DS_Store" | "__MACOSX"))
}

/// Whether this is an AppleDouble file, judged by both name and content. `start` receives the bytes that were read.
pub fn is_metadata(path: &str, content: impl Read, start: &mut Vec<u8>) -> std::io::Result<bool> {
    if path.rsplit('/').next().is_some_and(|name| name.starts_with("._")) {
        content.take(APPLE_DOUBLE.len() as u64).read_to_end(start)?;
    }
    Ok(start == APPLE_DOUBLE)
}
