//! Finds the inputs of a link among the arguments of a compiler or a linker.

use std::path::{Path, PathBuf};

use abismith_common::Mounts;

use super::inputs::library_files;

const MAX_RESPONSE_FILE_DEPTH: usize = 8;
/// The total for all response files of a link, because they can include each other many times.
const MAX_RESPONSE_BYTES: u64 = 16 << 20;
const MIN_BYTES_COUNTED_PER_FILE: u64 = 4096;
/// Options whose value is in the next word, and is not an input file.
const TAKES_A_VALUE: [&str; 14] = [
    "-o",
    "-soname",
    "-h",
    "-install_name",
    "-rpath",
    "-rpath-link",
    "--out-implib",
    "-Map",
    "-T",
    "-include",
    "-MF",
    "-MT",
    "-plugin",
    "-dynamic-linker",
];

#[derive(Default)]
pub(super) struct LinkInputs {
    /// The files that are named by path or found for `-l`, in order. Some may not be binaries.
    pub(super) files: Vec<PathBuf>,
    pub(super) folders: Vec<PathBuf>,
}

pub(super) fn link_inputs(arguments: &[String], mounts: &Mounts) -> LinkInputs {
    let (mut words, mut bytes_left) = (Vec::new(), MAX_RESPONSE_BYTES);
    expand(arguments, mounts, MAX_RESPONSE_FILE_DEPTH, &mut bytes_left, &mut words);
    let mut inputs = LinkInputs::default();
    let (mut named, mut is_static) = (Vec::new(), words.iter().any(|word| word == "-static"));
    let mut words = words.iter().map(String::as_str);
    while let Some(word) = words.next() {
        let mut value = |option: &str| match word.strip_prefix(option)? {
            "" => words.next(),
            joined => Some(joined),
        };
        let microsoft_folder = word.get(1..9).filter(|name| name.eq_ignore_ascii_case("libpath:")).map(|_| &word[9..]);
        if let Some(folder) = microsoft_folder.or_else(|| value("-L")) {
            inputs.folders.push(mounts.normalize(folder));
        } else if let Some(library) = value("-l") {
            named.push((library, Some(is_static)));
        } else if TAKES_A_VALUE.contains(&word) {
            words.next();
        } else if let "-Bstatic" | "-Bdynamic" = word {
            is_static = word == "-Bstatic";
        } else if !word.starts_with('-') {
            named.push((word, None));
        }
    }
    // A `-L` folder also applies to the libraries that come before it.
    for (name, searched) in named {
        let mut candidates = match searched {
            Some(_) => library_files(&inputs.folders, name),
            // Microsoft's linker searches for a library that is named as a file.
            None if name.ends_with(".lib") => {
                [name.into()].into_iter().chain(library_files(&inputs.folders, &name[..name.len() - 4])).collect()
            }
            None => vec![name.into()],
        };
        candidates.retain(|path| searched != Some(true) || path.extension().is_some_and(|it| it == "a" || it == "lib"));
        inputs.files.extend(candidates.iter().find(|path| mounts.is_file(path)).map(|path| mounts.normalize(path)));
    }
    inputs
}

/// Expands `-Wl,` lists and response files.
fn expand(arguments: &[String], mounts: &Mounts, depth: usize, bytes_left: &mut u64, words: &mut Vec<String>) {
    for argument in arguments.iter().filter(|argument| *argument != "-Xlinker") {
        for word in argument.strip_prefix("-Wl,").map_or_else(|| vec![&**argument], |list| list.split(',').collect()) {
            let file = word.strip_prefix('@').filter(|_| depth > 0 && *bytes_left > 0);
            match file.and_then(|file| response_file(mounts, file.as_ref(), bytes_left)) {
                Some(inner) => expand(&inner, mounts, depth - 1, bytes_left, words),
                None => words.push(word.to_owned()),
            }
        }
    }
}

fn response_file(mounts: &Mounts, path: &Path, bytes_left: &mut u64) -> Option<Vec<String>> {
    let text = mounts.text(path, *bytes_left)?;
    *bytes_left = bytes_left.saturating_sub(MIN_BYTES_COUNTED_PER_FILE.max(text.len() as u64));
    shlex::split(&text)
}
