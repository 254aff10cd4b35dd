//! Writes a JLL package, with the API that Julia's callers expect of one.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use abismith_abi::file_names::file_name;
use abismith_common::{Error, Result};
use abismith_platform::{DottedVersion, Platform, System, tag};
use indexmap::{IndexMap, IndexSet};
use toml::{Table, Value};

use super::names::{JllName, Naming, identifier, string};
use super::repack::{ArtifactDownload, RepackedArtifact};
use super::{Exporter, Jll, JuliaArtifact};
use crate::build::package::recorded::RecordedManifest;
use crate::distribute::install::{PREFIX_VARIABLE, split_at_prefix};
use crate::recipe::DlopenSetting;
use crate::util::files;

const HEADER: &str = "# Written by `abismith export julia`.\n";
/// Julia's own JLL of GCC's libraries.
const COMPILER_SUPPORT: &str = "CompilerSupportLibraries";
const STANDARD_LIBRARIES: [(&str, &str); 3] = [
    ("Artifacts", "56f22d72-fd6d-98f1-02f0-08ddc0907c33"),
    ("Libdl", "8f399da3-3557-5675-b5ff-fb832c97cbdb"),
    ("TOML", "fa267f1f-6049-4f14-aa54-33bafae1ed76"),
];
const LAZY_ARTIFACTS: &str = "4af54fe1-eca0-43a8-85a7-787d91b784e3";
/// Julia's keywords, and the names that the module has whatever its products.
const RESERVED: &str = "baremodule begin break catch const continue do else elseif end export false finally for \
    function global if import in isa let local macro module quote return struct true try using where while ccall \
    cglobal Base Core Main eval include Loader build artifact_dir is_available PATH LIBPATH PATH_list LIBPATH_list";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum ProductKind {
    Library,
    Executable,
    File,
}

/// The keys that select a platform's artifact.
pub(super) fn tags(platform: &Platform) -> BTreeMap<String, String> {
    if platform.is_any() {
        return BTreeMap::new();
    }
    let mut tags = platform.tags().clone();
    if let Some(Ok(release)) = platform.tag(tag::OS_VERSION).map(str::parse::<DottedVersion>) {
        tags.insert(tag::OS_VERSION.to_owned(), format!("{}.{}.0", release.part(0), release.part(1)));
    }
    let system = platform.system();
    let libc = (system.is_linux()).then(|| ("libc", system.c_library()));
    let basic = [("arch", platform.arch().name()), ("os", system.os())].into_iter().chain(libc);
    tags.extend(basic.map(|(key, value)| (key.to_owned(), value.to_owned())));
    tags
}

fn products(manifest: &RecordedManifest) -> impl Iterator<Item = ((ProductKind, &str), &str)> {
    let located = &manifest.products;
    let libraries = located.libraries.iter().map(|(name, path)| ((ProductKind::Library, &**name), &**path));
    let executables = located.executables.iter().map(|(name, path)| ((ProductKind::Executable, &**name), &**path));
    let files = located.files.iter().map(|it| ((ProductKind::File, &**located.found_for.get(it).unwrap_or(it)), &**it));
    libraries.chain(executables).chain(files)
}

/// Each product's variable. A default name that is taken gets a `_` after it, and one that a recipe states is an error.
fn variables<'a>(jll: &'a Jll, modules: &BTreeSet<JllName>) -> Result<IndexMap<(ProductKind, &'a str), String>> {
    let modules = modules.iter().map(|name| format!("{name}_jll")).chain([jll.name.clone()]);
    let mut taken = BTreeSet::from_iter(RESERVED.split(' ').map(str::to_owned).chain(modules));
    let mut stated = IndexMap::new();
    for manifest in jll.artifacts.iter().map(|artifact| &artifact.package.manifest) {
        for (product @ (_, name), _) in products(manifest) {
            let variable = manifest.julia.variables.iter().find(|(product, _)| ***product == *name);
            stated.entry(product).or_insert(variable.map(|(_, variable)| variable.to_string()));
        }
    }
    let family = |it: &str| [it.to_owned(), format!("{it}_path"), format!("{it}_handle"), format!("get_{it}_path")];
    // Products of one kind may share a variable if no platform has two of them.
    let is_ambiguous = |variable: &String| {
        let count = |it: &JuliaArtifact| {
            products(&it.package.manifest).filter(|(it, _)| stated[it].as_ref() == Some(variable)).count()
        };
        jll.artifacts.iter().any(|artifact| count(artifact) > 1)
    };
    for (_, variable) in
        IndexSet::<_>::from_iter(stated.iter().filter_map(|((kind, _), it)| Some((kind, it.as_ref()?))))
    {
        if is_ambiguous(variable) || !family(variable).into_iter().all(|name| taken.insert(name)) {
            return Err(Error::input(format!(
                "{} cannot have a variable `{variable}`, as that name is taken",
                jll.name
            ))
            .help("give the product another name under [package.julia]"));
        }
    }
    let mut default = |(kind, name): (ProductKind, &str)| {
        let mut variable = identifier(&match kind {
            ProductKind::Library if !name.starts_with("lib") => format!("lib{name}"),
            _ => file_name(name).to_owned(),
        });
        while family(&variable).iter().any(|name| taken.contains(name)) {
            variable.push('_');
        }
        taken.extend(family(&variable));
        variable
    };
    Ok(stated.into_iter().map(|(product, variable)| (product, variable.unwrap_or_else(|| default(product)))).collect())
}

/// A Julia expression, which is `nothing` for a library that is not to be opened.
fn dlopen_flags(manifest: &RecordedManifest, library: &str) -> String {
    match manifest.julia.dlopen.iter().find(|(name, _)| ***name == *library).map(|(_, setting)| setting) {
        Some(DlopenSetting::IsOpened(false)) => "Base.nothing".to_owned(),
        Some(DlopenSetting::Flags(flags)) if !flags.is_empty() => {
            format!("Base.:|({})", Vec::from_iter(flags.iter().map(|flag| format!("Loader.Libdl.{flag}"))).join(", "))
        }
        _ => "Loader.usual_flags".to_owned(),
    }
}

/// Defines `__init__`. `artifact` is the name of the JLL's own artifact, as a Julia string.
fn initialiser(jll: &Jll, artifact: &str) -> String {
    let settings = || jll.artifacts.iter().map(|artifact| &artifact.package.manifest.julia);
    let (mut imports, mut body) = (String::new(), "    Loader.load(Base.@__MODULE__)\n".to_owned());
    if settings().any(|it| it.lazy) {
        imports += "import LazyArtifacts\n";
        let install = format!("ensure_artifact_installed({artifact}, Loader.artifacts_toml; platform = Loader.host())");
        body = format!("    build === Base.nothing || LazyArtifacts.{install}\n{body}");
    }
    if let Some(code) = settings().find_map(|it| it.init.as_ref()) {
        // BinaryBuilder's JLLs have these names in scope.
        imports += "using Libdl\n";
        body += &format!("    Loader.available[] || return\n{code}\n");
    }
    format!("{imports}function __init__()\n{body}end\n")
}

/// Defines `augmented`. The recipe's code gets a module of its own, so that its names clash with none of ours.
fn augmentation(code: Option<&str>) -> String {
    let Some(code) = code else { return "\naugmented(host::AbstractPlatform)::AbstractPlatform = host\n".to_owned() };
    format!(
        "\nmodule Augmentation\nusing Base.BinaryPlatforms\n{code}\nend\n\n\
         function augmented(host::AbstractPlatform)::AbstractPlatform\n    \
         host = deepcopy(host)\n    return something(Augmentation.augment_platform!(host), host)\nend\n"
    )
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    format!("[{}]", Vec::from_iter(items).join(", "))
}

fn artifacts_toml(name: &JllName, artifacts: &[JuliaArtifact]) -> Table {
    let mut entries = IndexMap::<String, Vec<Table>>::new();
    for JuliaArtifact { platform, download, repacked, package, .. } in artifacts {
        let others = repacked.iter().map(|other| (artifact_name(other), &other.download, false));
        for (name, ArtifactDownload { git_tree_sha1, url, sha256, .. }, is_lazy) in
            [(name.to_string(), download, package.manifest.julia.lazy)].into_iter().chain(others)
        {
            let mut entry: Table = tags(platform).into_iter().map(|(key, value)| (key, value.into())).collect();
            let download = Value::from(BTreeMap::from([("sha256", sha256.to_string()), ("url", url.clone())]));
            entry.insert("git-tree-sha1".to_owned(), git_tree_sha1.clone().into());
            entry.insert("download".to_owned(), vec![download].into());
            entry.extend(is_lazy.then(|| ("lazy".to_owned(), true.into())));
            entries.entry(name).or_default().push(entry);
        }
    }
    // An artifact for any platform is a table, and not a list of them.
    let is_any = artifacts.iter().all(|artifact| artifact.platform.is_any());
    entries.into_iter().map(|(name, mut all)| (name, if is_any { all.remove(0).into() } else { all.into() })).collect()
}

/// With its version, an artifact's name cannot be the JLL's own.
fn artifact_name(artifact: &RepackedArtifact) -> String {
    format!("{}-{}", artifact.name, artifact.version)
}

/// A `Loader.Repacked` in Julia.
fn repacked_in_julia(artifact: &RepackedArtifact) -> String {
    let variable = |(name, value): (&String, &String)| {
        format!("{} => {}", string(name), list(split_at_prefix(value).iter().map(|piece| string(piece))))
    };
    format!(
        "Loader.Repacked({}, {})",
        string(&artifact.download.git_tree_sha1),
        list(artifact.env.iter().map(variable))
    )
}

/// The General registry wants a licence file, and a reader wants to know what it covers.
fn readme(jll: &Jll) -> String {
    let mut licenses = BTreeMap::new();
    for JuliaArtifact { package, repacked, .. } in &jll.artifacts {
        licenses.insert(&package.manifest.name, &package.manifest.license);
        licenses.extend(repacked.iter().map(|artifact| (&artifact.name, &artifact.license)));
    }
    let rows: String = licenses
        .iter()
        .map(|(name, license)| format!("    {name}: {}\n", license.replace(['\r', '\n'], " ")))
        .collect();
    format!(
        "\n`LICENSE` covers the Julia code of {}. What it downloads has its own licences, in `share/licenses` of each \
         artifact:\n\n{rows}",
        jll.name
    )
}

impl Exporter<'_> {
    /// The JLL packages that a build needs.
    fn modules(&self, manifest: &RecordedManifest) -> Result<BTreeSet<JllName>> {
        let dependencies =
            manifest.runtime_dependencies.iter().filter(|it| it.tarball.is_some() || self.jlls.contains_key(&it.name));
        let needs_gcc = !manifest.compiler_runtimes.is_empty() && manifest.platform.system() != System::WindowsMsvc;
        let compilers = needs_gcc.then(|| COMPILER_SUPPORT.parse()).transpose()?;
        Ok(dependencies.map(|dependency| self.name_of(&dependency.name)).chain(compilers).collect())
    }

    /// The widest of Pkg's ranges from `lowest` up that the recipe's constraint on that package allows.
    fn compat_bound(&self, jll: &Jll, package: &str, lowest: &str) -> String {
        let needs = jll.artifacts.iter().flat_map(|artifact| &artifact.package.manifest.runtime_dependencies);
        let constraints =
            needs.filter(|it| format!("{}_jll", self.name_of(&it.name)) == package).flat_map(|it| &it.constraint);
        let allows_all_of = |parts: usize| {
            let last = format!("{}.99999", Vec::from_iter(lowest.split('.').take(parts)).join("."));
            last.parse().is_ok_and(|last| constraints.clone().all(|constraint| constraint.allows(&last)))
        };
        let sign =
            [(1, ""), (2, "~")].into_iter().find(|(parts, _)| allows_all_of(*parts)).map_or("=", |(_, sign)| sign);
        format!("{sign}{lowest}")
    }

    pub(super) fn write_package(&self, jll: &Jll, name: &JllName, done: &[Jll], folder: &Path) -> Result<()> {
        let mut modules = BTreeSet::new();
        for artifact in &jll.artifacts {
            modules.extend(self.modules(&artifact.package.manifest)?);
        }
        let standard = STANDARD_LIBRARIES.map(|(name, uuid)| (name.to_owned(), uuid.to_owned()));
        let manifests = || jll.artifacts.iter().map(|artifact| &artifact.package.manifest);
        let stated = manifests().flat_map(|it| &it.julia.packages).map(|(name, uuid)| (name.to_string(), uuid.clone()));
        let mut deps: BTreeMap<_, _> =
            modules.iter().map(|it| (format!("{it}_jll"), it.uuid())).chain(standard).chain(stated).collect();
        let is_lazy = manifests().any(|manifest| manifest.julia.lazy);
        deps.extend(is_lazy.then(|| ("LazyArtifacts".to_owned(), LAZY_ARTIFACTS.to_owned())));
        let needed = manifests().flat_map(|manifest| &manifest.runtime_dependencies);
        let existing: Vec<_> = needed.filter_map(|it| Some((it.jll()?, &*it.version))).collect();
        deps.iter_mut().for_each(|(name, uuid)| {
            existing.iter().filter(|(it, _)| it.name == *name).for_each(|(it, _)| uuid.clone_from(&it.uuid));
        });
        let augment = manifests().find_map(|manifest| manifest.julia.augment.as_deref());
        let exported = done.iter().filter(|other| deps.contains_key(&other.name));
        let compat = exported.map(|other| (&*other.name, other.version.split(['-', '+']).next().unwrap_or_default()));
        let existing = existing.iter().filter(|(it, _)| deps.contains_key(&it.name));
        // Pkg refuses this bound.
        let compat = compat
            .chain(existing.map(|(it, version)| (&*it.name, version.split('-').next().unwrap_or_default())))
            .filter(|(_, lowest)| *lowest != "0.0.0")
            .map(|(name, lowest)| (name, self.compat_bound(jll, name, lowest)));
        // The General registry wants a bound on every dependency that is not a JLL.
        let bounded = STANDARD_LIBRARIES.iter().filter(|_| self.naming == Naming::GeneralRegistry);
        let compat = compat.chain(bounded.map(|(name, _)| (*name, "<0.0.1, 1".to_owned())));
        let project = Table::from_iter(
            [
                ("name", Value::from(&*jll.name)),
                ("uuid", jll.uuid.clone().into()),
                ("version", jll.version.clone().into()),
                ("deps", deps.clone().into()),
                ("compat", compat.chain([("julia", "1.10".to_owned())]).collect::<BTreeMap<_, _>>().into()),
            ]
            .map(|(key, value)| (key.to_owned(), value)),
        );
        let toml = |table: &Table| toml::to_string(table).map_err(Error::failed);
        let has_levels = jll.artifacts.iter().any(|artifact| artifact.platform.tag("march").is_some());
        let mut texts = vec![
            ("Project.toml".to_owned(), toml(&project)?),
            ("Artifacts.toml".to_owned(), toml(&artifacts_toml(name, &jll.artifacts))?),
            (format!("src/{}.jl", jll.name), self.module(jll, name, &modules)?),
            (
                "src/Loader.jl".to_owned(),
                include_str!("Loader.jl").replace("PREFIX_VARIABLE", &string(PREFIX_VARIABLE)),
            ),
            ("README.md".to_owned(), readme(jll)),
            ("src/platform.jl".to_owned(), include_str!("platform.jl").to_owned() + &augmentation(augment)),
        ];
        // Pkg starts a process to run this script, so it is written only if there is a choice to make.
        let selector = ".pkg/select_artifacts.jl";
        if has_levels || augment.is_some() {
            texts.push((selector.to_owned(), include_str!("select_artifacts.jl").to_owned()));
        } else if folder.join(selector).is_file() {
            fs_err::remove_file(folder.join(selector))?;
        }
        let write = |(path, text): &(String, String)| {
            files::write_atomically(&folder.join(path), |file| write!(file, "{HEADER}{text}"))
        };
        texts.iter().try_for_each(write)?;
        files::write_atomically(&folder.join("LICENSE"), |file| file.write_all(include_bytes!("LICENSE")))
    }

    /// The generated code qualifies each name with its module, because a product may be called `open` or `length`.
    fn module(&self, jll: &Jll, name: &JllName, modules: &BTreeSet<JllName>) -> Result<String> {
        let (variables, mut builds) = (variables(jll, modules)?, String::new());
        for JuliaArtifact { platform, download, repacked, package, imports, external } in &jll.artifacts {
            let paths = |kinds: &[ProductKind]| {
                let chosen = products(&package.manifest).filter(|((kind, _), _)| kinds.contains(kind));
                list(chosen.map(|(product, path)| format!("(:{}, {})", variables[&product], string(path))))
            };
            let strings = |items: &[String]| list(items.iter().map(|item| string(item)));
            builds +=
                &format!("    # {platform}\n    Loader.Build(\n        tree = {},\n", string(&download.git_tree_sha1));
            for (field, value) in [
                ("libraries", paths(&[ProductKind::Library])),
                (
                    "flags",
                    list(package.manifest.products.libraries.keys().map(|name| dlopen_flags(&package.manifest, name))),
                ),
                ("others", paths(&[ProductKind::Executable, ProductKind::File])),
                ("imports", strings(imports)),
                ("packages", list(self.modules(&package.manifest)?.iter().map(|module| format!("{module}_jll")))),
                ("repacked", list(repacked.iter().map(repacked_in_julia))),
                ("outside", strings(external.as_ref().map_or(&[], |external| &external.artifacts))),
                ("install", string(external.as_ref().map_or("", |external| &external.command))),
            ] {
                builds += &format!("        {field} = {value},\n");
            }
            builds += "    ),\n";
        }
        let mut text = format!("module {}\n\n", jll.name);
        text.extend(modules.iter().map(|module| format!("import {module}_jll\n")));
        text += &format!("include(\"Loader.jl\")\n\nconst build = Loader.choose({}, [\n{builds}])\n", string(name));
        text += include_str!("module.jl");
        text += &initialiser(jll, &string(name));
        for (kind, variable) in IndexSet::<_>::from_iter(variables.iter().map(|((kind, _), it)| (kind, it))) {
            text += &format!("\nexport {variable}\n{variable}_path = \"\"\nget_{variable}_path() = {variable}_path\n");
            text += &match kind {
                ProductKind::Library => format!("{variable} = \"\"\n{variable}_handle = Base.C_NULL\n"),
                ProductKind::File => format!("{variable} = \"\"\n"),
                ProductKind::Executable => format!(
                    "function {variable} end\n{variable}(_arguments...; _options...) = Loader.command({}, {variable}_path, _arguments...; _options...)\n",
                    jll.name
                ),
            };
        }
        Ok(text + "\nend\n")
    }
}
