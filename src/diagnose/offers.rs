//! Finds the definitions that a wanted symbol may have been meant for. Each index is built when first needed.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::rc::Rc;

use super::unit::{Sited, Unit, Want};
use crate::binary::{IMPORT_PREFIX, Symbol};
use crate::symbol::{CName, CxxName, EntityKey, Mangling, Prefixing, entity_key};

pub(super) struct Offers<'a> {
    units: Vec<Rc<Unit<'a>>>,
    by_spelling: OnceCell<HashMap<&'a str, Vec<Sited<'a>>>>,
    by_entity: OnceCell<HashMap<EntityKey, Vec<Sited<'a>>>>,
    by_c_key: OnceCell<HashMap<String, Vec<Sited<'a>>>>,
}

impl<'a> Offers<'a> {
    pub(super) fn new(units: Vec<Rc<Unit<'a>>>) -> Self {
        Self { units, by_spelling: OnceCell::new(), by_entity: OnceCell::new(), by_c_key: OnceCell::new() }
    }

    fn index<K: Eq + std::hash::Hash>(
        &self,
        key: impl Fn(&Unit<'a>, &Symbol<'a>) -> Option<K>,
    ) -> HashMap<K, Vec<Sited<'a>>> {
        let mut index: HashMap<K, Vec<Sited<'a>>> = HashMap::new();
        for unit in &self.units {
            for symbol in unit.binary.symbols.iter().filter(|symbol| symbol.is_defined()) {
                if let Some(key) = key(unit, symbol) {
                    index.entry(key).or_default().push(Sited::new(unit, symbol));
                }
            }
        }
        index
    }

    fn spellings(&self) -> &HashMap<&'a str, Vec<Sited<'a>>> {
        self.by_spelling.get_or_init(|| self.index(|_, symbol| Some(symbol.name.trim_start_matches(IMPORT_PREFIX))))
    }

    /// Definitions of this very name, with or without `__imp_`, exported or not.
    pub(super) fn spelled(&self, name: &str) -> &[Sited<'a>] {
        self.spellings().get(name.trim_start_matches(IMPORT_PREFIX)).map_or(&[], Vec::as_slice)
    }

    /// C++ definitions of the same qualified name, exported or not.
    pub(super) fn entities(&self, wanted: &CxxName) -> Vec<(&Sited<'a>, CxxName)> {
        let index = self.by_entity.get_or_init(|| self.index(|_, symbol| entity_key(symbol.name)));
        parsed(index.get(&wanted.key()).into_iter().flatten())
    }

    /// Exported C definitions whose names are like `identifier`.
    pub(super) fn c_names(&self, identifier: &str) -> impl Iterator<Item = &Sited<'a>> {
        let key = |unit: &Unit<'a>, symbol: &Symbol<'a>| {
            (unit.binary.offers(symbol) && Mangling::of(symbol.name).is_none()).then(|| unit.c_name(symbol.name).key())
        };
        let index = self.by_c_key.get_or_init(|| self.index(key));
        index.get(&CName::parse(identifier, Prefixing::None).key()).into_iter().flatten()
    }

    /// Whether any Itanium symbol shows `scope` to be a class.
    pub(super) fn has_class(&self, scope: &str) -> bool {
        let spelled_out = format!("{}{scope}", scope.len());
        let symbols = self.units.iter().flat_map(|unit| &unit.binary.symbols);
        symbols.filter(|it| it.name.contains(&spelled_out)).filter_map(|it| CxxName::parse(it.name)).any(|name| {
            let owner = name.path.scope.as_deref().filter(|_| name.takes_this() == Some(true));
            name.described_class().or(owner).is_some_and(|class| class.identifier.as_str() == Some(scope))
        })
    }

    /// Exported C++ definitions that `extern "C"` would give this name.
    pub(super) fn mangled_forms(&self, identifier: &str) -> Vec<(&Sited<'a>, CxxName)> {
        // Both manglings spell an identifier out, which spares parsing nearly every name.
        let mut likely: Vec<_> = self.spellings().iter().filter(|(name, _)| name.contains(identifier)).collect();
        likely.sort_by_key(|(name, _)| (name.len(), **name));
        let exported = likely.into_iter().flat_map(|(_, offers)| offers).filter(|offer| offer.is_exported());
        let mut forms = parsed(exported);
        forms.retain(|(_, name)| name.c_identifier() == Some(identifier));
        forms
    }
}

fn parsed<'o, 'a>(offers: impl Iterator<Item = &'o Sited<'a>>) -> Vec<(&'o Sited<'a>, CxxName)> {
    offers.filter_map(|offer| Some((offer, CxxName::parse(offer.symbol.name)?))).collect()
}

impl Sited<'_> {
    pub(super) fn is_exported(&self) -> bool {
        self.unit.binary.offers(&self.symbol)
    }

    /// Sorts first the one of an import library's two symbols that is reached as `want` is.
    pub(super) fn differs_in_import(&self, want: &Want<'_>) -> bool {
        self.symbol.name.starts_with(IMPORT_PREFIX) != want.symbol.name.starts_with(IMPORT_PREFIX)
    }
}
