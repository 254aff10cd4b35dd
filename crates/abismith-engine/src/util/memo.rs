//! Memoizes a function of files that do not change while a command plans its work.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{PoisonError, RwLock};

/// The results of one function, by its argument. Threads may share it.
pub struct Memo<Key, Value>(RwLock<HashMap<Key, Value>>);

impl<Key, Value> Default for Memo<Key, Value> {
    fn default() -> Self {
        Self(RwLock::default())
    }
}

impl<Key: Clone + Eq + Hash, Value: Clone> Memo<Key, Value> {
    /// No lock is held while `compute` runs, so it may use the memo too, and two threads may both run it.
    pub(crate) fn get_or(&self, key: &Key, compute: impl FnOnce() -> Value) -> Value {
        let known = self.0.read().unwrap_or_else(PoisonError::into_inner).get(key).cloned();
        known.unwrap_or_else(|| {
            let value = compute();
            self.0.write().unwrap_or_else(PoisonError::into_inner).entry(key.clone()).or_insert(value).clone()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_result_for_a_key_is_kept() {
        let memo = Memo::default();
        assert_eq!(memo.get_or(&"a", || memo.get_or(&"b", || 1) + 1), 2);
        assert_eq!([memo.get_or(&"a", || 9), memo.get_or(&"b", || 9), memo.get_or(&"c", || 9)], [2, 1, 9]);
    }
}
