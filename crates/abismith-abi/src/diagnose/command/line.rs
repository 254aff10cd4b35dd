//! A linker's command, whichever linker's options it was written in.

use std::path::PathBuf;

use super::program::Linker;
use crate::binary::Target;

#[derive(Default)]
pub(super) struct LinkLine {
    pub(super) linker: Linker,
    pub(super) output: LinkOutput,
    pub(super) output_name: Option<String>,
    pub(super) items: Vec<LineItem>,
    /// Where `-l` looks.
    pub(super) folders: Vec<PathBuf>,
    /// Where the libraries that a shared library needs are looked for.
    pub(super) dependency_folders: Vec<PathBuf>,
    pub(super) sysroot: Option<PathBuf>,
    /// The CPU that an option names.
    pub(super) target: Option<Target>,
    pub(super) entry: Option<String>,
    /// The names that `/EXPORT` gives, which may lack their decoration.
    pub(super) exports: Vec<String>,
    pub(super) module_definitions: Vec<String>,
    pub(super) version_scripts: Vec<String>,
    /// Symbols that pull in their members, and that may stay undefined.
    pub(super) wanted: Vec<String>,
    pub(super) required: Vec<String>,
    pub(super) defined: Vec<String>,
    pub(super) wrapped: Vec<String>,
    /// What a driver adds by itself, as it would follow `-l`. This is used only if the driver was not asked.
    pub(super) implied: Vec<&'static str>,
    /// Whether the link has start-up code that is not read.
    pub(super) implies_start_files: bool,
    /// Inputs of a kind that is not read, such as Apple's frameworks.
    pub(super) unread: Vec<String>,
    /// Default libraries to ignore, in lower case. An empty name stands for all.
    pub(super) ignored_defaults: Vec<String>,
    pub(super) options: LineOptions,
}

#[derive(Default)]
pub(super) struct LineOptions {
    pub(super) collects_garbage: bool,
    pub(super) exports_everything: bool,
    /// Whether some option may keep a definition of a shared library from being replaced by another library's.
    pub(super) may_bind_locally: bool,
    pub(super) allows_duplicates: bool,
    pub(super) copies_needed_libraries: bool,
    pub(super) ignores_default_folders: bool,
    /// In the next four, `None` leaves it to the linker and the kind of output.
    pub(super) allows_undefined: Option<bool>,
    pub(super) allows_undefined_in_libraries: Option<bool>,
    pub(super) allows_text_relocations: Option<bool>,
    pub(super) allows_undefined_versions: Option<bool>,
    pub(super) plugin: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum LinkOutput {
    #[default]
    Program,
    PositionIndependentProgram,
    SharedLibrary,
    Object,
}

impl LinkOutput {
    pub(super) fn is_program(self) -> bool {
        matches!(self, Self::Program | Self::PositionIndependentProgram)
    }
}

pub(super) struct LineItem {
    pub(super) name: ItemName,
    pub(super) modifiers: Modifiers,
    /// The items of one group have the same number.
    pub(super) group: Option<usize>,
}

pub(super) enum ItemName {
    Path(String),
    /// What follows `-l`.
    Library(String),
}

#[derive(Clone, Copy, Default)]
pub(super) struct Modifiers {
    pub(super) as_needed: bool,
    pub(super) whole_archive: bool,
    pub(super) only_static: bool,
    /// Objects count as archive members, after `--start-lib`.
    pub(super) lazy_objects: bool,
}

impl ItemName {
    pub(super) fn spelling(&self) -> String {
        match self {
            Self::Path(path) => path.clone(),
            Self::Library(name) => format!("-l{name}"),
        }
    }
}
