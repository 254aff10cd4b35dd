//! The part of a name that no ABI, library version or overload changes.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::limits::MAX_LENGTH;
use super::{CxxName, Identifier, Mangling, Path, itanium};

/// A hash of a symbol's role and qualified name, without versioned namespaces, template arguments or ABI tags.
///
/// Names with different keys are always unrelated. Names with the same key may be unrelated too.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EntityKey(u64);

/// The key of a mangled symbol. Cheaper than parsing it, as an Itanium name's parameters are not read.
pub fn entity_key(symbol: &str) -> Option<EntityKey> {
    match Mangling::split(symbol).filter(|_| symbol.len() <= MAX_LENGTH)? {
        (Mangling::Itanium, mangled) => itanium::parse_without_parameters(mangled),
        (Mangling::Microsoft, _) => CxxName::parse(symbol),
    }
    .map(|name| name.key())
}

impl CxxName {
    pub fn key(&self) -> EntityKey {
        let mut hasher = DefaultHasher::new();
        self.role.hash(&mut hasher);
        hash_path(&self.path, &mut hasher);
        EntityKey(hasher.finish())
    }

    /// Words that any symbol with the same key spells out, in either mangling.
    pub fn key_words(&self) -> Vec<&str> {
        let is_abbreviated = |word: &str| matches!(word, "std" | "allocator") || word.starts_with("basic_");
        stable_parts(&self.path).filter_map(|(_, stem)| stem).filter(|word| !is_abbreviated(word)).collect()
    }
}

pub(super) fn hash_path(path: &Path, hasher: &mut DefaultHasher) {
    for (part, stem) in stable_parts(path) {
        std::mem::discriminant(&part.identifier).hash(hasher);
        stem.hash(hasher);
        match &part.identifier {
            Identifier::Operator(operator) => operator.hash(hasher),
            Identifier::LiteralOperator(suffix) => suffix.hash(hasher),
            Identifier::Enclosing(function) => hash_path(&function.path, hasher),
            _ => {}
        }
    }
}

/// The parts of a path that stay the same across versions, innermost first, each with its name without any version.
pub(super) fn stable_parts(path: &Path) -> impl Iterator<Item = (&Path, Option<&str>)> {
    parts(path).filter_map(|(part, stability)| match stability {
        StablePart::Whole => Some((part, part.identifier.as_str())),
        StablePart::Stem(stem) => Some((part, Some(stem))),
        StablePart::Nothing => None,
    })
}

/// The namespaces of a path that look like versions, outermost first.
pub(super) fn versioned_namespaces(path: &Path) -> Vec<&str> {
    let versioned = parts(path).filter(|(_, stability)| *stability != StablePart::Whole);
    let mut names: Vec<&str> = versioned.filter_map(|(part, _)| part.identifier.as_str()).collect();
    names.reverse();
    names
}

/// How much of one part of a path stays the same across versions.
#[derive(PartialEq)]
enum StablePart<'a> {
    Whole,
    Stem(&'a str),
    Nothing,
}

fn parts(path: &Path) -> impl Iterator<Item = (&Path, StablePart<'_>)> {
    let first_possible_namespace = match path.identifier {
        Identifier::Constructor | Identifier::Destructor | Identifier::Conversion(_) => 2,
        _ => 1,
    };
    path.ancestry().enumerate().map(move |(index, part)| match part.identifier.as_str() {
        Some(name) if index >= first_possible_namespace && part.arguments.is_none() => {
            (part, namespace_stability(name, part.scope.as_deref()))
        }
        _ => (part, StablePart::Whole),
    })
}

/// No mangling marks a namespace as inline, or even tells it from a class, so this goes by how versions are spelled.
fn namespace_stability<'a>(name: &'a str, parent: Option<&Path>) -> StablePart<'a> {
    let is_outermost = parent.is_none();
    if matches!(name, "__fs" | "__exception_ptr" | "__debug" | "__Cr") && !is_outermost {
        return StablePart::Nothing;
    }
    if !name.ends_with(|c: char| c.is_ascii_digit()) {
        return StablePart::Whole;
    }
    let (stem, version) = name.split_at(name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '_').len());
    let word = stem.rsplit('_').next().unwrap_or(stem);
    let is_lowercase = !stem.starts_with(|c: char| c.is_ascii_uppercase());
    let says_version = ["", "v", "V", "ver", "version", "abi", "lts", "cxx", "ndk"].contains(&word);
    // A class may be numbered too, as `Iso180005` is.
    let is_dated = version.len() >= "YYYYMM".len() && (is_lowercase || version.trim_matches('_').starts_with("20"));
    let has_several_numbers = version.trim_start_matches('_').contains('_');
    let is_numbered_release = version.starts_with('_') && (is_lowercase || has_several_numbers);
    if is_outermost && says_version && word.len() < stem.len() {
        StablePart::Stem(stem[..stem.len() - word.len()].trim_end_matches('_'))
    } else if is_outermost && (says_version || is_numbered_release) {
        StablePart::Stem(stem)
    } else if !is_outermost && (says_version && is_lowercase || stem == "V" || is_dated || has_several_numbers) {
        StablePart::Nothing
    } else {
        StablePart::Whole
    }
}
