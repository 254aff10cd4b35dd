//! The symbols that share an [`super::EntityKey`]: overloads, and the instances of a template.
//!
//! A library can have thousands under one key, and comparing each with each wanted name would take quadratic time.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::key::hash_path;
use super::{CxxName, Type};

const MAX_COMPARED: usize = 128;

pub struct SimilarNames<T> {
    all: Vec<(T, CxxName)>,
    /// Empty while there are few enough to compare them all.
    by_outline: HashMap<u64, Vec<usize>>,
}

impl<T> SimilarNames<T> {
    /// Each symbol comes with a value by which the caller identifies it. Symbols that do not parse are left out.
    pub fn new<'a>(symbols: impl IntoIterator<Item = (T, &'a str)>) -> Self {
        let parse = |(attached, symbol)| Some((attached, CxxName::parse(symbol)?));
        let (all, mut by_outline): (Vec<_>, HashMap<_, Vec<_>>) =
            (symbols.into_iter().filter_map(parse).collect(), HashMap::new());
        if all.len() > MAX_COMPARED {
            for (place, (_, name)) in all.iter().enumerate() {
                outlines(name).into_iter().for_each(|outline| by_outline.entry(outline).or_default().push(place));
            }
        }
        Self { all, by_outline }
    }

    /// The names that are worth comparing with `wanted`, in their original order.
    pub fn candidates_for(&self, wanted: &CxxName) -> Vec<&(T, CxxName)> {
        let alike = || outlines(wanted).iter().find_map(|outline| self.by_outline.get(outline));
        match (self.all.len() > MAX_COMPARED).then(alike).flatten() {
            Some(places) => places.iter().take(MAX_COMPARED).map(|place| &self.all[*place]).collect(),
            None => self.all.iter().take(MAX_COMPARED).collect(),
        }
    }
}

/// Two hashes of a name: one of its template arguments and parameters, and one of its template arguments alone.
fn outlines(name: &CxxName) -> [u64; 2] {
    let mut hasher = DefaultHasher::new();
    name.path.visit_types(&mut |inner| hash_type(inner, &mut hasher));
    let of_arguments = hasher.finish();
    let parameters = name.signature.as_ref().map_or(&[][..], |signature| &signature.parameters);
    parameters.len().hash(&mut hasher);
    parameters.iter().for_each(|parameter| parameter.visit(&mut |inner| hash_type(inner, &mut hasher)));
    [hasher.finish(), of_arguments]
}

/// Leaves out the differences that a [`super::likeness::TypeComparison`] ignores or treats as slight.
fn hash_type(ty: &Type, hasher: &mut DefaultHasher) {
    match ty {
        Type::Builtin(builtin) => match builtin.0 {
            "void" => {}
            "long" | "long long" => "int".hash(hasher),
            "unsigned long" | "unsigned long long" => "unsigned int".hash(hasher),
            "wchar_t" => "unsigned short".hash(hasher),
            "char8_t" => "char".hash(hasher),
            other => other.hash(hasher),
        },
        Type::Named(_, path) => hash_path(path, hasher),
        Type::Entity(name) => hash_path(&name.path, hasher),
        Type::Value(0) | Type::Qualified(..) => {}
        Type::Value(value) => (*value as i32).hash(hasher),
        _ => std::mem::discriminant(ty).hash(hasher),
    }
}
