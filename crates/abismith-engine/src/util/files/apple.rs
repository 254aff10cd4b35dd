//! The files that macOS leaves in folders and archives, which are no part of what they hold.

use std::io::Read;

const APPLE_DOUBLE: &[u8] = &[0, 5, 0x16, 7];

/// Whether `path`, with `/` between its parts, is Finder's own by its name alone.
pub fn is_finder_metadata(path: &str) -> bool {
    path.split('/').any(|part| matches!(part, ".DS_Store" | "__MACOSX"))
}

/// Whether the file holds another's attributes. One that only has such a name does not. `start` gets what was read.
pub fn is_metadata(path: &str, content: impl Read, start: &mut Vec<u8>) -> std::io::Result<bool> {
    if path.rsplit('/').next().is_some_and(|name| name.starts_with("._")) {
        content.take(APPLE_DOUBLE.len() as u64).read_to_end(start)?;
    }
    Ok(start == APPLE_DOUBLE)
}
