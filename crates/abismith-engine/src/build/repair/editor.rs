//! Edits binaries in the sandbox: ELF with patchelf, and Mach-O with LLVM's install-name-tool, which signs them again.

use std::path::{Path, PathBuf};

use abismith_abi::binary::{BinaryFormat, FileStore};
use abismith_abi::file_names::file_name;
use abismith_common::{Error, Result};
use abismith_platform::{Platform, System};

use super::{Changes, RepairContext};
use crate::fetch::artifact::{self, Artifact};
use crate::toolchain::sandbox::layout::{self, SYSROOT, TOOLS_BIN, WORKSPACE};
use crate::toolchain::sandbox::{SandboxJob, SandboxView};
use crate::toolchain::{Host, built_in_package, quoted};
use crate::util::files::{self, FileContent, FileMode, Node, Tree};

pub(super) struct Edit {
    pub(super) path: String,
    pub(super) file: PathBuf,
    /// A new SONAME or install name.
    pub(super) name: Option<String>,
    pub(super) old_name: Option<String>,
    /// Needed libraries, each with its new name.
    pub(super) renamed: Vec<(String, String)>,
    pub(super) old_folders: Vec<String>,
    pub(super) folders: Vec<String>,
    /// Whether to use `DT_RPATH`. A new `DT_RUNPATH` would turn off the search path that the file inherits from its
    /// program.
    pub(super) is_inherited: bool,
}

/// The format whose files are edited for a platform. Windows binaries need no edits.
pub(super) fn edited_format(platform: &Platform) -> Option<BinaryFormat> {
    match platform.system() {
        System::WindowsMingw | System::WindowsMsvc => None,
        System::MacOs => Some(BinaryFormat::MachO),
        _ => Some(BinaryFormat::Elf),
    }
}

/// The editor for a platform's binaries, a shell, and the C library that they run on.
pub(crate) fn tools(platform: &Platform) -> Result<Vec<Artifact>> {
    let Some(format) = edited_format(platform) else { return Ok(Vec::new()) };
    let editor = if format == BinaryFormat::Elf { "patchelf" } else { "clang" };
    let at_usual_place = |name| built_in_package(name, &layout::package(name));
    Ok(vec![at_usual_place(editor)?, at_usual_place("tools")?, built_in_package(Host::SYSROOT_PACKAGE, SYSROOT)?])
}

impl Edit {
    /// Records this edit's changes, and returns whether there are any.
    pub(super) fn describe(&self, changes: &mut Changes) -> bool {
        let before = changes.0.len();
        let mut record = |change: String| changes.record(&self.path, change);
        self.name.iter().for_each(|name| record(format!("set its name to {name}")));
        self.renamed.iter().for_each(|(_, name)| record(format!("made it need {name} by name, not by path")));
        match &self.folders[..] {
            folders if folders == self.old_folders => {}
            [] => record("removed its search path".to_owned()),
            folders => record(format!("set its search path to {}", folders.join(":"))),
        }
        changes.0.len() > before
    }

    /// Each change is a run of its own, as patchelf mixes up some that come together.
    fn patchelf(&self) -> Vec<Vec<String>> {
        let words = |words: &[&str]| words.iter().map(|word| (*word).to_owned()).collect::<Vec<_>>();
        let mut runs: Vec<_> = self.name.iter().map(|name| words(&["--set-soname", name])).collect();
        runs.extend(self.renamed.iter().map(|(old, new)| words(&["--replace-needed", old, new])));
        match self.folders.join(":") {
            _ if self.folders == self.old_folders => {}
            path if path.is_empty() => runs.push(words(&["--remove-rpath"])),
            path if self.is_inherited => runs.push(words(&["--force-rpath", "--set-rpath", &path])),
            path => runs.push(words(&["--set-rpath", &path])),
        }
        runs
    }

    /// Keeping the folders in order means deleting and re-adding them, and one run cannot do both to a folder.
    fn install_name_tool(&self) -> Vec<Vec<String>> {
        let option = |option: &str, value: &String| [option.to_owned(), value.clone()];
        let mut first: Vec<String> = self.name.iter().flat_map(|name| option("-id", name)).collect();
        first.extend(self.renamed.iter().flat_map(|(old, new)| ["-change".to_owned(), old.clone(), new.clone()]));
        let mut second = Vec::new();
        if self.folders != self.old_folders {
            let old: std::collections::BTreeSet<_> = self.old_folders.iter().collect();
            first.extend(old.into_iter().flat_map(|folder| option("-delete_rpath", folder)));
            second.extend(self.folders.iter().flat_map(|folder| option("-add_rpath", folder)));
        }
        [first, second].into_iter().filter(|run| !run.is_empty()).collect()
    }

    /// The paths that the edit replaces.
    fn obsolete(&self) -> Vec<String> {
        let names = self.old_name.iter().filter(|_| self.name.is_some()).chain(self.renamed.iter().map(|(old, _)| old));
        let folders = Some(self.old_folders.join(":")).filter(|_| self.folders != self.old_folders);
        names.cloned().chain(folders).filter(|text| text.contains('/')).collect()
    }
}

pub(super) fn apply(
    edits: &[Edit],
    tree: &mut Tree,
    platform: &Platform,
    context: &mut RepairContext<'_>,
) -> Result<()> {
    if edits.is_empty() {
        return Ok(());
    }
    let (tools, is_elf) = (tools(platform)?, edited_format(platform) == Some(BinaryFormat::Elf));
    artifact::install(context.fetcher, &tools.iter().collect::<Vec<_>>(), &[])?;
    let mut view = SandboxView::default();
    for tool in &tools {
        view.mount(&tool.unpacked(context.fetcher)?, &tool.mount_point);
    }
    view.link(&format!("{SYSROOT}/lib64"), "/lib64");
    view.link(TOOLS_BIN, "/bin");
    view.mount_writable(context.folder, WORKSPACE)?;

    // A Mach-O signature holds the file's name, so each copy keeps its own.
    let copy_name = |index: usize, edit: &Edit| format!("{index}/{}", file_name(&edit.path));
    let mut script = String::new();
    for (index, edit) in edits.iter().enumerate() {
        let copy = files::prepare_path(context.folder, &copy_name(index, edit))?;
        files::create_file(&copy, FileMode::Executable, |to| std::io::copy(&mut fs_err::File::open(&edit.file)?, to))?;
        let (program, runs) = if is_elf {
            (layout::package("patchelf") + "/bin/patchelf", edit.patchelf())
        } else {
            (layout::package("clang") + "/bin/llvm-install-name-tool", edit.install_name_tool())
        };
        for run in runs {
            script += &format!("{program} {} {}\n", quoted(run), quoted([copy_name(index, edit)]));
        }
    }
    fs_err::write(context.folder.join("edit.sh"), script)?;
    context.sandbox.run(
        "repairing its binaries",
        &SandboxJob::shell(&view, WORKSPACE, "source edit.sh"),
        context.log,
    )?;

    for (index, edit) in edits.iter().enumerate() {
        let copy = context.folder.join(copy_name(index, edit));
        if is_elf {
            blank_out(&copy, &edit.obsolete())?;
        }
        check_code(edit, &copy)?;
        tree.0.insert(edit.path.clone(), Node::File { content: FileContent::Disk(copy), executable: true });
    }
    Ok(())
}

/// Overwrites the paths that patchelf leaves unused in the string table. A path's file name is kept, as other strings
/// may share it.
fn blank_out(file: &Path, obsolete: &[String]) -> Result<()> {
    if obsolete.is_empty() {
        return Ok(());
    }
    let mut bytes = fs_err::read(file)?;
    let table = abismith_abi::binary::dynamic_strings(&bytes).unwrap_or_default();
    for text in obsolete {
        let whole = format!("\0{text}\0");
        if let Some(at) = memchr::memmem::find(&bytes[table.clone()], whole.as_bytes()) {
            bytes[table.start + at + 1..][..text.len() - file_name(text).len()].fill(b'X');
        }
    }
    Ok(fs_err::write(file, bytes)?)
}

/// Longer Mach-O names can outgrow the space before the code, and the editor then overwrites the code.
fn check_code(edit: &Edit, copy: &Path) -> Result<()> {
    let store = FileStore::default();
    let code = |file| {
        let contents = store.read(file).ok()?;
        let mut code: Vec<_> = contents.binaries().iter().flat_map(|(_, binary)| binary.code.clone()).collect();
        code.sort_unstable();
        Some(code)
    };
    if code(&edit.file) == code(copy) {
        return Ok(());
    }
    Err(Error::failed(format!("{} has no room for its repaired names", edit.path))
        .help("on macOS, link it with -Wl,-headerpad_max_install_names"))
}
