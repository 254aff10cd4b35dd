//! The `[[source]]` tables of an imported recipe.

use abismith_abi::file_names::file_name;
use abismith_common::{Error, Result};

use super::declared::{DeclaredBuild, DeclaredSource};
use super::script::PortedScript;
use super::tables::Entries;
use crate::author::toml_string;
use crate::util::names::InnerPath;

pub(super) fn bundled_folder(copy: u32) -> String {
    if copy == 1 { "bundled".to_owned() } else { format!("bundled-{copy}") }
}

pub(super) fn is_macos_sdk(source: &DeclaredSource) -> bool {
    let (DeclaredSource::Archive { url, .. } | DeclaredSource::File { url, .. }) = source else { return false };
    file_name(url).starts_with("MacOSX") && file_name(url).contains(".sdk")
}

pub(super) fn tables(call: &DeclaredBuild, script: &PortedScript) -> Result<Vec<Entries>> {
    let kept = call.sources.iter().filter(|source| !(script.has_dropped_sdk && is_macos_sdk(source)));
    kept.map(|source| table(source, &script.text)).collect()
}

fn table(source: &DeclaredSource, script: &str) -> Result<Entries> {
    let download = |url: &str, hash: &str| match url.starts_with("ftp:") {
        true => Err(Error::input(format!("its source {url} is on an FTP server, and abismith fetches over HTTP only"))),
        false => Ok(vec![("url", url.to_owned()), ("sha256", hash.to_lowercase())]),
    };
    let (mut texts, into) = match source {
        DeclaredSource::Archive { url, hash, into } => (download(url, hash)?, into.clone()),
        DeclaredSource::File { url, hash, name } => {
            ([download(url, hash)?, vec![("file", name.clone())]].concat(), String::new())
        }
        DeclaredSource::Git { url, hash, into } => {
            let name = file_name(url.trim_end_matches('/')).trim_end_matches(".git");
            // The commit's hash vouches for the files, whatever the protocol.
            let url = url.strip_prefix("git://").map_or_else(|| url.clone(), |rest| format!("https://{rest}"));
            (vec![("git", url), ("commit", hash.clone())], format!("./{into}/{name}"))
        }
        DeclaredSource::Folder { copy, into } => (vec![("path", bundled_folder(*copy))], into.clone()),
    };
    let into: InnerPath = into.parse()?;
    texts.extend((into != InnerPath::here()).then(|| ("into", into.to_string())));
    let mut entries: Entries = texts.into_iter().map(|(key, text)| (key.to_owned(), toml_string(&text))).collect();
    // BinaryBuilder leaves it to the script to fetch them.
    if matches!(source, DeclaredSource::Git { .. }) && !script.contains("submodule") {
        entries.push(("submodules".to_owned(), "false".to_owned()));
    }
    Ok(entries)
}
