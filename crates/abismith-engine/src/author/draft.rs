//! Drafts a recipe for a download or a folder.

use std::path::Path;

use abismith_common::{Error, Mounts, Result};

use super::{UNKNOWN_LICENSE, license, project, toml_list, toml_string};
use crate::fetch::unpack::unpack_upstream;
use crate::fetch::{Address, Addresses, Fetcher, Origin, Pin};
use crate::recipe::ReleaseName;
use crate::util::files::Tree;
use crate::util::names::{InnerPath, Name, Version};

pub enum DraftSource<'a> {
    /// A source folder. The recipe is written into it.
    Folder(&'a Path),
    /// The parsed address, and the text that the user typed.
    Url(Address, &'a str),
    Debian(InnerPath),
}

pub struct Draft {
    pub name: Name,
    pub text: String,
    /// What could not be detected, and must be written by hand.
    pub gaps: Vec<String>,
}

impl Draft {
    /// An explicit `name` or `version` overrides the detected one.
    pub fn new(
        start: &DraftSource<'_>,
        name: Option<Name>,
        version: Option<Version>,
        fetcher: &Fetcher,
    ) -> Result<Self> {
        let unpacked = tempfile::tempdir()?;
        let download = |origin: Origin, line: String| -> Result<_> {
            let file_name = origin.file_name();
            let sha256 = fetcher.fetch_unpinned(&origin)?;
            let file = fetcher.fetch(&Pin::upstream(origin, sha256))?;
            unpack_upstream(&file, &file_name, unpacked.path(), |path| Some(path.to_owned()))
                .map_err(|error| error.context(format!("cannot unpack {file_name}")))?;
            Ok((unpacked.path().to_owned(), file_name, format!("{line}\nsha256 = \"{sha256}\"")))
        };
        let (root, file_name, source) = match start {
            DraftSource::Folder(folder) => {
                let root = fs_err::canonicalize(folder)?;
                let name = root.file_name().unwrap_or_default().to_string_lossy().into_owned();
                (root, name, "path = \".\"".to_owned())
            }
            DraftSource::Url(address, typed) => {
                let origin = Origin::Upstream { url: Addresses(vec![address.clone()]), debian: None };
                download(origin, format!("url = {}", toml_string(&without_password(typed))))?
            }
            DraftSource::Debian(path) => {
                let origin = Origin::Upstream { url: Addresses::default(), debian: Some(path.clone()) };
                download(origin, format!("debian = {}", toml_string(path)))?
            }
        };

        let label = if let DraftSource::Url(address, _) = start { address.to_string() } else { file_name.clone() };
        let tree = Tree::scan(&root, &|path| path.ends_with(".git"))?;
        let mut files = Mounts::starting_in("/source");
        files.add(&root, "/source");
        let (project, release) = (project::detect(&tree, &files), ReleaseName::named_by(&label));
        let (own_name, own_version) = project.as_ref().map_or((None, None), |it| (it.name.clone(), it.version.clone()));
        // An archive is named for its release, but a folder may be called anything.
        let mut names = [release.name, own_name];
        if matches!(start, DraftSource::Folder(_)) {
            names.reverse();
        }
        let names = names.into_iter().chain([repository_name(&label)]);
        let name = name.or_else(|| names.flatten().find_map(|name| name.to_lowercase().parse().ok()));
        let name: Name = name.ok_or_else(|| {
            Error::input(format!("{file_name} does not show the package's name")).help("give it with --name")
        })?;

        let mut gaps = Vec::new();
        let version = version.or(release.version).or_else(|| own_version?.parse().ok());
        let version =
            version.map_or_else(|| record_gap(&mut gaps, "its version", "0.0.0"), |version| version.to_string());
        let license_files = license::files(&tree, &files, project.as_ref().map_or("", |it| &it.folder));
        let license = license::identify(&license_files, &files)
            .unwrap_or_else(|| record_gap(&mut gaps, "its licence", UNKNOWN_LICENSE));
        if license_files.is_empty() {
            gaps.push("its licence files".to_owned());
        }
        let build = match &project {
            Some(project) if project.folder.is_empty() => format!("system = \"{}\"", project.system),
            Some(project) => format!("system = \"{}\"\nfolder = {}", project.system, toml_string(&project.folder)),
            None => record_gap(
                &mut gaps,
                "its build system",
                "script = '''\necho \"Compile with $CC, and install under $prefix.\"; exit 1\n'''",
            ),
        };
        let text = format!(
            "[package]\nname = \"{name}\"\nversion = \"{version}\"\nlicense = {}\nlicense-files = {}\n\n[[source]]\n{source}\n\n[build]\n{build}\n",
            toml_string(&license),
            toml_list(&license_files),
        );
        Ok(Self { name, text, gaps })
    }
}

/// A forge names a tag's archive for the tag alone, as in `OWNER/NAME/archive/v1.0.zip`.
fn repository_name(address: &str) -> Option<String> {
    let (repository, _) = ["/-/archive/", "/archive/", "/releases/"].iter().find_map(|it| address.split_once(it))?;
    repository.rsplit('/').next().map(str::to_owned)
}

fn record_gap(gaps: &mut Vec<String>, what: &str, placeholder: &str) -> String {
    gaps.push(what.to_owned());
    placeholder.to_owned()
}

/// A recipe gets committed. Credentials belong in the configuration's `[mirrors.urls]`.
fn without_password(address: &str) -> String {
    let Ok(mut url) = url::Url::parse(address) else { return address.to_owned() };
    let _ = (url.set_username(""), url.set_password(None));
    url.into()
}
