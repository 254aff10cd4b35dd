//! Applies a recipe's overrides for one platform, and runs the checks that need the merged result.
//!
//! Overrides apply in the order written. A table is merged key by key, and a list is replaced.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;

use abismith_abi::diagnose::CLibrary;
use abismith_common::{Error, Result, suggest};
use abismith_platform::Platform;
use toml::Spanned;

use super::parsed::{self, BuildSystem, BuildTable, CrtChoice, CxxLibraryChoice};
use super::{AuditSettings, BuildMethod, Products, Program, Recipe, ResolvedRecipe, SyclSettings, Test};
use crate::toolchain::Features;
use crate::util::files::{FileMode, Tree};
use crate::util::names::InnerPath;

const DEFAULT_TEST_SECONDS: u32 = 300;
const LARGEST_TEST_FILE: u64 = 16 << 20;
const CXX_EXTENSIONS: [&str; 3] = ["cpp", "cc", "cxx"];
const HEADER_EXTENSIONS: [&str; 5] = ["h", "hh", "hpp", "hxx", "inc"];

impl Recipe {
    pub fn resolve(&self, platform: &Platform) -> Result<ResolvedRecipe> {
        let layers = self.layers_for(platform);
        let builds: Vec<&BuildTable> = layers.iter().filter_map(|layer| layer.build.as_ref()).collect();
        let listed: Vec<_> = layers.iter().filter_map(|layer| layer.products.as_ref()).collect();
        let libraries = last(&listed, |products| &products.libraries).map_or(&[][..], Vec::as_slice);
        let audits: Vec<_> = layers.iter().filter_map(|layer| layer.audit.as_ref()).collect();
        let mut products = Products {
            libraries: libraries.iter().map(|library| library.name.clone()).collect(),
            executables: last(&listed, |products| &products.executables).cloned().unwrap_or_default(),
            files: last(&listed, |products| &products.files).cloned().unwrap_or_default(),
            find: listed
                .iter()
                .flat_map(|it| &it.find)
                .map(|(name, search)| (name.get_ref().to_string(), search.clone()))
                .collect(),
        };
        let sycl: Vec<_> = builds.iter().filter_map(|build| build.sycl.as_ref()).collect();
        let sycl = self.sycl(&sycl, self.package.span())?;
        for file in sycl.as_ref().map(SyclSettings::installed_files).transpose()?.into_iter().flatten() {
            products.files.extend((!products.files.contains(&file)).then_some(file));
        }
        let sources = last(&layers, |layer| &layer.source).into_iter().flatten();
        let tests = last(&layers, |layer| &layer.test).into_iter().flatten();
        let tools = last(&builds, |build| &build.tools).filter(|tools| !tools.get_ref().is_empty());
        let patches = |source: &Spanned<parsed::SourceTable>| {
            source.get_ref().patches.iter().map(|path| self.patch(path)).collect()
        };
        let resolved_sources = sources.clone().map(|source| self.source(source)).collect::<Result<_>>()?;
        let (method, method_span) = self.method(&builds, platform, sycl.as_ref())?;
        let (mode, gcc_era) = (last(&builds, |build| &build.mode), last(&builds, |build| &build.gcc_era));
        if let Some(mode) = mode.filter(|_| !matches!(method, BuildMethod::Script { .. })) {
            return Err(self.refuse(
                mode.span(),
                "a `mode` is for a script",
                "remove it, or replace `system` with a `script`",
            ));
        }
        if let Some(era) = gcc_era.filter(|_| mode.is_none()) {
            return Err(self.refuse(
                era.span(),
                "`gcc-era` needs BinaryBuilder's mode",
                "set `mode = \"binarybuilder\"`, or pass -std in `env`",
            ));
        }
        let mode = mode.map(|mode| *mode.get_ref());
        Ok(ResolvedRecipe {
            unpacking: sources.clone().map(|source| self.unpacking(source.get_ref(), mode)).collect::<Result<_>>()?,
            uses: last(&builds, |build| &build.uses).cloned().unwrap_or_default(),
            mode,
            gcc_era: gcc_era.map(|era| *era.get_ref()),
            package: self.package().clone(),
            platform: platform.clone(),
            sources: resolved_sources,
            warnings: sources.clone().flat_map(|source| self.address_warnings(source.get_ref())).collect(),
            patches: sources.map(patches).collect::<Result<_>>()?,
            dependencies: self.dependencies_on(platform),
            method,
            method_span,
            before: last(&builds, |build| &build.before).cloned(),
            after: last(&builds, |build| &build.after).cloned(),
            tools: tools.map(|tools| self.locked_tools(tools)).transpose()?,
            folder: last(&builds, |build| &build.folder).cloned().unwrap_or_else(InnerPath::here),
            env: builds.iter().flat_map(|build| build.env.clone()).collect(),
            time_limit: last(&builds, |build| &build.timeout).map(|seconds| Duration::from_secs(seconds.get().into())),
            glibc: last(&builds, |build| &build.glibc).map(|floor| (floor.get_ref().clone(), floor.span())),
            features: self.features(platform),
            tests: tests.map(|test| self.test(test, platform, &products)).collect::<Result<_>>()?,
            products,
            outputs: layers.iter().filter_map(|layer| layer.outputs.clone()).flatten().collect(),
            audit: AuditSettings {
                links_dlls_directly: mode.is_some(),
                ..AuditSettings::merge(&audits, libraries, sycl.as_ref())
            },
            sycl,
            document: self.document.clone(),
        })
    }

    pub(super) fn features(&self, platform: &Platform) -> Features {
        let builds: Vec<_> = self.layers_for(platform).iter().filter_map(|layer| layer.build.as_ref()).collect();
        Features {
            libstdcxx: last(&builds, |build| &build.cxx_library) == Some(&CxxLibraryChoice::Libstdcxx),
            crt: last(&builds, |build| &build.crt).map(|crt| match crt {
                CrtChoice::Ucrt => CLibrary::Ucrt,
                CrtChoice::Msvcrt => CLibrary::Msvcrt,
            }),
            openmp: last(&builds, |build| &build.openmp) == Some(&true),
            rust_std: false,
        }
    }

    pub(super) fn refuse(
        &self,
        span: Range<usize>,
        message: impl std::fmt::Display,
        advice: impl Into<String>,
    ) -> Error {
        self.document.error_at(span, Error::input(message).help(advice))
    }

    pub(super) fn missing_file(&self, path: &Spanned<InnerPath>, kind: &str) -> Error {
        let place = self.location.parent().join(path.get_ref());
        let advice = suggest::advice(path.get_ref().file_name(), place.parent().names());
        self.refuse(path.span(), format!("there is no {kind} {place}"), advice)
    }

    fn method(
        &self,
        builds: &[&BuildTable],
        platform: &Platform,
        sycl: Option<&SyclSettings>,
    ) -> Result<(BuildMethod, Range<usize>)> {
        let Some(chosen) = builds.iter().rposition(|build| build.system.is_some() || build.script.is_some()) else {
            if let Some(sycl) = sycl.filter(|sycl| !sycl.libraries.is_empty()) {
                return Ok((BuildMethod::Script { script: String::new() }, sycl.span.clone()));
            }
            let message = format!("the recipe does not say how to build for {platform}");
            return Err(self
                .refuse(self.package.span(), message, "add [build] with `system = \"cmake\"` or a `script`")
                .shared_by_platforms("[build]"));
        };
        match (&builds[chosen].system, &builds[chosen].script) {
            (Some(system), None) => {
                // Options that were written for a different build system do not apply to this one.
                let is_other = |build: &&BuildTable| {
                    build.system.as_ref().is_some_and(|other| other.get_ref() != system.get_ref())
                };
                let start = builds.iter().rposition(is_other).map_or(0, |other| {
                    (other + 1..=chosen).find(|index| builds[*index].system.is_some()).unwrap_or(chosen)
                });
                let options = builds[start..].iter().flat_map(|build| &build.options);
                let options = options.map(|(name, value)| (name.get_ref().clone(), value.clone())).collect();
                let method = match system.get_ref() {
                    BuildSystem::Cmake => BuildMethod::Cmake { options },
                    BuildSystem::Meson => BuildMethod::Meson { options },
                    BuildSystem::Autotools => BuildMethod::Autotools { options },
                    BuildSystem::Make => BuildMethod::Make { options },
                    BuildSystem::Cargo => BuildMethod::Cargo { options },
                    BuildSystem::Go => BuildMethod::Go { options },
                };
                Ok((method, system.span()))
            }
            (None, Some(script)) => match builds[chosen..].iter().find_map(|build| build.options.keys().next()) {
                Some(option) => {
                    Err(self.refuse(option.span(), "a script takes no options", "pass values to it in `env`"))
                }
                None => Ok((BuildMethod::Script { script: script.get_ref().clone() }, script.span())),
            },
            (_, script) => {
                let span = script.as_ref().map(Spanned::span).unwrap_or_default();
                Err(self.refuse(span, "a build has a `system` or a `script`, not both", "remove one of them"))
            }
        }
    }

    fn test(&self, spanned: &Spanned<parsed::TestTable>, platform: &Platform, products: &Products) -> Result<Test> {
        let test = spanned.get_ref();
        let program = match (&test.source, &test.executable) {
            (Some(source), None) => self.compiled_test(test, source, platform)?,
            (None, Some(name)) if test.flags.is_empty() && test.platform.is_none() => {
                if !products.executables.contains(name.get_ref()) {
                    let message = format!("`{}` is not a product", name.get_ref());
                    return Err(self.refuse(name.span(), message, "list it in `executables` under [products]"));
                }
                Program::Installed(name.get_ref().clone())
            }
            _ => {
                let advice = "give `source`, with any `flags` and `platform`, or else `executable`";
                return Err(self.refuse(
                    spanned.span(),
                    "a test either compiles a source file or runs a product",
                    advice,
                ));
            }
        };
        let (args, env) = (test.args.clone(), test.env.clone().into_iter().collect::<BTreeMap<_, _>>());
        Ok(Test { program, args, env, timeout_seconds: test.timeout.unwrap_or(DEFAULT_TEST_SECONDS) })
    }

    fn compiled_test(
        &self,
        test: &parsed::TestTable,
        source: &Spanned<InnerPath>,
        platform: &Platform,
    ) -> Result<Program> {
        let extension_in =
            |name: &str, listed: &[&str]| name.rsplit_once('.').is_some_and(|(_, end)| listed.contains(&end));
        let file_name = source.get_ref().file_name();
        let is_cxx = extension_in(file_name, &CXX_EXTENSIONS);
        if !is_cxx && !extension_in(file_name, &["c"]) {
            return Err(self.refuse(source.span(), "a test's source is C or C++", "name it .c, .cpp, .cc or .cxx"));
        }
        let recipe_folder = self.location.parent();
        let location = recipe_folder.join(source.get_ref());
        if !self.files.is_file(&location) {
            return Err(self.missing_file(source, "file"));
        }
        let mut files = Tree::default();
        let subfolder = source.get_ref().strip_suffix(file_name).unwrap_or_default();
        let names = self.files.names(&location.parent());
        for name in names.iter().filter(|name| *name == file_name || extension_in(name, &HEADER_EXTENSIONS)) {
            let file = self.files.join_inside(&recipe_folder, &format!("{subfolder}{name}"));
            let bytes = file.and_then(|file| self.files.read(&file, LARGEST_TEST_FILE));
            let bytes = bytes.map_err(|error| self.document.error_at(source.span(), error))?;
            if bytes.len() as u64 > LARGEST_TEST_FILE {
                return Err(self.refuse(
                    source.span(),
                    format!("{name} is larger than the limit of 16 MiB"),
                    "shorten it",
                ));
            }
            files.add_file(name, bytes, FileMode::Plain);
        }

        if let Some(other) = test.platform.as_ref().filter(|other| !platform.shares_machine_with(other.get_ref())) {
            let message = format!("a program for {} cannot load libraries for {platform}", other.get_ref());
            return Err(self
                .refuse(other.span(), message, "move this test under a [target] of that system and CPU")
                .shared_by_platforms(other.get_ref()));
        }
        let platform = test.platform.as_ref().map_or(platform, Spanned::get_ref).clone();
        Ok(Program::Compiled { file_name: file_name.to_owned(), is_cxx, flags: test.flags.clone(), platform, files })
    }
}

/// The value from the last table that sets it.
pub(super) fn last<'a, Table, Value>(
    tables: &[&'a Table],
    field: impl Fn(&'a Table) -> &'a Option<Value>,
) -> Option<&'a Value> {
    tables.iter().rev().find_map(|table| field(table).as_ref())
}
