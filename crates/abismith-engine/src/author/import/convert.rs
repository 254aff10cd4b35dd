//! Makes the text of a recipe from the calls of one file.

use std::collections::{BTreeMap, BTreeSet};

use abismith_abi::diagnose::CLibrary;
use abismith_common::{Error, Result};
use abismith_platform::{Platform, System};

use super::builds::{ImportedBuild, ImportedBuilds};
use super::declared::{DeclaredBuild, DeclaredRole};
use super::dependencies::{self, Constraints, ImportedDependencies};
use super::products::{self, JuliaProducts};
use super::selectors::SelectorFinder;
use super::tables::{Entries, LayeredTables, block, key, table};
use super::{Losses, script, sources};
use crate::author::{UNKNOWN_LICENSE, toml_list, toml_string};
use crate::build::cargo_builds_for;
use crate::recipe::MAX_VARIANTS;
use crate::toolchain::{Definitions, Features};
use crate::util::catalog::Catalog;

/// BinaryBuilder takes its oldest GCC unless it is told otherwise.
const DEFAULT_GCC: u32 = 4;
/// These choose among BinaryBuilder's toolchains, loosen its compiler wrappers, or steer only its own run.
const HARMLESS_OPTIONS: &str = "allow_unsafe_flags clang_use_lld compression_format dont_dlopen ignore_audit_errors \
    julia_compat lock_microarchitecture preferred_go_version preferred_llvm_version preferred_ocaml_version \
    preferred_rust_version validate_name verbose";

pub(super) struct Converter<'a> {
    pub(super) catalog: &'a Catalog,
    pub(super) definitions: &'a Definitions,
}

fn entry(key: &str, value: impl ToString) -> (String, String) {
    (key.to_owned(), value.to_string())
}

impl Converter<'_> {
    /// The calls are all for one name and version.
    pub(super) fn recipe(&self, calls: &[&DeclaredBuild], losses: &mut Losses) -> Result<(String, Constraints)> {
        let builds = ImportedBuilds::new(calls, self.definitions, losses);
        let first = builds.all.first().ok_or_else(|| Error::input("abismith has none of its platforms"))?.call;
        if builds.most_variants() > MAX_VARIANTS {
            return Err(Error::input(format!("its tags make more than the limit of {MAX_VARIANTS} variants")));
        }
        let (mut julia, mut packages) = (JuliaProducts::default(), BTreeMap::new());
        let (mut sources, mut settings, mut products, mut needs) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let mut unsupported = Vec::new();
        for build in &builds.all {
            let (script, needed) = (
                script::port(&build.call.script, uses(build.call, "go"), losses),
                ImportedDependencies::of(build, losses),
            );
            note_lost_options(build.call, losses);
            unsupported.push(self.obstacle(build, script.has_dropped_sdk)?);
            sources.push(sources::tables(build.call, &script)?);
            settings.push(build_table(
                build,
                &script.text,
                &script.tools | &needed.tools,
                !builds.is_for_any_platform && self.uses_gcc(&build.platform),
            ));
            products.push(products::table(build, &mut julia, losses)?);
            packages.extend(needed.julia_packages.clone());
            needs.push(needed);
        }

        let finder = SelectorFinder::new(&Vec::from_iter(builds.all.iter().map(|build| build.platform.clone())));
        let mut layers = LayeredTables::new(&finder);
        layers.add_array("source", &sources);
        for (role, name) in dependencies::TABLES {
            layers.add(name, &Vec::from_iter(needs.iter().map(|needed| needed.table(role))));
        }
        layers.add("build", &settings);
        layers.add("products", &products);
        if first.options.require_license == Some(false) {
            let texts = [("code", "missing-license"), ("path", "**"), ("reason", "The original requires no licence")];
            let allowance = Vec::from(texts.map(|(key, text)| entry(key, toml_string(text))));
            layers.add_array("audit.allow", &vec![vec![allowance]; builds.all.len()]);
        }

        // What its users get along with it would be built for one platform.
        let is_alone = |it: &ImportedDependencies<'_>| {
            [DeclaredRole::Always, DeclaredRole::Run].iter().all(|role| it.table(*role).is_empty())
        };
        let is_for_any_platform = builds.is_for_any_platform && needs.iter().all(is_alone);
        let named = |all: BTreeMap<String, String>| Vec::from_iter(all.into_iter().map(|(name, it)| (key(&name), it)));
        let text = [
            "format = 1\n".to_owned(),
            table("[package]", &self.package_table(first, &builds, is_for_any_platform)),
            table("[package.unsupported]", &unsupported_table(&builds, &unsupported, losses)),
            table("[package.julia]", &julia_table(first)),
            table("[package.julia.variables]", &named(julia.variables)),
            table("[package.julia.dlopen]", &named(julia.dlopen)),
            table(
                "[package.julia.packages]",
                &Vec::from_iter(packages.iter().map(|(it, id)| (key(it), toml_string(id)))),
            ),
            table("[variants]", &variants_table(&builds)),
            layers.text(),
        ];
        Ok((text.concat(), needs.iter().flat_map(ImportedDependencies::constraints).collect()))
    }

    fn package_table(&self, call: &DeclaredBuild, builds: &ImportedBuilds<'_>, is_for_any_platform: bool) -> Entries {
        let texts = [("name", &*call.name), ("version", &call.version), ("license", UNKNOWN_LICENSE)];
        let mut entries = Vec::from(texts.map(|(key, text)| entry(key, toml_string(text))));
        entries.extend((call.revision > 0).then(|| entry("revision", call.revision)));
        let known = Vec::from_iter(self.definitions.platforms().cloned());
        // BinaryBuilder's scripts are not written for Microsoft's tools.
        let is_listed = |it: &Platform| {
            it.system() != System::WindowsMsvc && builds.all.iter().any(|build| build.platform.untagged() == *it)
        };
        entries.push(match is_for_any_platform {
            true => entry("any-platform", true),
            false => entry(
                "platforms",
                toml_list(&SelectorFinder::new(&known).list(&Vec::from_iter(known.iter().map(is_listed)))),
            ),
        });
        entries
    }

    /// BinaryBuilder has GCC, libstdc++ and msvcrt on Linux and Windows. The other systems ignore these settings, and get
    /// them too, so that the recipe needs no table for each.
    fn uses_gcc(&self, platform: &Platform) -> bool {
        let features = Features { libstdcxx: true, crt: Some(CLibrary::Msvcrt), ..Features::default() };
        self.definitions.with_features(&platform.untagged(), &features).is_ok()
    }

    /// Why abismith cannot make a build that BinaryBuilder makes.
    fn obstacle(&self, build: &ImportedBuild<'_>, has_dropped_sdk: bool) -> Result<Option<&'static str>> {
        let platform = build.platform.untagged();
        let has_gfortran = self.definitions.candidates(&platform).iter().any(|it| it.has_fortran());
        let needs_sdk = !has_dropped_sdk && build.call.sources.iter().any(sources::is_macos_sdk);
        Ok(match () {
            () if build.has_fortran && !has_gfortran => Some("abismith has no gfortran for it"),
            () if uses(build.call, "rust") && !cargo_builds_for(&platform, self.catalog)? => {
                Some("abismith has no Rust for it")
            }
            () if needs_sdk && platform.system() == System::MacOs => {
                Some("the script changes the toolchain's macOS SDK")
            }
            () => None,
        })
    }
}

fn uses(call: &DeclaredBuild, language: &str) -> bool {
    call.options.compilers.iter().any(|name| name == language)
}

fn note_lost_options(call: &DeclaredBuild, losses: &mut Losses) {
    for name in call.options.compilers.iter().filter(|name| !["c", "rust", "go"].contains(&name.as_str())) {
        losses.add(format!("it needs a compiler for {name}, which abismith does not have"));
    }
    for (name, value) in &call.options.others {
        // Every switch but this one is off by default.
        let is_default = value.as_bool() == Some(name == "autofix");
        if !is_default && HARMLESS_OPTIONS.split_whitespace().all(|harmless| harmless != name) {
            losses.add(format!("the option `{name}` of `build_tarballs` has no equivalent"));
        }
    }
}

fn build_table(build: &ImportedBuild<'_>, script: &str, tools: BTreeSet<&str>, uses_gcc: bool) -> Entries {
    let gcc = build.call.options.preferred_gcc_version.as_ref().and_then(|it| it.split('.').next()?.parse().ok());
    let mut entries = vec![entry("mode", toml_string("binarybuilder")), entry("gcc-era", gcc.unwrap_or(DEFAULT_GCC))];
    entries.extend(build.has_fortran.then(|| entry("fortran", true)));
    if uses_gcc {
        entries.extend([entry("cxx-library", toml_string("libstdc++")), entry("crt", toml_string("msvcrt"))]);
    }
    let languages = [("rust", "cargo"), ("go", "go")].into_iter();
    let used = languages.filter(|(language, _)| uses(build.call, language));
    let used = Vec::from_iter(used.map(|(_, tool)| tool.to_owned()));
    entries.extend((!used.is_empty()).then(|| entry("uses", toml_list(&used))));
    entries.extend(
        (!tools.is_empty()).then(|| entry("tools", toml_list(&Vec::from_iter(tools.into_iter().map(str::to_owned))))),
    );
    entries.push(entry("script", block(script)));
    entries
}

fn julia_table(call: &DeclaredBuild) -> Entries {
    let code = [("init", &call.options.init_block), ("augment", &call.options.augment_platform_block)];
    let code = code
        .into_iter()
        .filter_map(|(key, it)| Some(entry(key, block(it.as_ref().filter(|it| !it.trim().is_empty())?))));
    let lazy = call.options.lazy_artifacts.then(|| entry("lazy", true));
    [entry("name", toml_string(&call.name))].into_iter().chain(lazy).chain(code).collect()
}

fn variants_table(builds: &ImportedBuilds<'_>) -> Entries {
    let string_abis =
        builds.has_old_string_abi.then(|| entry("string-abi", toml_list(&["cxx03", "cxx11"].map(str::to_owned))));
    let levels = builds.march.iter().map(|(arch, levels)| (format!("march.{arch}"), toml_list(levels)));
    let tags = builds.tags.iter().map(|(name, values)| (format!("tags.{}", key(name)), toml_list(values)));
    string_abis.into_iter().chain(levels).chain(tags).collect()
}

/// `obstacles` has an item for each build.
fn unsupported_table(builds: &ImportedBuilds<'_>, obstacles: &[Option<&str>], losses: &mut Losses) -> Entries {
    let all = builds.combinations();
    let finder = SelectorFinder::new(&all);
    let places = Vec::from_iter(all.iter().map(|it| builds.all.iter().position(|build| build.platform == *it)));
    let mut entries = Entries::new();
    if places.contains(&None) {
        let selector = finder.selector(&Vec::from_iter(places.iter().map(Option::is_none)));
        entries.push((key(&selector), toml_string("the original has no such variant")));
    }
    for reason in BTreeSet::from_iter(obstacles.iter().flatten()) {
        let selector = finder
            .selector(&Vec::from_iter(places.iter().map(|it| it.is_some_and(|it| obstacles[it] == Some(reason)))));
        losses.add(format!("it is not built for `{selector}`: {reason}"));
        entries.push((key(&selector), toml_string(reason)));
    }
    entries
}
