//! The script that a build runs, and the variables that it gets.

use std::collections::BTreeMap;

use super::Plan;
use super::systems::Setup;
use crate::recipe::ResolvedRecipe;
use crate::toolchain::Host;
use crate::toolchain::sandbox::layout::{CMAKE_TOOLCHAIN, PREFIX, SOURCE_TREE, WORKSPACE};
use crate::toolchain::{Toolchain, quoted};
use crate::util::files::Tree;

/// Every build has these, as an interpreter may come with its build system, its tools or a dependency.
const REPRODUCIBLE: [(&str, &str); 3] = [
    // Python orders sets, and Perl hashes, by a seed that is otherwise random.
    ("PYTHONHASHSEED", "0"),
    ("PERL_HASH_SEED", "0"),
    // An import would leave a .pyc file that holds its source's time. `compileall` still writes them, with a hash instead.
    ("PYTHONDONTWRITEBYTECODE", "1"),
];

/// The parts share one shell, so that `before` can export variables, but each starts in the build's folder.
pub(super) fn text(recipe: &ResolvedRecipe, setup: &Setup) -> String {
    if recipe.before.is_none() && recipe.after.is_none() {
        return setup.commands.clone();
    }
    let folder = quoted([format!("{SOURCE_TREE}/{}", recipe.folder)]);
    // `eval` keeps an unclosed quote or a last backslash in one part from reaching into the next.
    let parts = recipe.before.iter().chain([&setup.commands]).chain(&recipe.after);
    parts.map(|part| format!("cd {folder}\neval {}\n", quoted([part]))).collect()
}

/// The names in lower case are BinaryBuilder's. The number of cores is set elsewhere, as it must not be in a cache key.
pub(super) fn variables(recipe: &ResolvedRecipe, toolchain: &Toolchain, setup: &Setup) -> BTreeMap<String, String> {
    let (platform, system) = (&recipe.platform, recipe.platform.system());
    let mut variables: BTreeMap<String, String> = [
        ("PREFIX", PREFIX.to_owned()),
        ("PATH", setup.search_path()),
        ("TARGET", platform.untagged().to_string()),
        ("FULL_TARGET", platform.to_string()),
        ("WORKSPACE", WORKSPACE.to_owned()),
        ("CMAKE_TARGET_TOOLCHAIN", CMAKE_TOOLCHAIN.to_owned()),
        // CMake 4 refuses projects that ask for anything older. As a variable, this reaches those that a project starts.
        ("CMAKE_POLICY_VERSION_MINIMUM", "3.5".to_owned()),
        ("PKG_CONFIG_LIBDIR", format!("{PREFIX}/lib/pkgconfig:{PREFIX}/share/pkgconfig")),
        ("prefix", PREFIX.to_owned()),
        ("bindir", format!("{PREFIX}/bin")),
        ("libdir", format!("{PREFIX}/{}", system.library_folder())),
        ("includedir", format!("{PREFIX}/include")),
        ("target", platform.untagged().to_string()),
        ("bb_full_target", platform.to_string()),
        ("nbits", platform.arch().bits().to_string()),
        ("dlext", system.library_extension().to_owned()),
        ("exeext", system.executable_suffix().to_owned()),
    ]
    .into_iter()
    .chain(Host::runs_natively(platform).then(|| ("LD_LIBRARY_PATH", library_path(&toolchain.runtime_path))))
    .chain(REPRODUCIBLE.map(|(name, value)| (name, value.to_owned())))
    .map(|(name, value)| (name.to_owned(), value))
    .collect();
    let tag_variable = |key: &str| format!("TAG_{}", key.to_uppercase().replace('.', "_"));
    variables.extend(platform.tags().iter().map(|(key, value)| (tag_variable(key), value.clone())));
    variables.extend(setup.variables.clone());
    variables.extend(recipe.env.iter().map(|(name, value)| (name.to_string(), value.clone())));
    variables
}

pub(super) fn library_path<'a>(compiler_folders: impl IntoIterator<Item = &'a String>) -> String {
    compiler_folders.into_iter().fold(format!("{PREFIX}/lib"), |path, folder| format!("{path}:{folder}"))
}

/// What a build gets on top of its toolchain. Making it needs no download and no sandbox.
pub struct BuildScript<'a> {
    pub text: String,
    pub variables: BTreeMap<String, String>,
    /// What the build system generates, such as a cross file.
    pub files: &'a Tree,
}

impl Plan {
    pub fn script(&self) -> BuildScript<'_> {
        BuildScript {
            text: text(&self.recipe, &self.setup),
            variables: variables(&self.recipe, &self.toolchain, &self.setup),
            files: &self.setup.files,
        }
    }
}
