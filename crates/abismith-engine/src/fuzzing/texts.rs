//! Symbols, logs, the strings that users type, and documents.

use std::fmt::Display;
use std::str::FromStr;

use abismith_abi::device::SyclTarget;
use abismith_abi::diagnose::{self, Libraries};
use abismith_abi::symbol::{self, CName, CxxName, Mangling, Prefixing};
use abismith_common::Error;
use abismith_platform::{DottedVersion, Platform, Selector};

use super::folder::FuzzFolder;
use super::{DEFINITIONS, PLATFORMS};
use crate::build::package::recorded::RecordedManifest;
use crate::ci::report::{self, LogSelection, Logs, Results};
use crate::distribute::{self, Outputs, Package, PackageRequest};
use crate::fetch::artifact::{self, Artifact};
use crate::fetch::remote::StoreAddress;
use crate::fetch::{Address, crates, pypi};
use crate::recipe::Recipe;
use crate::toolchain::Definitions;
use crate::util::catalog::{Catalog, Location};
use crate::util::digest::Sha256;
use crate::util::names::{Constraint, Glob, InnerPath, Name, Version};

/// One or two lines, each a mangled name, a demangled one or a C name. They are compared with each other.
pub fn symbol(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    let (first, second) = text.split_once('\n').unwrap_or((&text, &text));
    let readings = |line: &str| -> Vec<CxxName> {
        let (demangled, _) = (symbol::demangle(line), symbol::entity_key(line));
        let from_text = [Mangling::Itanium, Mangling::Microsoft].map(|it| CxxName::from_text(&demangled, it));
        CxxName::parse(line).into_iter().chain(from_text.into_iter().flatten()).collect()
    };
    let offers = readings(second);
    for wanted in readings(first) {
        let _ = (format!("{wanted} {wanted:#}"), wanted.key(), wanted.standard_library(), wanted.string_abi());
        symbol::best_match(&wanted, offers.iter().enumerate());
        offers.iter().for_each(|offered| drop(symbol::alias_hazards(&wanted, offered)));
    }
    for prefixing in [Prefixing::None, Prefixing::Underscore] {
        let [wanted, offered] = [first, second].map(|line| CName::parse(line, prefixing));
        let _ = (wanted.key(), wanted.difference(&offered));
    }
}

/// The output of a linker or a loader.
pub fn log(data: &[u8]) {
    let _ = diagnose::explain_log(&String::from_utf8_lossy(data), &Libraries::default());
}

/// Whatever is accepted must print as something that reads back the same.
fn read_back<T: FromStr + Display>(text: &str) -> Option<T> {
    let printed = text.parse::<T>().ok()?.to_string();
    let again = printed.parse::<T>().unwrap_or_else(|_| panic!("{text:?} prints as {printed:?}, which is refused"));
    assert_eq!(again.to_string(), printed, "{text:?}");
    Some(again)
}

/// A triple, a selector, a name, a version, a path, an address or a page of a package index.
pub fn text(data: &[u8]) {
    pypi::read_any_page(data);
    let text = &*String::from_utf8_lossy(data);
    if let Some(platform) = read_back::<Platform>(text) {
        let _ = (platform.best_match(DEFINITIONS.platforms()), DEFINITIONS.get(&platform));
    }
    let _ = read_back::<Selector>(text).map(|selector| PLATFORMS.iter().any(|platform| selector.selects(platform)));
    let _ = read_back::<Constraint>(text).map(|it| it.allows(&"1.2.3".parse().expect("it is a version")));
    let _ = read_back::<Glob>(text).map(|glob| glob.matches("lib/libone.so.1"));
    let _ = (read_back::<Name>(text), read_back::<Version>(text), read_back::<InnerPath>(text));
    let _ = (read_back::<DottedVersion>(text), read_back::<Sha256>(text), read_back::<SyclTarget>(text));
    let _ = (text.parse::<PackageRequest>(), text.parse::<Outputs>());
    let _ = (text.parse::<Address>().map(|it| it.join("a/b")), text.parse::<StoreAddress>().map(|it| it.to_string()));
}

/// Files whose names tell their kinds: recipes, artifacts and their locks, platforms, manifests, indexes and results.
pub fn document(data: &[u8]) {
    let folder = FuzzFolder::of(data);
    for path in &folder.files {
        let location = Location::Disk(path.clone());
        if path.ends_with("recipe.toml") {
            let Some(recipe) = accepted(Recipe::load(location)) else { continue };
            accepted(recipe.tools_are_locked());
            for platform in PLATFORMS.iter() {
                let _ = (accepted(recipe.resolve(platform)), accepted(recipe.variants(platform, &DEFINITIONS)));
            }
        } else if path.ends_with("Cargo.lock") {
            accepted(location.document().and_then(|lock| crates::pins(&lock)));
        } else if path.ends_with("manifest.json") {
            let _ = RecordedManifest::read_for_tarball(&path.with_extension("tar.zst"))
                .map(|it| it.map(|it| it.products()));
            accepted(Package::read(path));
        } else if path.ends_with("index.json") {
            accepted(location.read(u64::MAX).and_then(|bytes| distribute::read_any_index(&bytes)));
        } else if path.ends_with("results.json") {
            let mut results = Results::default();
            accepted(results.add_path(path));
            report::page("", &results, &Logs::gather(&results, LogSelection::default(), None));
        } else if path.ends_with("platforms/family.toml") {
            accepted(Definitions::load(&Catalog::built_in().preferring(folder.path())));
        } else if path.ends_with("artifact.toml") {
            let name = "artifact".parse().expect("it is a name");
            accepted(artifact::lock_is_current(&location));
            accepted(Artifact::load(&location, &name, &PLATFORMS[0], String::new())).map(|artifact| artifact.key());
        }
    }
}

/// The renderer panics at an excerpt that points outside its text or inside a character.
fn accepted<T>(result: Result<T, Error>) -> Option<T> {
    if let Err(Error { excerpt: Some(excerpt), .. }) = &result {
        assert!(excerpt.text.get(excerpt.span.clone()).is_some(), "{:?}", excerpt.span);
    }
    result.ok()
}
