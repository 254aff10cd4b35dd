//! The build systems: for each, the commands that configure it for a platform, and the tools that those need.

mod autotools;
mod binarybuilder;
mod cargo;
mod cmake;
mod debug_information;
mod device_library;
mod go;
mod host_compiler;
mod make;
mod meson;

use std::collections::BTreeMap;

use abismith_common::{Error, Result};
use abismith_platform::Platform;

use super::outputs;
use crate::fetch::artifact::Artifact;
use crate::recipe::{BuildMethod, BuildMode, DependencyRole, ResolvedRecipe, ScriptTool};
use crate::toolchain::Packages;
use crate::toolchain::Toolchain;
use crate::toolchain::sandbox::layout::{BUILD_SYSTEM, EDITABLE_FILES, HOST_PREFIX, TOOLCHAIN_BIN, TOOLS_BIN};
use crate::util::files::{FileMode, Tree};

pub use binarybuilder::absent_from_binarybuilder_mode;
pub(super) use cargo::RustStd;
pub(crate) use cargo::cargo_builds_for;
pub(super) use device_library::name_clashes;
pub(super) use go::default_proxies as default_go_proxies;

/// The folder of [`Setup::files`] whose programs take the place of the toolchain's.
const OVERRIDES: &str = "overrides";

/// What a build gets on top of its toolchain.
#[derive(Default)]
pub(super) struct Setup {
    /// For `bash -e`, in the folder that the build starts in.
    pub(super) commands: String,
    /// Programs for the build machine.
    pub(super) packages: Vec<Artifact>,
    /// Generated files, such as a cross file.
    pub(super) files: Tree,
    /// Folders to search for programs, after the toolchain's wrappers.
    path: Vec<String>,
    pub(super) variables: BTreeMap<String, String>,
    /// Symbolic links in the sandbox, each with its target. They follow from the platform and the files.
    pub(super) links: BTreeMap<String, String>,
}

impl Setup {
    pub(super) fn new(recipe: &ResolvedRecipe, toolchain: &Toolchain, packages: Packages<'_>) -> Result<Self> {
        let mut setup = Self::default();
        if recipe.dependencies.iter().any(|dependency| dependency.role == DependencyRole::Host) {
            setup.path.push(format!("{HOST_PREFIX}/bin"));
            setup.set("HOST_PREFIX", HOST_PREFIX);
        }
        if let Some(tools) = &recipe.tools {
            setup.add_tools(tools.clone());
        }
        if outputs::splits_debug_symbols(recipe) {
            debug_information::set_up(&mut setup, recipe, toolchain);
        }
        let commands = match &recipe.method {
            BuildMethod::Script { script } => Ok(script.clone()),
            BuildMethod::Cmake { options } => Ok(cmake::commands(options)),
            BuildMethod::Meson { options } => meson::set_up(&mut setup, options, toolchain, packages),
            BuildMethod::Autotools { options } => autotools::set_up(&mut setup, options, toolchain, packages),
            BuildMethod::Make { options } => make::set_up(&mut setup, options, toolchain, packages),
            BuildMethod::Cargo { options } => cargo::set_up(&mut setup, options, toolchain, packages),
            BuildMethod::Go { options } => go::set_up(&mut setup, options, &recipe.package.name, toolchain, packages),
        };
        let commands = commands.and_then(|commands| setup.add_script_tools(commands, recipe, toolchain, packages));
        // An error inside another file already points there.
        setup.commands = commands.map_err(|error| match error.excerpt {
            Some(_) => error,
            None => recipe.document.error_at(recipe.method_span.clone(), error),
        })?;
        if let Some(sycl) = &recipe.sycl {
            setup.commands = device_library::set_up(&mut setup, sycl) + &setup.commands;
        }
        // gzip would record the time of a file that the build made, such as a manual page.
        setup.add_program("gzip", &format!("exec {TOOLS_BIN}/gzip --no-name \"$@\""));
        setup.files.add_file("bin/in-parallel", include_bytes!("in-parallel.sh").as_slice(), FileMode::Executable);
        Ok(setup)
    }

    /// Adds what the recipe `uses`, and its mode. Returns the commands to run in place of `commands`.
    fn add_script_tools(
        &mut self,
        commands: String,
        recipe: &ResolvedRecipe,
        toolchain: &Toolchain,
        packages: Packages<'_>,
    ) -> Result<String> {
        let of_mode = recipe.mode.iter().flat_map(|_| [ScriptTool::Meson, ScriptTool::Autotools]);
        for tool in recipe.uses.iter().copied().chain(of_mode) {
            match tool {
                ScriptTool::HostCompiler => host_compiler::add(self, toolchain, packages),
                ScriptTool::Meson => meson::add(self, toolchain, packages),
                ScriptTool::Autotools => autotools::add(self, toolchain, packages),
                ScriptTool::Cargo => cargo::add(self, toolchain, packages, None),
                ScriptTool::Go => go::add(self, toolchain, packages),
            }?;
        }
        match recipe.mode {
            Some(BuildMode::BinaryBuilder) => binarybuilder::set_up(self, &commands, recipe, toolchain, packages),
            None if recipe.uses.is_empty() => Ok(commands),
            None => Ok(format!("{}\n{commands}", self.editable_toolchain_files())),
        }
    }

    /// Commands that copy the toolchain files to where the build may edit them.
    fn editable_toolchain_files(&self) -> String {
        let cross_file = self.variables.contains_key("MESON_TARGET_TOOLCHAIN").then_some("MESON_TARGET_TOOLCHAIN");
        let copy = |variable| {
            format!(
                "install -Dm644 -t {EDITABLE_FILES} \"${variable}\"; {variable}={EDITABLE_FILES}/${{{variable}##*/}}"
            )
        };
        ["CMAKE_TARGET_TOOLCHAIN"].into_iter().chain(cross_file).map(copy).collect::<Vec<_>>().join("; ")
    }

    pub(super) fn search_path(&self) -> String {
        format!("{BUILD_SYSTEM}/{OVERRIDES}:{TOOLCHAIN_BIN}:{}:{TOOLS_BIN}", self.path.join(":"))
    }

    /// Where a build finds one of the toolchain's tools.
    fn tool(&self, name: &str) -> String {
        let path = format!("{OVERRIDES}/{name}");
        if self.files.0.contains_key(&path) {
            format!("{BUILD_SYSTEM}/{path}")
        } else {
            format!("{TOOLCHAIN_BIN}/{name}")
        }
    }

    /// Puts a bash script in the place of a tool, and of its name with the triple in front.
    fn override_tool(&mut self, name: &str, body: &str, toolchain: &Toolchain) {
        for name in [name.to_owned(), format!("{}-{name}", toolchain.platform.untagged())] {
            self.add_script(format!("{OVERRIDES}/{name}"), body);
        }
    }

    fn add_script(&mut self, path: String, body: &str) {
        self.files.add_file(path, format!("#!/bin/bash\n{body}\n").into_bytes(), FileMode::Executable);
    }

    fn add_tools(&mut self, package: Artifact) {
        if self.add_package(&package) {
            self.path.push(format!("{}/bin", package.mount_point));
        }
    }

    /// Returns whether the package is new here.
    fn add_package(&mut self, package: &Artifact) -> bool {
        let is_new = self.packages.iter().all(|other| other.mount_point != package.mount_point);
        self.packages.extend(is_new.then(|| package.clone()));
        is_new
    }

    /// Puts a bash script on the path.
    fn add_program(&mut self, name: &str, body: &str) {
        self.add_script(format!("bin/{name}"), body);
        let folder = format!("{BUILD_SYSTEM}/bin");
        if !self.path.contains(&folder) {
            self.path.push(folder);
        }
    }

    fn set(&mut self, name: &str, value: impl ToString) {
        self.variables.insert(name.to_owned(), value.to_string());
    }
}

fn cannot_target(system: &str, platform: &Platform, why: &str) -> Error {
    Error::input(format!("{system} cannot build for {platform}: {why}"))
        .shared_by_platforms(format!("{system} {why}"))
        .help("leave the platform out in [package.unsupported], or give it another `system` under [target]")
}
