//! Resolves a `[[source]]` table and reads its patches.

use abismith_common::{Result, suggest};
use toml::Spanned;

use super::{BuildMode, Patch, Recipe, Source, Unpacking, parsed};
use crate::util::catalog::{Catalog, Location};
use crate::util::names::InnerPath;

const LARGEST_PATCH: u64 = 64 << 20;

impl Recipe {
    /// Whether a source of any platform is a folder of another recipe.
    pub fn borrows_sources(&self) -> bool {
        let layers = [&self.base].into_iter().chain(self.overrides.values());
        layers.flat_map(|layer| layer.source.iter().flatten()).any(|source| source.get_ref().recipe.is_some())
    }

    /// The folder of the recipe that a source's `path` belongs to. Another recipe is looked for in this one's
    /// repository, and then among the built-in ones.
    fn folder_holding(&self, source: &parsed::SourceTable) -> Result<Location> {
        let Some(name) = &source.recipe else { return Ok(self.location.parent()) };
        let catalog = Catalog::built_in().around(&self.location);
        let found = catalog.find(&super::catalog_path(name.get_ref())).ok_or_else(|| {
            let advice = suggest::advice(name.get_ref(), super::names(&catalog));
            self.refuse(name.span(), format!("there is no recipe named `{}`", name.get_ref()), &advice)
        });
        Ok(found?.parent())
    }

    pub(super) fn source(&self, spanned: &Spanned<parsed::SourceTable>) -> Result<(Source, InnerPath)> {
        let source = spanned.get_ref();
        let refuse = |message: &str, advice: &str| Err(self.refuse(spanned.span(), message, advice));
        let has_git_keys = source.git.is_some() || source.commit.is_some() || source.submodules.is_some();
        if source.recipe.is_some() && source.path.is_none() {
            return refuse(
                "`recipe` needs a `path`",
                "name the folder to take from that recipe, as in `path = \"src\"`",
            );
        }
        let resolved = match (&source.path, source.origin(), self.pin(source)) {
            (Some(path), None, _) if !has_git_keys && source.sha256.is_none() => {
                let folder = self.files.join_inside(&self.folder_holding(source)?, path.get_ref());
                let folder = folder.map_err(|error| self.document.error_at(path.span(), error))?;
                if !folder.is_folder() {
                    return Err(match &source.recipe {
                        Some(_) => self.refuse(
                            path.span(),
                            format!("there is no folder {folder}"),
                            "check that recipe's folders",
                        ),
                        None => self.missing_file(path, "folder"),
                    });
                }
                Source::Folder(folder)
            }
            (None, _, Some(pin)) if !has_git_keys => Source::Download(pin),
            (None, Some(_), None) if !has_git_keys => {
                let advice = format!("add `sha256`, or run `abismith lock {}` to fill it in", self.location);
                return refuse("this download is not pinned", &advice);
            }
            (None, None, _) if source.sha256.is_none() && source.git.as_ref().is_some_and(|url| !url.0.is_empty()) => {
                let Some(checkout) = source.checkout() else {
                    return refuse("this repository is not pinned", "add `commit`, with the whole hash");
                };
                Source::Git(checkout)
            }
            _ => {
                let advice = "give `path` alone, or `url` or `debian` with `sha256`, or `git` with `commit`";
                return refuse("a source is one folder, download or commit", advice);
            }
        };
        Ok((resolved, source.into.clone().unwrap_or_else(InnerPath::here)))
    }

    pub(super) fn unpacking(&self, source: &parsed::SourceTable, mode: Option<BuildMode>) -> Result<Unpacking> {
        match (&source.file, mode) {
            (Some(file), _) if source.origin().is_none() || &**file.get_ref() == "." => Err(self.refuse(
                file.span(),
                "`file` names the file that a download is kept as",
                "give it with `url` or `debian`",
            )),
            (Some(file), _) => Ok(Unpacking::File(file.get_ref().clone())),
            (None, Some(BuildMode::BinaryBuilder)) => Ok(Unpacking::Whole),
            (None, None) => Ok(Unpacking::WithoutTopFolder),
        }
    }

    pub(super) fn patch(&self, path: &Spanned<InnerPath>) -> Result<Patch> {
        let located = |error| self.document.error_at(path.span(), error);
        let file = self.files.join_inside(&self.location.parent(), path.get_ref()).map_err(located)?;
        if !self.files.is_file(&file) {
            return Err(self.missing_file(path, "file"));
        }
        let bytes = self.files.read(&file, LARGEST_PATCH).map_err(located)?;
        if bytes.len() as u64 > LARGEST_PATCH {
            let advice = "add large files as a source of their own";
            return Err(self.refuse(path.span(), format!("{file} is larger than the limit of 64 MiB"), advice));
        }
        Ok(Patch { path: path.get_ref().clone(), content: normalize_patch(bytes), span: path.span() })
    }
}

/// Undoes what an editor or a checkout on Windows does to a patch.
fn normalize_patch(bytes: Vec<u8>) -> Vec<u8> {
    let bytes = match encoding_rs::Encoding::for_bom(&bytes) {
        Some((encoding, mark)) if encoding == encoding_rs::UTF_8 => bytes[mark..].to_vec(),
        Some((encoding, _)) => encoding.decode(&bytes).0.into_owned().into_bytes(),
        None => bytes,
    };
    let lines = || bytes.split_inclusive(|byte| *byte == b'\n');
    // diff ends its own lines with LF alone, even for a file that has CRLF.
    let header = lines().find(|line| line.starts_with(b"+++ ") || line.starts_with(b"*** "));
    if !header.or(lines().next()).is_some_and(|line| line.ends_with(b"\r\n")) {
        return bytes;
    }
    let parts = lines().flat_map(|line| line.strip_suffix(b"\r\n").map_or([line, b""], |text| [text, b"\n"]));
    parts.flatten().copied().collect()
}
