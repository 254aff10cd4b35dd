//! The `[products]` of an imported recipe, and what Julia calls them.

use std::collections::BTreeMap;

use abismith_common::Result;
use abismith_platform::Platform;

use super::Losses;
use super::builds::ImportedBuild;
use super::declared::{DeclaredProduct, DeclaredProductKind};
use super::tables::{Entries, key};
use crate::author::{toml_list, toml_string};
use crate::util::names::{InnerPath, Name};

/// The values are TOML, by the product's name.
#[derive(Default)]
pub(super) struct JuliaProducts {
    pub(super) variables: BTreeMap<String, String>,
    pub(super) dlopen: BTreeMap<String, String>,
}

pub(super) fn table(build: &ImportedBuild<'_>, julia: &mut JuliaProducts, losses: &mut Losses) -> Result<Entries> {
    let (mut lists, mut searches) = (BTreeMap::<_, Vec<String>>::new(), Entries::new());
    for product in &build.call.products {
        let expanded = |texts: &[String]| Vec::from_iter(texts.iter().map(|text| expand(text, &build.platform)));
        let (names, variable) = (expanded(&product.names), toml_string(&product.variable));
        let Some(first) = names.first().filter(|_| product.kind != DeclaredProductKind::Framework) else {
            losses.add(format!("its product `{}` is left out, as it is a macOS framework", product.variable));
            continue;
        };
        let (kind, usual) = match product.kind {
            DeclaredProductKind::Library => ((0, "libraries"), first.strip_prefix("lib").unwrap_or(first).to_owned()),
            DeclaredProductKind::Executable => ((1, "executables"), first.clone()),
            _ => ((2, "files"), first.parse::<InnerPath>()?.to_string()),
        };
        let is_free = |name: &String| julia.variables.get(name).is_none_or(|other| *other == variable);
        let is_file = product.kind == DeclaredProductKind::File;
        // A program `one` keeps its name, and its library `libone` gives way.
        let is_of_program = product.kind == DeclaredProductKind::Library
            && (build.call.products.iter())
                .any(|it| it.kind == DeclaredProductKind::Executable && it.names.first() == Some(&usual));
        let has_usual_name = is_free(&usual) && !is_of_program && (is_file || usual.parse::<Name>().is_ok());
        let other_names = [product.variable.clone(), format!("{}-{}", product.variable, kind.1)];
        let other_name = other_names.into_iter().find(|name| is_free(name) && !(is_of_program && *name == usual));
        let name = other_name.filter(|_| !has_usual_name).unwrap_or(usual);
        let is_implied = has_usual_name && (product.kind != DeclaredProductKind::Library || first.starts_with("lib"));
        let folders = expanded(&product.folders).into_iter().map(|it| Ok(it.parse::<InnerPath>()?.to_string()));
        let search =
            [("names", names[usize::from(is_implied)..].to_vec()), ("folders", folders.collect::<Result<_>>()?)];
        let search =
            search.iter().filter(|(_, it)| !it.is_empty()).map(|(key, it)| format!("{key} = {}", toml_list(it)));
        let search = Vec::from_iter(search).join(", ");
        searches.extend((!search.is_empty()).then(|| (format!("find.{}", key(&name)), format!("{{ {search} }}"))));
        julia.dlopen.extend(dlopen_setting(product).map(|setting| (name.clone(), setting)));
        julia.variables.insert(name.clone(), variable);
        lists.entry(kind).or_default().push(name);
    }
    searches.dedup();
    Ok(lists.into_iter().map(|((_, key), names)| (key.to_owned(), toml_list(&names))).chain(searches).collect())
}

fn dlopen_setting(product: &DeclaredProduct) -> Option<String> {
    match product.stays_closed {
        true => Some("false".to_owned()),
        false => (!product.flags.is_empty()).then(|| toml_list(&product.flags)),
    }
}

/// Fills in the variables that BinaryBuilder allows in a product's path.
fn expand(text: &str, platform: &Platform) -> String {
    let (system, arch) = (platform.system(), platform.arch());
    let values = [
        ("target", platform.untagged().to_string()),
        ("nbits", arch.bits().to_string()),
        ("arch", arch.name().to_owned()),
        ("libdir", system.library_folder().to_owned()),
        ("bindir", "bin".to_owned()),
        ("prefix", ".".to_owned()),
    ];
    values.iter().fold(text.to_owned(), |text, (name, value)| {
        text.replace(&format!("${{{name}}}"), value).replace(&format!("${name}"), value)
    })
}
