//! Expands the response files of a command, and reads the other texts that it names.

use std::path::Path;

use abismith_common::{Error, Mounts, Result};

use crate::diagnose::inputs::InputFiles;

const MAX_DEPTH: usize = 8;
/// The total for all response files of a link, because they can include each other many times.
const MAX_BYTES: u64 = 16 << 20;
const MIN_BYTES_COUNTED_PER_FILE: u64 = 4096;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Quoting {
    Posix,
    /// A backslash is an ordinary character.
    Windows,
}

pub(super) fn expand(arguments: &[String], files: &Mounts, quoting: Quoting) -> Result<Vec<String>> {
    let mut pending: Vec<_> = arguments.iter().rev().map(|word| (word.clone(), 0)).collect();
    let (mut words, mut bytes_left) = (Vec::new(), MAX_BYTES);
    while let Some((word, depth)) = pending.pop() {
        // Apple's linker takes such names as `@rpath/libz.dylib`.
        let is_token = ["@rpath", "@loader_path", "@executable_path"].iter().any(|token| word.starts_with(token));
        let Some(path) = word.strip_prefix('@').filter(|_| !is_token) else {
            words.push(word);
            continue;
        };
        let refuse = |reason: &str| Error::input(format!("cannot read the response file {path}: {reason}"));
        if depth == MAX_DEPTH {
            return Err(refuse(&format!("it is nested deeper than the limit of {MAX_DEPTH}")));
        }
        let place = files
            .resolve(Path::new(path))
            .filter(|place| place.is_file())
            .ok_or_else(|| refuse("there is no such file"))?;
        let size = fs_err::metadata(&place).map_err(Error::input)?.len().max(MIN_BYTES_COUNTED_PER_FILE);
        bytes_left =
            bytes_left.checked_sub(size).ok_or_else(|| refuse("a link's response files are limited to 16 MiB"))?;
        let bytes = fs_err::read(&place).map_err(Error::input)?;
        // MSBuild writes UTF-16, which its byte order mark shows.
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        let inner = split(&text, quoting).ok_or_else(|| refuse("a quotation in it has no end"))?;
        pending.extend(inner.into_iter().rev().map(|word| (word, depth + 1)));
    }
    Ok(words)
}

/// A version script or a `.def` file.
pub(super) fn read_text(path: &str, inputs: &InputFiles<'_>) -> Result<String> {
    let refuse = |reason: &str| Error::input(format!("cannot read {path}: {reason}"));
    let place = inputs.follow_links(&inputs.normalize(path)).filter(|place| place.is_file());
    let place = place.ok_or_else(|| refuse("there is no such file").help("run this in the folder of the link"))?;
    if fs_err::metadata(&place).map_err(Error::input)?.len() > MAX_BYTES {
        return Err(refuse("it is larger than the limit of 16 MiB"));
    }
    Ok(encoding_rs::UTF_8.decode(&fs_err::read(&place).map_err(Error::input)?).0.into_owned())
}

pub(in crate::diagnose) fn split_posix(text: &str) -> Option<Vec<String>> {
    shlex::split(&text.replace('\r', ""))
}

fn split(text: &str, quoting: Quoting) -> Option<Vec<String>> {
    if quoting == Quoting::Posix {
        return split_posix(text);
    }
    let mut is_quoted = false;
    let ends_word = |c: char| {
        is_quoted ^= c == '"';
        !is_quoted && c.is_whitespace()
    };
    let words = text.split(ends_word).filter(|word| !word.is_empty()).map(|word| word.replace('"', "")).collect();
    (!is_quoted).then_some(words)
}
