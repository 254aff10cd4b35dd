//! Lists a source folder, leaving out Git's and macOS's metadata and the files that abismith itself writes.
//!
//! abismith's output is recognised by its names and contents, so that every command leaves out the same files, whatever
//! its flags.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use abismith_common::Result;
use regex::Regex;

use crate::recipe::ResolvedRecipe;
use crate::util::catalog::Location;
use crate::util::files::{FileMode, Tree, apple};
use crate::util::names::Name;

/// Entries that mark a folder as a cache, a shared cache, a publishing destination, or an installed prefix.
const MARKERS: [&[&str]; 4] =
    [&["in-use", "locks-v1"], &["cache-v1/jobs"], &[".abismith-lock"], &[".abismith/installed.json"]];

/// A folder, and everything that decides which of its files are sources.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct LocalSource {
    folder: Location,
    excluded: Vec<PathBuf>,
    /// The package's name, if its recipe is in the folder. In that case abismith is run there too, and leaves output
    /// there.
    recipe_package: Option<Name>,
    /// The recipe's path in the folder, and the text to give the build in its place.
    plain_recipe: Option<(String, String)>,
}

impl LocalSource {
    /// `written` are the paths that this command writes to.
    pub(super) fn new(folder: &Location, recipe: &ResolvedRecipe, location: &Location, written: &[PathBuf]) -> Self {
        let mut source =
            Self { folder: folder.clone(), excluded: written.to_vec(), recipe_package: None, plain_recipe: None };
        if let (Location::Disk(root), Location::Disk(file)) = (folder, location)
            && let Ok(inner) = file.strip_prefix(root)
        {
            source.recipe_package = Some(recipe.package.name.clone());
            // Editing a comment must not cause a rebuild, so the build gets the recipe without comments, unless it
            // refers to the file by name.
            let settings = (&recipe.method, &recipe.before, &recipe.after, &recipe.env, &recipe.package.license_files);
            if !serde_json::json!(settings).to_string().contains(name_of(file)) {
                let values = recipe.document.parse::<toml::Table>().ok();
                source.plain_recipe = inner.to_str().map(str::to_owned).zip(values.map(|values| values.to_string()));
            }
        }
        source
    }

    pub(super) fn tree(&self) -> Result<Tree> {
        let mut tree = self.folder.tree(&|path| {
            path.ends_with(".git")
                || self.excluded.iter().any(|other| other == path)
                || is_apple_metadata(path)
                || self.recipe_package.is_some() && is_own_output(path)
        })?;
        if let Some(name) = &self.recipe_package {
            remove_packages(&mut tree, name);
        }
        if let Some((path, text)) = self.plain_recipe.as_ref().filter(|(path, _)| tree.0.contains_key(path)) {
            tree.add_file(path, text.clone().into_bytes(), FileMode::Plain);
        }
        Ok(tree)
    }
}

fn name_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

fn is_apple_metadata(path: &Path) -> bool {
    let name = name_of(path);
    let holds_attributes = || apple::is_metadata(name, fs_err::File::open(path)?, &mut Vec::new());
    apple::is_finder_metadata(name) || name.starts_with("._") && path.is_file() && holds_attributes().unwrap_or(false)
}

fn is_own_output(path: &Path) -> bool {
    static RESULT_OR_LOG: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r"(?-u)^\d{13}-[0-9a-f]{32}\.json$|-(?:linux|w64|pc|apple|unknown)-[\w.+-]+\.[0-9a-f]{32}(?:\.test)?\.log$",
        )
        .expect("it is well formed")
    });
    if path.is_dir() {
        return MARKERS.iter().any(|entries| entries.iter().all(|entry| path.join(entry).exists()));
    }
    let signature = match path.extension().and_then(|extension| extension.to_str()) {
        Some("xml") => r#"<testsuite name="abismith""#,
        Some("html") => r#"<meta name="generator" content="abismith">"#,
        Some("toml" | "jl" | "md") => "# Written by `abismith export julia`.",
        // The key that `publish` signs with must not reach a build.
        Some("key" | "sec") => "untrusted comment: minisign encrypted secret key",
        // A licence's text has no room for a signature.
        None if name_of(path) == "LICENSE" => return is_own_output(&path.with_file_name("Project.toml")),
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
            r"(?-u)^([\w.+-]+?)\.v\w[\w.+-]*\.\w+-(?:linux|w64|pc|apple|unknown)-[\w.+-]+\.(?:tar\.zst|tar\.gz|json)$";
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
