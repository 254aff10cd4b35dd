//! Apple's text stubs for libraries: YAML up to version 4, JSON in version 5.

use std::rc::Rc;

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value;

use super::{
    Binary, BinaryFormat, BinaryKind, Contents, Cpu, FileStore, NeedKind, NeededLibrary, Os, ParseResult, Symbol,
    SymbolState, Target, bytes, format_error,
};

const MAX_TARGETS: usize = 64;

/// The names under one key. Empty `targets` means all targets. A target is `arm64-macos`, or just `arm64`.
struct SymbolList {
    targets: Rc<[String]>,
    key: String,
    names: Vec<String>,
}

/// The first library in the file, with the exports of those that are inlined after it.
#[derive(Default)]
struct Stub {
    targets: Vec<String>,
    /// Before version 4, one platform applies to every target.
    platform: Option<String>,
    install_names: Vec<String>,
    symbol_lists: Vec<SymbolList>,
}

pub(super) fn recognises(data: &[u8]) -> bool {
    data.starts_with(b"--- !tapi-tbd")
        || data.starts_with(b"---\narchs:")
        || data.starts_with(b"{") && bytes::contains(data, "\"tapi_tbd_version\"")
}

pub(super) fn parse<'a>(store: &'a FileStore, data: &'a [u8]) -> ParseResult<Contents<'a>> {
    let stub =
        if data.starts_with(b"{") { read_json(&serde_json::from_slice(data)?) } else { read_yaml(store.text(data))? };
    if stub.targets.is_empty() || stub.install_names.is_empty() {
        return Err(format_error("this text stub lacks its targets or its install name"));
    }
    let counts = [stub.targets.len()].into_iter().chain(stub.symbol_lists.iter().map(|list| list.targets.len()));
    if counts.max() > Some(MAX_TARGETS) {
        return Err(format_error(format!("this text stub has more than the limit of {MAX_TARGETS} targets")));
    }
    let slice = |target: &String| Ok(Contents::Binary(Box::new(library(store, &stub, target)?)));
    stub.targets.iter().map(slice).collect::<ParseResult<_>>().map(Contents::Universal)
}

fn library<'a>(store: &'a FileStore, stub: &Stub, target_name: &str) -> ParseResult<Binary<'a>> {
    let (cpu, platform) = target_name.split_once('-').unwrap_or((target_name, ""));
    let mut target = Target::for_cpu_named(cpu);
    target.os = match &stub.platform {
        Some(old) if matches!(target.cpu, Cpu::X86 | Cpu::X86_64) => {
            Os::from_apple_name(&format!("{old}-simulator")).or_else(|| Os::from_apple_name(old))
        }
        Some(old) => Os::from_apple_name(old),
        None => Os::from_apple_name(platform),
    };
    let mut binary = Binary::new(BinaryFormat::MachO, BinaryKind::SharedLibrary, target);
    binary.soname = stub.install_names.first().map(|name| store.keep(name.clone()));
    let applies = |list: &&SymbolList| list.targets.is_empty() || list.targets.iter().any(|t| t == target_name);
    for SymbolList { key, names, .. } in stub.symbol_lists.iter().filter(applies) {
        let prefixes: &[&str] = match key.replace('_', "-").as_str() {
            "symbols" | "weak-symbols" | "weak-def-symbols" | "thread-local-symbols" => &[""],
            "global" | "weak" | "thread-local" => &[""],
            "objc-classes" | "objc-class" => &["_OBJC_CLASS_$_", "_OBJC_METACLASS_$_"],
            "objc-eh-types" | "objc-eh-type" => &["_OBJC_EHTYPE_$_"],
            "objc-ivars" | "objc-ivar" => &["_OBJC_IVAR_$_"],
            "re-exports" | "libraries" | "names" => {
                store.charge(names.len() * (size_of::<NeededLibrary<'_>>() + stub.install_names.len()))?;
                let elsewhere = names.iter().filter(|name| !stub.install_names.contains(name));
                binary
                    .needed
                    .extend(elsewhere.map(|name| NeededLibrary::new(store.keep(name.clone()), NeedKind::Reexported)));
                continue;
            }
            _ => continue,
        };
        let spellings = names.iter().flat_map(|name| prefixes.iter().map(move |prefix| format!("{prefix}{name}")));
        for name in spellings {
            binary.symbols.push(store.charge_symbol(Symbol::new(store.keep(name), SymbolState::Defined))?);
        }
    }
    Ok(binary)
}

/// One library, in the YAML of versions 1 to 4.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct YamlLibrary {
    #[serde(alias = "archs")]
    targets: Vec<String>,
    platform: Option<String>,
    install_name: Option<String>,
    reexported_libraries: Option<Vec<YamlSection>>,
    exports: Option<Vec<YamlSection>>,
    reexports: Option<Vec<YamlSection>>,
}

/// Lists of names by their keys, beside the targets that they are for.
type YamlSection = IndexMap<String, Option<Vec<String>>>;

fn read_yaml(text: &str) -> ParseResult<Stub> {
    // Without anchors, memory use is proportional to the stub's size. The other limits are lifted because a framework's
    // stub has a great many names.
    let budget = serde_saphyr::budget! {
        max_anchors: 0,
        max_events: usize::MAX,
        max_nodes: usize::MAX,
        max_documents: usize::MAX,
        max_total_scalar_bytes: usize::MAX,
    };
    let options = serde_saphyr::options! { budget: budget, with_snippet: false, strict_indentation: false };
    let libraries: Vec<YamlLibrary> = serde_saphyr::from_multiple_with_options(text, options).map_err(|error| {
        format_error(format!(
            "this text stub is not valid: {}",
            error.render_with_formatter(&serde_saphyr::UserMessageFormatter)
        ))
    })?;
    let mut stub = Stub::default();
    for library in libraries {
        if stub.targets.is_empty() {
            (stub.targets, stub.platform) = (library.targets, library.platform);
        }
        stub.install_names.extend(library.install_name);
        let sections = [library.reexported_libraries, library.exports, library.reexports].into_iter().flatten();
        for mut section in sections.flatten() {
            let targets = section.shift_remove("targets").or_else(|| section.shift_remove("archs"));
            let targets: Rc<[String]> = targets.flatten().unwrap_or_default().into();
            let list = |(key, names): (_, Option<_>)| SymbolList {
                targets: Rc::clone(&targets),
                key,
                names: names.unwrap_or_default(),
            };
            stub.symbol_lists.extend(section.into_iter().map(list));
        }
    }
    Ok(stub)
}

fn read_json(file: &Value) -> Stub {
    fn items(list: &Value) -> impl Iterator<Item = &Value> {
        list.as_array().into_iter().flatten()
    }
    fn strings<'v>(values: impl Iterator<Item = &'v Value>) -> Vec<String> {
        values.filter_map(Value::as_str).map(str::to_owned).collect()
    }
    let main = &file["main_library"];
    let mut stub =
        Stub { targets: strings(items(&main["target_info"]).map(|info| &info["target"])), ..Stub::default() };
    for library in std::iter::once(main).chain(items(&file["libraries"])) {
        stub.install_names.extend(strings(items(&library["install_names"]).map(|entry| &entry["name"])));
        let headings = ["exported_symbols", "reexported_symbols", "reexported_libraries"];
        for group in headings.iter().flat_map(|heading| items(&library[heading])) {
            let tables = [group, &group["data"], &group["text"]];
            let targets: Rc<[String]> = strings(items(&group["targets"])).into();
            for (key, names) in tables.into_iter().filter_map(Value::as_object).flatten() {
                let targets = Rc::clone(&targets);
                stub.symbol_lists.push(SymbolList { targets, key: key.clone(), names: strings(items(names)) });
            }
        }
    }
    stub
}
