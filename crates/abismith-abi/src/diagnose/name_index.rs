//! Looks names up by a key that is costly to work out, such as one that needs a C++ name parsed.
//!
//! Most checks ask a few questions, which a search of the text answers sooner than an index can be built.

use std::cell::{Cell, OnceCell};
use std::collections::HashMap;
use std::hash::Hash;

use memchr::memmem::Finder;
use rayon::prelude::*;

/// Past this many, an index is quicker.
const MOST_SEARCHES: usize = 16;

pub(super) struct NameIndex<K> {
    searches: Cell<usize>,
    places: OnceCell<HashMap<K, Vec<usize>>>,
}

impl<K> Default for NameIndex<K> {
    fn default() -> Self {
        Self { searches: Cell::new(0), places: OnceCell::new() }
    }
}

impl<K: Eq + Hash + Send> NameIndex<K> {
    /// The places of the names that have `key`, each of which holds all of `words`. `names` and `key_of` never change.
    pub(super) fn find<'a>(
        &self,
        names: &[&'a str],
        key: &K,
        words: &[&str],
        key_of: impl Fn(&'a str) -> Option<K> + Sync,
    ) -> Vec<usize> {
        if self.searches.replace(self.searches.get() + 1) < MOST_SEARCHES {
            let words: Vec<_> = words.iter().map(Finder::new).collect();
            let has_key = |name: &'a str| {
                words.iter().all(|word| word.find(name.as_bytes()).is_some()) && key_of(name).as_ref() == Some(key)
            };
            return (0..names.len()).filter(|place| has_key(names[*place])).collect();
        }
        let places = self.places.get_or_init(|| {
            let keys: Vec<_> = names.par_iter().with_min_len(1024).map(|name| key_of(name)).collect();
            let mut places: HashMap<_, Vec<_>> = HashMap::new();
            for (place, key) in keys.into_iter().enumerate() {
                key.into_iter().for_each(|key| places.entry(key).or_default().push(place));
            }
            places
        });
        places.get(key).cloned().unwrap_or_default()
    }
}
