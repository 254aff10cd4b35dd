//! Finds the definitions that an undefined reference may have been meant to bind to.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::rc::Rc;

use elsa::FrozenMap;

use super::name_index::NameIndex;
use super::unit::{SymbolInUnit, UndefinedReference, Unit};
use crate::binary::IMPORT_PREFIX;
use crate::symbol::{CName, CxxName, EntityKey, Mangling, Prefixing, SimilarNames, entity_key};

pub(super) struct DefinitionIndex<'a> {
    defined: Vec<SymbolInUnit<'a>>,
    /// The names of `defined` in order, followed by the names of the undefined symbols.
    names: Vec<&'a str>,
    by_spelling: NameIndex<&'a str>,
    by_entity: NameIndex<EntityKey>,
    /// Caches the results of `by_entity`, with their names parsed.
    similar_names: FrozenMap<EntityKey, Box<SimilarNames<usize>>>,
    by_c_identifier: NameIndex<String>,
    by_class: NameIndex<String>,
    by_c_key: OnceCell<HashMap<String, Vec<usize>>>,
}

impl<'a> DefinitionIndex<'a> {
    pub(super) fn new(units: Vec<Rc<Unit<'a>>>) -> Self {
        let all = || units.iter().flat_map(|unit| unit.binary.symbols.iter().map(move |symbol| (unit, symbol)));
        let defined: Vec<_> =
            all().filter(|(_, it)| it.is_defined()).map(|(unit, it)| SymbolInUnit::new(unit, it)).collect();
        let referred = all().filter(|(_, symbol)| !symbol.is_defined()).map(|(_, symbol)| symbol.name);
        let names = defined.iter().map(|definition| definition.symbol.name).chain(referred).collect();
        let (by_spelling, by_entity, similar_names, by_c_identifier, by_class, by_c_key) = Default::default();
        Self { defined, names, by_spelling, by_entity, similar_names, by_c_identifier, by_class, by_c_key }
    }

    fn at_positions(&self, positions: Vec<usize>) -> impl Iterator<Item = &SymbolInUnit<'a>> + use<'_, 'a> {
        positions.into_iter().filter_map(|position| self.defined.get(position))
    }

    /// Definitions with exactly this name, with or without `__imp_`, exported or not.
    pub(super) fn with_name(&self, name: &'a str) -> impl Iterator<Item = &SymbolInUnit<'a>> {
        let plain = |name: &'a str| name.trim_start_matches(IMPORT_PREFIX);
        self.at_positions(self.by_spelling.find(&self.names, &plain(name), &[], |name| Some(plain(name))))
    }

    /// C++ definitions of the same qualified name, exported or not.
    pub(super) fn entities(&self, wanted: &CxxName) -> Vec<(&SymbolInUnit<'a>, &CxxName)> {
        let key = wanted.key();
        let similar_names = self.similar_names.get(&key).unwrap_or_else(|| {
            let positions = self.by_entity.find(&self.names, &key, &wanted.key_words(), entity_key);
            let defined =
                positions.into_iter().filter_map(|position| Some((position, self.defined.get(position)?.symbol.name)));
            self.similar_names.insert(key, Box::new(SimilarNames::new(defined)))
        });
        similar_names
            .candidates_for(wanted)
            .into_iter()
            .map(|(position, name)| (&self.defined[*position], name))
            .collect()
    }

    /// Exported C definitions whose names are like `identifier`.
    pub(super) fn c_names(&self, identifier: &str) -> impl Iterator<Item = &SymbolInUnit<'a>> {
        let index = self.by_c_key.get_or_init(|| {
            let mut index: HashMap<_, Vec<_>> = HashMap::new();
            let is_c = |definition: &SymbolInUnit<'_>| {
                definition.is_exported() && Mangling::from_symbol(definition.symbol.name).is_none()
            };
            for (position, definition) in self.defined.iter().enumerate().filter(|(_, definition)| is_c(definition)) {
                index.entry(definition.c_name().key()).or_default().push(position);
            }
            index
        });
        self.at_positions(index.get(&CName::parse(identifier, Prefixing::None).key()).cloned().unwrap_or_default())
    }

    /// Whether any Itanium symbol shows `scope` to be a class.
    pub(super) fn has_class(&self, scope: &str) -> bool {
        let class = |symbol: &str| {
            let name = CxxName::parse(symbol).filter(|name| name.mangling == Mangling::Itanium)?;
            let owner = name.path.scope.as_deref().filter(|_| name.takes_this() == Some(true));
            Some(name.described_class().or(owner)?.identifier.as_str()?.to_owned())
        };
        !self.by_class.find(&self.names, &scope.to_owned(), &[scope], class).is_empty()
    }

    /// Exported C++ definitions that `extern "C"` would give this name, the shortest first.
    pub(super) fn mangled_forms(&self, identifier: &str) -> Vec<(&SymbolInUnit<'a>, CxxName)> {
        let c_identifier_of = |symbol: &str| Some(CxxName::parse(symbol)?.c_identifier()?.to_owned());
        let positions = self.by_c_identifier.find(&self.names, &identifier.to_owned(), &[identifier], c_identifier_of);
        let exported = self.at_positions(positions).filter(|definition| definition.is_exported());
        let mut forms: Vec<_> = exported.filter_map(|it| Some((it, CxxName::parse(it.symbol.name)?))).collect();
        forms.sort_by_key(|(definition, _)| {
            Some(definition.symbol.name.trim_start_matches(IMPORT_PREFIX)).map(|name| (name.len(), name))
        });
        forms
    }
}

impl SymbolInUnit<'_> {
    pub(super) fn is_exported(&self) -> bool {
        self.unit.binary.is_export(&self.symbol)
    }

    /// Whether only one of the two names starts with `__imp_`. An import library defines both forms, so sorting by this
    /// puts first the form that `reference` uses.
    pub(super) fn differs_in_import(&self, reference: &UndefinedReference<'_>) -> bool {
        self.symbol.name.starts_with(IMPORT_PREFIX) != reference.symbol.name.starts_with(IMPORT_PREFIX)
    }
}
