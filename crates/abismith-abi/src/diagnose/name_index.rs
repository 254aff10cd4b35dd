//! Looks names up by a key that is costly to work out, such as one that needs a C++ name parsed.
//!
//! Most checks do only a few lookups, for which a linear search is faster than building an index.

use std::cell::{Cell, OnceCell};
use std::collections::HashMap;
use std::hash::Hash;

use memchr::memmem::Finder;
use rayon::prelude::*;

/// After this many searches, an index is faster.
const MAX_LINEAR_SEARCHES: usize = 16;

pub(super) struct NameIndex<K> {
    searches: Cell<usize>,
    positions: OnceCell<HashMap<K, Vec<usize>>>,
}

impl<K> Default for NameIndex<K> {
    fn default() -> Self {
        Self { searches: Cell::new(0), positions: OnceCell::new() }
    }
}

impl<K: Eq + Hash + Send> NameIndex<K> {
    /// The positions in `names` of the names that have `key`. Each such name must contain all of `words`. Every call
    /// must pass the same `names` and `key_of`.
    pub(super) fn find<'a>(
        &self,
        names: &[&'a str],
        key: &K,
        words: &[&str],
        key_of: impl Fn(&'a str) -> Option<K> + Sync,
    ) -> Vec<usize> {
        if self.searches.replace(self.searches.get() + 1) < MAX_LINEAR_SEARCHES {
            let words: Vec<_> = words.iter().map(Finder::new).collect();
            let has_key = |name: &'a str| {
                words.iter().all(|word| word.find(name.as_bytes()).is_some()) && key_of(name).as_ref() == Some(key)
            };
            return (0..names.len()).filter(|position| has_key(names[*position])).collect();
        }
        let positions = self.positions.get_or_init(|| {
            let keys: Vec<_> = names.par_iter().with_min_len(1024).map(|name| key_of(name)).collect();
            let mut positions: HashMap<_, Vec<_>> = HashMap::new();
            for (position, key) in keys.into_iter().enumerate() {
                key.into_iter().for_each(|key| positions.entry(key).or_default().push(position));
            }
            positions
        });
        positions.get(key).cloned().unwrap_or_default()
    }
}
