//! The folders that an ELF system searches last: those it is configured with, then the built-in ones.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::diagnose::inputs::InputFiles;

const BUILT_IN: [&str; 4] = ["/lib64", "/usr/lib64", "/lib", "/usr/lib"];

pub(super) fn system_folders(inputs: &InputFiles<'_>) -> Vec<PathBuf> {
    let (mut folders, mut seen) = (Vec::new(), HashSet::new());
    for file in [inputs.in_sysroot("/etc/ld.so.conf")].into_iter().chain(matching(inputs, "/etc/ld-musl-*.path")) {
        read(inputs, &file, &mut seen, &mut folders);
    }
    // Debian builds its multiarch folders into the loader.
    folders.extend(["/lib/*-linux-*", "/usr/lib/*-linux-*"].iter().flat_map(|pattern| matching(inputs, pattern)));
    folders.extend(BUILT_IN.map(|folder| inputs.in_sysroot(folder)));
    folders
}

fn read(inputs: &InputFiles<'_>, file: &Path, seen: &mut HashSet<PathBuf>, folders: &mut Vec<PathBuf>) {
    let Some(file) = inputs.follow_links(file) else { return };
    if !file.is_file() || !fs_err::canonicalize(&file).is_ok_and(|identity| seen.insert(identity)) {
        return;
    }
    for line in fs_err::read_to_string(&file).unwrap_or_default().lines() {
        let line = line.split('#').next().unwrap_or_default();
        let mut words = line.split([' ', '\t', ':', ',']).filter(|word| !word.is_empty()).peekable();
        if words.next_if_eq(&"include").is_none() {
            folders.extend(words.filter(|word| word.starts_with('/')).map(|folder| inputs.in_sysroot(folder)));
            continue;
        }
        for pattern in words {
            let included = if pattern.starts_with('/') {
                matching(inputs, pattern)
            } else {
                matching_under(file.parent().unwrap_or(&file), pattern)
            };
            included.iter().for_each(|file| read(inputs, file, seen, folders));
        }
    }
}

fn matching(inputs: &InputFiles<'_>, pattern: &str) -> Vec<PathBuf> {
    matching_under(&inputs.in_sysroot("/"), pattern.trim_start_matches('/'))
}

fn matching_under(folder: &Path, pattern: &str) -> Vec<PathBuf> {
    let pattern = Path::new(&glob::Pattern::escape(&folder.to_string_lossy())).join(pattern);
    glob::glob(&pattern.to_string_lossy()).into_iter().flatten().flatten().collect()
}
