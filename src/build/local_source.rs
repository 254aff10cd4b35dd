//! Lists a source folder, less what is no part of it: Git's and macOS's files, and what abismith itself writes.
//!
//! Output is known by what it looks like, so that every command leaves out the same files, whatever its flags.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use crate::catalog::Location;
use crate::error::Result;
use crate::files::{Tree, apple};
use crate::names::Name;
use crate::recipe::Resolved;

/// Entries that mark a folder as a cache, a shared cache, a place that was published to, or an installed prefix.
const MARKERS: [&[&str]; 4] =
    [&["in-use", "locks-v1"], &["cache-v1/jobs"], &[".abismith-lock"], &[".abismith/installed.json"]];

/// A folder, and all that decides which of its files are sources.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct LocalSource {
    folder: Location,
    excluded: Vec<PathBuf>,
    /// The package's name, if its recipe is in the folder. Then that is where abismith is run, too.
    home_of: Option<Name>,
}

impl LocalSource {
    /// `written` are the paths that this command writes to.
    pub(super) fn new(folder: &Location, recipe: &Resolved, location: &Location, written: &[PathBuf]) -> Self {
        let mut source = Self { folder: folder.clone(), excluded: written.to_vec(), home_of: None };
        if let (Location::Disk(root), Location::Disk(file)) = (folder, location)
            && file.starts_with(root)
        {
            source.home_of = Some(recipe.package.name.clone());
            // All that these two say is in the key already, but a build that names one reads its text.
            let settings = (&recipe.method, &recipe.before, &recipe.after, &recipe.env, &recipe.package.license_files);
            let settings = serde_json::json!(settings).to_string();
            let is_read = |file: &PathBuf| settings.contains(&*file.file_name().unwrap_or_default().to_string_lossy());
            source.excluded.extend([file.clone(), file.with_extension("lock")].into_iter().filter(|it| !is_read(it)));
        }
        source
    }

    pub(super) fn tree(&self) -> Result<Tree> {
        let mut tree = self.folder.tree(&|path| {
            path.ends_with(".git")
                || self.excluded.iter().any(|other| other == path)
                || is_apples(path)
                || self.home_of.is_some() && is_own_output(path)
        })?;
        if let Some(name) = &self.home_of {
            remove_packages(&mut tree, name);
        }
        Ok(tree)
    }
}

fn name_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

fn is_apples(path: &Path) -> bool {
    let name = name_of(path);
    let holds_attributes = || apple::is_metadata(name, fs_err::File::open(path)?, &mut Vec::new());
    apple::is_finders(name) || name.starts_with("._") && path.is_file() && holds_attributes().unwrap_or(false)
}

fn is_own_output(path: &Path) -> bool {
    static RESULT_OR_LOG: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)^\d+-[0-9a-f]{32}\.json$|\.[0-9a-f]{32}(?:\.test)?\.log$|^\.abismith-\w{6}$")
            .expect("it is well formed")
    });
    if path.is_dir() {
        return MARKERS.iter().any(|entries| entries.iter().all(|entry| path.join(entry).exists()));
    }
    let signature = match path.extension().and_then(|extension| extension.to_str()) {
        Some("xml") => r#"<testsuite name="abismith""#,
        Some("html") => r#"<meta name="generator" content="abismith">"#,
        _ => return RESULT_OR_LOG.is_match(name_of(path)),
    };
    let mut start = Vec::new();
    path.is_file()
        && fs_err::File::open(path).and_then(|file| file.take(256).read_to_end(&mut start)).is_ok()
        && String::from_utf8_lossy(&start).contains(signature)
}

/// Removes the packages in `dist/`, and in any folder that has a build of `name`. Those elsewhere may be inputs.
fn remove_packages(tree: &mut Tree, name: &Name) {
    static PACKAGE: LazyLock<Regex> = LazyLock::new(|| {
        let pattern =
            r"(?-u)^([\w.+-]+?)\.v\w[\w.+-]*\.\w+-(?:linux|w64|pc|apple|unknown)-[\w.+-]+\.(?:tar\.zst|json)$";
        Regex::new(pattern).expect("it is well formed")
    });
    let package_of = |path: &str| {
        let (folder, file) = path.rsplit_once('/').unwrap_or(("", path));
        PACKAGE.captures(file).map(|found| (folder.to_owned(), found[1] == **name))
    };
    let packages = tree.0.keys().filter_map(|path| package_of(path));
    let outputs: Vec<String> = packages.filter(|(folder, is_own)| *is_own || folder == "dist").map(|it| it.0).collect();
    tree.0.retain(|path, _| package_of(path).is_none_or(|(folder, _)| !outputs.contains(&folder)));
}
