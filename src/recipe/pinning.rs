//! Writes the hashes of a recipe's unpinned downloads into its file.

use std::ops::Range;
use std::path::Path;

use super::Recipe;
use crate::error::Result;
use crate::fetch::{Fetcher, Origin};
use crate::files;

impl Recipe {
    /// Each download with no hash, and the place of its address.
    pub(crate) fn unpinned(&self) -> Vec<(Origin, Range<usize>)> {
        let sources = self.layers().flat_map(|layer| layer.source.iter().flatten());
        let unpinned = sources.filter(|source| source.get_ref().sha256.is_none() && source.get_ref().path.is_none());
        unpinned.filter_map(|source| Some((source.get_ref().origin()?, source.get_ref().address_span()?))).collect()
    }

    /// Adds a `sha256` after each bare address and leaves all else as it is, line ends included.
    pub(crate) fn pin_sources(&self, path: &Path, fetcher: &Fetcher) -> Result<()> {
        let mut text = self.document.text().to_owned();
        let mut unpinned = self.unpinned();
        unpinned.sort_by_key(|(_, span)| std::cmp::Reverse(span.end));
        for (origin, span) in unpinned {
            let sha256 = fetcher
                .fetch_unpinned(&origin)
                .map_err(|error| error.context(format!("cannot fetch {}", origin.file_name())))?;
            if text[span.end..].trim_start().starts_with([',', '}']) {
                text.insert_str(span.end, &format!(", sha256 = \"{sha256}\""));
            } else {
                let line_end = text[span.end..].find('\n').map_or(text.len(), |offset| span.end + offset);
                text.insert_str(line_end, &format!("\nsha256 = \"{sha256}\""));
            }
        }
        if fs_err::read(path)?.contains(&b'\r') {
            text = text.replace('\n', "\r\n");
        }
        files::write_atomically(path, |file| file.write_all(text.as_bytes()))
    }
}
