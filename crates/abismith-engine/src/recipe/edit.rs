//! Changes parts of a recipe's text, and leaves the rest of its file as it was saved.

use std::ops::Range;
use std::path::Path;

use abismith_common::Result;

use super::parsed;
use crate::util::digest::Sha256;
use crate::util::document::Document;
use crate::util::files;

pub(super) struct Edits<'a> {
    text: &'a str,
    replacements: Vec<(Range<usize>, String)>,
}

impl<'a> Edits<'a> {
    pub(super) fn of(document: &'a Document) -> Self {
        Self { text: document.text(), replacements: Vec::new() }
    }

    pub(super) fn replace(&mut self, span: Range<usize>, text: String) {
        self.replacements.push((span, text));
    }

    /// Keeps the kind of quotes, where they can hold the value.
    pub(super) fn set_string(&mut self, span: Range<usize>, value: &str) {
        let is_literal =
            self.text[span.clone()].starts_with('\'') && !value.contains(|c: char| c == '\'' || c.is_control());
        self.replace(span, if is_literal { format!("'{value}'") } else { toml::Value::from(value).to_string() });
    }

    /// A source with no hash gets one after its address.
    pub(super) fn set_sha256(&mut self, source: &parsed::SourceTable, sha256: Sha256) {
        if let Some(old) = &source.sha256 {
            return self.set_string(old.span(), &sha256.to_string());
        }
        let Some(Range { end, .. }) = source.address_span() else { return };
        if self.text[end..].trim_start().starts_with([',', '}']) {
            self.replace(end..end, format!(", sha256 = \"{sha256}\""));
        } else {
            let line_end = self.text[end..].find('\n').map_or(self.text.len(), |offset| end + offset);
            self.replace(line_end..line_end, format!("\nsha256 = \"{sha256}\""));
        }
    }

    pub(super) fn finish(mut self) -> String {
        let mut text = self.text.to_owned();
        self.replacements.sort_by_key(|(span, _)| std::cmp::Reverse(span.start));
        self.replacements.into_iter().for_each(|(span, new)| text.replace_range(span, &new));
        text
    }
}

/// Replaces the file, with the line ends and the byte order mark that it had.
pub(super) fn save(path: &Path, text: &str) -> Result<()> {
    let old = fs_err::read(path)?;
    let mark = if encoding_rs::Encoding::for_bom(&old).is_some() { "\u{feff}" } else { "" };
    let text = if old.contains(&b'\r') { text.replace('\n', "\r\n") } else { text.to_owned() };
    files::write_atomically(path, |file| write!(file, "{mark}{text}"))
}
