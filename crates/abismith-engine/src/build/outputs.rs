//! Splits what a build installed into several tarballs, with debug information in files of its own if asked.

use std::path::{Path, PathBuf};

use abismith_abi::binary::{self, BinaryFormat, Contents, FileStore};
use abismith_abi::file_names::{file_name, is_debug_file};
use abismith_common::Result;
use abismith_platform::System;
use serde::{Deserialize, Serialize};

use crate::build::package::{self, Packed};
use crate::recipe::ResolvedRecipe;
use crate::toolchain::quoted;
use crate::toolchain::sandbox::layout::DEBUG_COPIES;
use crate::toolchain::sandbox::{BuildLog, Sandbox, SandboxJob, SandboxView};
use crate::util::files::{self, FileContent, FileMode, HardLinks, Node, Tree};

/// One tarball of a build that is split.
#[derive(Serialize, Deserialize)]
pub(super) struct SplitOutput {
    /// `None` for the main tarball, which has the files that no output takes.
    pub(super) output: Option<String>,
    pub(super) packed: Packed,
}

impl SplitOutput {
    /// This output's path in the cache, given the path of the whole build's tarball.
    pub(super) fn cached_path(&self, whole: &Path) -> PathBuf {
        output_path(whole, self.output.as_deref())
    }
}

fn output_path(whole: &Path, output: Option<&str>) -> PathBuf {
    whole.with_extension("").with_extension(format!("part-{}.tar.zst", output.unwrap_or_default()))
}

/// Apple's and Microsoft's linkers keep debug information out of a binary, in files that a build must ask for.
pub(super) fn splits_debug_symbols(recipe: &ResolvedRecipe) -> bool {
    let is_inside = !matches!(recipe.platform.system(), System::MacOs | System::WindowsMsvc);
    is_inside && recipe.outputs.values().any(|output| output.debug_symbols)
}

/// Moves each program's and shared library's debug information to `.debug/NAME.debug` beside it, where gdb looks.
pub(super) fn split_debug_symbols(
    tree: &mut Tree,
    mut view: SandboxView,
    sandbox: &Sandbox,
    folder: &Path,
    log: &mut BuildLog,
) -> Result<()> {
    let (mut script, mut split) = (String::new(), Vec::new());
    for (path, node) in tree.0.iter().filter(|(path, _)| !is_debug_file(path)) {
        let Node::File { content: FileContent::Disk(file), .. } = node else { continue };
        let store = FileStore::default();
        let data = store.map(file)?;
        let contents = binary::is_binary(data).then(|| store.parse(file, data).ok()).flatten().flatten();
        if matches!(contents, Some(Contents::Binary(binary)) if binary.is_linked() && binary.format != BinaryFormat::MachO)
        {
            let copy = format!("{}/{}", split.len(), file_name(path));
            fs_err::create_dir_all(folder)?;
            files::create_file(&files::prepare_path(folder, &copy)?, FileMode::Executable, |to| {
                std::io::Write::write_all(to, data)
            })?;
            let (binary, debug) = (quoted([&copy]), quoted([format!("{copy}.debug")]));
            script += &format!("$OBJCOPY --only-keep-debug {binary} {debug}\n");
            script += &format!("$OBJCOPY --strip-debug --add-gnu-debuglink={debug} {binary}\n");
            split.push((path.clone(), copy));
        }
    }
    if split.is_empty() {
        return Ok(());
    }
    fs_err::write(folder.join("split.sh"), script)?;
    view.mount_writable(folder, DEBUG_COPIES)?;
    sandbox.run("splitting off debug symbols", &SandboxJob::shell(&view, DEBUG_COPIES, "source split.sh"), log)?;
    for (path, copy) in split {
        let file = |name: &str, mode: FileMode| -> Result<Node> {
            Ok(Node::File {
                content: FileContent::Disk(files::resolve_inside(folder, &folder.join(name))?),
                executable: matches!(mode, FileMode::Executable),
            })
        };
        let (name, own_folder) = (file_name(&path), &path[..path.len() - file_name(&path).len()]);
        tree.0.insert(format!("{own_folder}.debug/{name}.debug"), file(&format!("{copy}.debug"), FileMode::Plain)?);
        tree.0.insert(path, file(&copy, FileMode::Executable)?);
    }
    Ok(())
}

/// A file goes to the first output that takes it, and the licence to all. An output that takes nothing is left out.
pub(super) fn pack_parts(
    tree: &Tree,
    links: &HardLinks,
    recipe: &ResolvedRecipe,
    whole: &Path,
) -> Result<Vec<SplitOutput>> {
    if recipe.outputs.is_empty() {
        return Ok(Vec::new());
    }
    let (mut rest, mut licenses) = (tree.clone(), Tree::default());
    licenses.0.extend(rest.0.extract_if(.., |path, _| path.starts_with("share/licenses/")));
    let pack = |output: Option<&str>, mut tree: Tree| {
        tree.0.extend(licenses.0.clone());
        Ok(SplitOutput {
            output: output.map(str::to_owned),
            packed: package::pack(&tree, links, &output_path(whole, output))?,
        })
    };
    // Debug files lie among the libraries, so a pattern for those must not take them.
    let mut outputs: Vec<_> = recipe.outputs.iter().collect();
    outputs.sort_by_key(|(_, output)| !output.debug_symbols);
    let mut parts = Vec::new();
    for (name, output) in outputs {
        let takes = |path: &str| {
            output.files.iter().any(|pattern| pattern.matches(path))
                || output.debug_symbols && (is_debug_file(path) || path.ends_with(".pdb"))
        };
        let taken = Tree(rest.0.extract_if(.., |path, _| takes(path)).collect());
        if !taken.0.is_empty() {
            parts.push(pack(Some(name), taken));
        }
    }
    [pack(None, rest)].into_iter().chain(parts).collect()
}
