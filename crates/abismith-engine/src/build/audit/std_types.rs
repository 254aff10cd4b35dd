//! Without Microsoft's SDK, only the standard types that were tested against its layout may cross a DLL's boundary.

use std::collections::BTreeSet;

use abismith_abi::binary::{Binary, Compiler, Symbol};
use abismith_abi::diagnose::{Code, Evidence, Finding};
use abismith_abi::symbol::{BuiltinType, CxxName, Mangling, Path, SymbolRole, Type};

use super::Rules;
use super::package::AuditedFile;

/// The types that docs/msvc.md lists as tested, and the helper types in their template arguments.
const TESTED: [&str; 15] = [
    "basic_string",
    "char_traits",
    "allocator",
    "vector",
    "shared_ptr",
    "weak_ptr",
    "unique_ptr",
    "default_delete",
    "complex",
    "function",
    "error_code",
    "error_condition",
    "error_category",
    "exception",
    "nullptr_t",
];

/// The file's binary, if it was compiled with this toolchain's stand-ins for Microsoft's standard types.
pub(super) fn with_stand_in_types<'f, 'a>(file: &'f AuditedFile<'a>, rules: &Rules) -> Option<&'f Binary<'a>> {
    file.linked().filter(|binary| rules.has_stand_in_sdk && !uses_microsoft_headers(binary))
}

pub(super) fn crossing<'f, 'a>(binary: &'f Binary<'a>) -> impl Iterator<Item = &'f Symbol<'a>> {
    // Our runtime itself calls a few functions of Microsoft's.
    binary.imports().chain(binary.exports()).filter(|symbol| !is_from_runtime(symbol))
}

pub(super) fn check(file: &AuditedFile<'_>, rules: &Rules) -> Option<Finding> {
    let (binary, path) = (with_stand_in_types(file, rules)?, &file.path);
    let evidence = crossing(binary).filter_map(|symbol| {
        let types = Some(untested_in(symbol.name)).filter(|types| !types.is_empty())?;
        let mut site =
            if symbol.is_defined() { Evidence::for_export(path, symbol) } else { Evidence::for_import(path, symbol) };
        site.difference = Some(format!("it has {}", listed(&types)));
        Some(site)
    });
    Some(Vec::from_iter(evidence)).filter(|evidence| !evidence.is_empty()).map(|evidence| finding(path, evidence))
}

pub(super) fn finding(path: &str, evidence: Vec<Evidence>) -> Finding {
    let types = listed(&evidence.iter().flat_map(|site| untested_in(&site.wanted)).collect());
    Finding::build_error(Code::UntestedStdType, path, format!("{path} passes {types} across its boundary"))
        .with_evidence(evidence)
        .note("without Microsoft's SDK, only the standard types that docs/msvc.md lists have Microsoft's layout")
        .help("keep it out of the interface, or build with --msvc-sdk")
}

fn is_from_runtime(symbol: &Symbol<'_>) -> bool {
    symbol.library.is_some_and(|dll| ["vcruntime", "msvcp"].iter().any(|start| dll.to_lowercase().starts_with(start)))
}

/// Either sign is enough: Microsoft's linker marks its output, and only Microsoft's headers import class members from
/// its C++ runtime.
fn uses_microsoft_headers(binary: &Binary<'_>) -> bool {
    let mut from_runtime = binary.imports().filter(|symbol| is_from_runtime(symbol));
    binary.compiler == Some(Compiler::Msvc)
        || from_runtime.any(|symbol| CxxName::parse(symbol.name).is_some_and(|name| name.member.is_some()))
}

fn listed(types: &BTreeSet<String>) -> String {
    types.iter().map(|name| format!("std::{name}")).collect::<Vec<_>>().join(", ")
}

/// The untested types in a symbol, without `std::`.
pub(super) fn untested_in(symbol: &str) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    let Some(name) = CxxName::parse(symbol).filter(|name| name.mangling == Mangling::Microsoft) else { return found };
    // The symbol's own path names a class if the symbol is a member or one of the class's tables.
    if name.member.is_some() || name.role != SymbolRole::Function {
        found.extend(untested_class(&name.path));
    }
    name.visit_types(&mut |inner| {
        if let Type::Named(_, path) = inner {
            found.extend(untested_class(path));
        }
    });
    found
}

fn untested_class(path: &Path) -> Option<String> {
    let mut parts: Vec<&Path> = path.ancestry().collect();
    parts.pop().filter(|outermost| outermost.identifier.as_str() == Some("std"))?;
    let is_libcxx = parts.pop_if(|part| part.identifier.as_str() == Some("__1")).is_some();
    let class = parts.pop()?;
    let name = class.identifier.as_str()?;
    let element = class.arguments.iter().flatten().next();
    match (name, element) {
        // These share a name with a tested type, but have a different layout or were not tested.
        ("vector", Some(Type::Builtin(BuiltinType("bool")))) => Some("vector<bool>".to_owned()),
        ("basic_string", Some(Type::Builtin(BuiltinType(unit)))) if *unit != "char" => {
            Some(format!("basic_string<{unit}>"))
        }
        // libc++ puts a deleter that has a state after the pointer, and Microsoft puts it before.
        ("unique_ptr", _) if !is_libcxx && !has_default_deleter(class) => Some("unique_ptr<T, D>".to_owned()),
        _ => (is_libcxx || !TESTED.contains(&name)).then(|| name.to_owned()),
    }
}

fn has_default_deleter(unique_ptr: &Path) -> bool {
    let deleter = unique_ptr.arguments.iter().flatten().nth(1);
    matches!(deleter, Some(Type::Named(_, path)) if path.identifier.as_str() == Some("default_delete"))
}
