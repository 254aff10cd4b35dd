//! Checks that no unversioned import names a function that was added to glibc after the floor.
//!
//! A shared library may leave a symbol undefined, and then records no version for it. If the toolchain links against
//! stubs and runs on a newer glibc, such an import resolves here but fails on the floor's glibc.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use abismith_abi::binary::{Binding, FileStore, Symbol};
use abismith_abi::diagnose::{Code, Evidence, Finding, split_version};
use abismith_common::{Mounts, Result};
use abismith_platform::DottedVersion;

use super::package::{AuditedFile, AuditedPackage, is_loadable_library};
use super::{AuditContext, Rules};
use crate::util::files::Tree;

pub(super) fn check(
    package: &AuditedPackage<'_>,
    files: &Mounts,
    rules: &Rules,
    context: &AuditContext,
) -> Result<Vec<Finding>> {
    let mut wanted: HashSet<&str> = package.binaries.iter().flat_map(unversioned_imports).map(|it| it.name).collect();
    let Some(floor) = rules.glibc.as_ref().filter(|_| !wanted.is_empty()) else { return Ok(Vec::new()) };
    let store = FileStore::default();
    let read = |path: &Path| AuditedFile::read(&store, &files.resolve(path)?, "").ok();

    let places = context.runtime_folders.iter().flat_map(|folder| ["libc.so.6", "libm.so.6"].map(|it| folder.join(it)));
    let glibc: Vec<AuditedFile<'_>> = places.filter_map(|path| read(&path)).collect();
    let mut first_versions = HashMap::<&str, DottedVersion>::new();
    for symbol in glibc.iter().filter_map(AuditedFile::linked).flat_map(|library| library.exports()) {
        let version = symbol.version.filter(|_| wanted.contains(symbol.name)).and_then(|it| split_version(it.name).1);
        if let Some(version) = version.filter(|it| first_versions.get(symbol.name).is_none_or(|first| it < first)) {
            first_versions.insert(symbol.name, version);
        }
    }
    wanted.retain(|name| first_versions.get(name).is_some_and(|first| first > floor));
    if wanted.is_empty() {
        return Ok(Vec::new());
    }

    // Another library may have its own function of that name, as libbsd has strlcpy.
    let mut others = Vec::new();
    for dependency in context.runtime_dependencies() {
        let paths = Tree::scan_all(&dependency.folder)?.0.into_keys().filter(|path| is_loadable_library(path));
        others.extend(paths.filter_map(|path| read(path.as_ref())));
    }
    for symbol in package.binaries.iter().chain(&others).filter_map(AuditedFile::linked).flat_map(|it| it.exports()) {
        wanted.remove(symbol.name);
    }

    let check = |file: &AuditedFile<'_>| {
        let symbols: Vec<_> = unversioned_imports(file).filter(|symbol| wanted.contains(symbol.name)).collect();
        let newest = symbols.iter().map(|symbol| &first_versions[symbol.name]).max()?;
        let message = format!("{} needs GLIBC_{newest}, but the floor is GLIBC_{floor}", file.path);
        let finding = Finding::build_error(Code::SymbolVersion, &file.path, message)
            .with_evidence(symbols.iter().map(|symbol| Evidence::for_import(&file.path, symbol)));
        Some(finding.help(format!("do without these symbols, or set `glibc` under [build] to {newest} or more")))
    };
    Ok(package.binaries.iter().filter_map(check).collect())
}

fn unversioned_imports<'f, 'a>(file: &'f AuditedFile<'a>) -> impl Iterator<Item = &'f Symbol<'a>> {
    let imports = file.linked().into_iter().flat_map(|binary| binary.imports());
    imports.filter(|symbol| symbol.version.is_none() && symbol.binding == Binding::Strong)
}
