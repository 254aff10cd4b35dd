//! Checks a library's C++ interface: its ABI, its standard library, its string ABI, and whether it is allowed at all.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use abismith_abi::binary::{Binding, IMPORT_PREFIX, Symbol, SymbolKind, Visibility};
use abismith_abi::diagnose::{Code, Evidence, Finding, StringBoundary, is_interface, string_boundary};
use abismith_abi::symbol::{CxxName, Mangling, StandardLibrary, StringAbi, strip_import};
use abismith_common::Mounts;
use abismith_platform::{Platform, System};

use super::Rules;
use super::package::AuditedFile;
use crate::build::package::is_library;

/// The resolved paths of the products with `abi = "c"`, as a product may be a symbolic link.
pub(super) fn c_libraries(files: &Mounts, rules: &Rules) -> HashSet<PathBuf> {
    let system = rules.platform.system();
    let folder = Path::new(system.library_folder());
    let is_product = |path: &PathBuf| rules.c_abi.iter().any(|name| is_library(&path.to_string_lossy(), name, system));
    let paths = files.names(folder).into_iter().map(|name| folder.join(name));
    paths.filter(is_product).filter_map(|path| files.resolve(path)).collect()
}

pub(super) fn check(file: &AuditedFile<'_>, rules: &Rules) -> Option<Finding> {
    if !file.is_library() {
        return None;
    }
    let strings = || match tagged_string_abi(rules) {
        Some(ours) => check_string_abi(file, ours, rules),
        None => check_untagged_string_abi(file, rules),
    };
    check_callable(file, rules).or_else(strings)
}

/// The symbols that a caller can link to. An import library has two for each export, and only the first is kept.
fn exports<'f, 'a>(file: &'f AuditedFile<'a>) -> impl Iterator<Item = &'f Symbol<'a>> {
    let mut seen = HashSet::new();
    let all = file.binaries().flat_map(|binary| binary.exports()).filter(|it| it.visibility == Visibility::Public);
    all.filter(move |symbol| seen.insert(strip_import(symbol.name).0))
}

fn cxx_interface<'f, 'a>(file: &'f AuditedFile<'a>) -> impl Iterator<Item = (&'f Symbol<'a>, CxxName)> {
    exports(file)
        .filter_map(|symbol| Some((symbol, CxxName::parse(symbol.name).filter(|it| is_interface(symbol, it))?)))
}

/// Ignores the few C exports that even a pure C++ library has for the loader and the compiler, as they are not an API.
pub(super) fn has_c_api(file: &AuditedFile<'_>) -> bool {
    file.binaries().any(|binary| {
        let functions = binary.exports().filter(|it| it.binding == Binding::Strong && it.kind != SymbolKind::Data);
        functions.filter(|symbol| Mangling::from_symbol(symbol.name).is_none()).any(|symbol| {
            let name = symbol.name.trim_start_matches(IMPORT_PREFIX);
            let name = name.strip_prefix('_').filter(|_| binary.prefixes_underscore()).unwrap_or(name);
            name.starts_with(|c: char| c.is_ascii_alphabetic()) && !name.starts_with("DllMain")
        })
    })
}

/// A library that offers only C++, and of a kind that the platform's compiler cannot call.
pub(super) fn check_callable(file: &AuditedFile<'_>, rules: &Rules) -> Option<Finding> {
    if has_c_api(file) { None } else { check_cxx_abi(file, rules).or_else(|| check_standard_library(file, rules)) }
}

fn check_cxx_abi(file: &AuditedFile<'_>, rules: &Rules) -> Option<Finding> {
    let (platform, path) = (&rules.platform, &file.path);
    let (mangling, theirs, ours, system) = match platform.system() {
        System::WindowsMingw => (Mangling::Microsoft, "Microsoft's", "MinGW's", System::WindowsMsvc),
        System::WindowsMsvc => (Mangling::Itanium, "MinGW's", "Microsoft's", System::WindowsMingw),
        _ => return None,
    };
    exports(file).find(|symbol| Mangling::from_symbol(symbol.name) == Some(mangling))?;
    // Microsoft's compiler gives string literals mangled names even in C, and those do not parse.
    let mut mangled: Vec<_> = cxx_interface(file).collect();
    if mangled.is_empty() || mangled.iter().any(|(_, name)| name.mangling != mangling) {
        return None;
    }
    mangled.sort_by_key(|(symbol, _)| symbol.name.len());
    let message = format!("{path} offers only C++ in {theirs} ABI, but {platform} uses {ours}");
    let finding = Finding::error(Code::CxxAbiMismatch, path, message)
        .needs_shim("the ABIs differ on classes, exceptions and the standard library")
        .help(format!("build for {} instead", Platform::new(platform.arch(), system)))
        .help(format!("if that build exports a C API, programs for {platform} can call it"));
    Some(finding.with_evidence(mangled.iter().map(|(symbol, _)| Evidence::for_export(path, symbol))))
}

fn check_standard_library(file: &AuditedFile<'_>, rules: &Rules) -> Option<Finding> {
    let ours = standard_library(rules).filter(|_| rules.platform.system() != System::WindowsMsvc)?;
    let foreign = cxx_interface(file).filter_map(|(symbol, name)| Some((symbol, name.standard_library()?)));
    let foreign: Vec<_> = foreign.filter(|(_, library)| *library != ours).collect();
    let (path, (_, theirs)) = (&file.path, foreign.first()?);
    let message = format!("{path} has types of {theirs} in its interface, but {} uses {ours}", rules.platform);
    let finding = Finding::build_error(Code::CxxStdlibMismatch, path, message).help(format!("build it with {ours}"));
    Some(finding.with_evidence(foreign.iter().map(|(symbol, _)| Evidence::for_export(path, symbol))))
}

fn standard_library(rules: &Rules) -> Option<StandardLibrary> {
    rules.cxx_library.as_ref()?.kind
}

fn tagged_string_abi(rules: &Rules) -> Option<StringAbi> {
    rules.platform.tag("cxxstring_abi").map(|tag| if tag == "cxx03" { StringAbi::Old } else { StringAbi::New })
}

/// The string ABI that the toolchain compiles for.
pub(super) fn toolchain_string_abi(rules: &Rules) -> Option<StringAbi> {
    let is_libstdcxx = standard_library(rules) == Some(StandardLibrary::Libstdcxx);
    tagged_string_abi(rules).or(is_libstdcxx.then_some(StringAbi::New))
}

/// If a library's interface uses a single string ABI other than `expected`, returns it and the symbols that show it.
fn unexpected_string_abi(file: &AuditedFile<'_>, expected: Option<StringAbi>) -> Option<(StringAbi, Vec<Evidence>)> {
    let abi = match string_boundary(file.binaries()) {
        StringBoundary::Old => StringAbi::Old,
        StringBoundary::New => StringAbi::New,
        StringBoundary::Neutral | StringBoundary::Both => return None,
    };
    if expected == Some(abi) {
        return None;
    }
    let showing = cxx_interface(file).filter(|(_, name)| name.string_abi() == Some(abi));
    let evidence: Vec<_> = showing.map(|(symbol, _)| Evidence::for_export(&file.path, symbol)).collect();
    (!evidence.is_empty()).then_some((abi, evidence))
}

/// A string ABI's name, its tag and its value of `_GLIBCXX_USE_CXX11_ABI`.
fn string_abi_names(abi: StringAbi) -> (&'static str, &'static str, u8) {
    if abi == StringAbi::Old { ("old", "cxx03", 0) } else { ("new", "cxx11", 1) }
}

pub(super) fn check_string_abi(file: &AuditedFile<'_>, ours: StringAbi, rules: &Rules) -> Option<Finding> {
    let (theirs, evidence) = unexpected_string_abi(file, Some(ours))?;
    let ((their_age, their_tag, _), (our_age, _, our_value), path) =
        (string_abi_names(theirs), string_abi_names(ours), &file.path);
    let message = format!(
        "{path} has libstdc++'s {their_age} strings in its interface, but {} uses the {our_age}",
        rules.platform
    );
    let finding = Finding::build_error(Code::Cxx11StringAbi, path, message)
        .help(format!("build it with -D_GLIBCXX_USE_CXX11_ABI={our_value}, or use the triple's {their_tag} variant"));
    Some(finding.with_evidence(evidence))
}

fn check_untagged_string_abi(file: &AuditedFile<'_>, rules: &Rules) -> Option<Finding> {
    let (abi, evidence) = unexpected_string_abi(file, None)?;
    let ((age, tag, _), path) = (string_abi_names(abi), &file.path);
    let message =
        format!("{path} has libstdc++'s {age} strings in its interface, but {} does not say so", rules.platform);
    let finding = Finding::build_error(Code::Cxx11StringAbi, path, message)
        .note("a caller with the other string ABI will pick this tarball, and fail to link")
        .help(format!("expand the recipe over the string ABI, so that this one is tagged {tag}"));
    Some(finding.with_evidence(evidence).warning())
}

/// Reports the C++ exports of a shared library that the recipe declares with `abi = "c"`.
pub(super) fn check_only_c_exports(file: &AuditedFile<'_>, rules: &Rules) -> Option<Finding> {
    file.linked().filter(|_| file.is_library())?;
    let (path, system) = (&file.path, rules.platform.system());
    let mangled: Vec<_> = exports(file).filter(|symbol| Mangling::from_symbol(symbol.name).is_some()).collect();
    let advice = match system {
        System::WindowsMingw | System::WindowsMsvc => "mark only the C functions __declspec(dllexport)",
        System::MacOs => "list the C functions with -Wl,-exported_symbols_list",
        _ => {
            "list the C functions with -Wl,--version-script: hidden visibility still exports the standard library's templates"
        }
    };
    (!mangled.is_empty()).then(|| {
        Finding::build_error(Code::CxxExport, path, format!("{path} has `abi = \"c\"`, but exports C++ names"))
            .with_evidence(mangled.iter().map(|symbol| Evidence::for_export(path, symbol)))
            .help(advice)
    })
}
