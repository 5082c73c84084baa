//! A map whose entries end with the scope that they were made in.

use std::hash::Hash;

use rustc_hash::FxHashMap;

/// It is read as a plain map is.
pub(crate) struct ScopedMap<K, V> {
    entries: FxHashMap<K, V>,
    /// Each key that has been inserted, with the value that it hides.
    hidden: Vec<(K, Option<V>)>,
}

impl<K, V> Default for ScopedMap<K, V> {
    fn default() -> Self {
        ScopedMap { entries: FxHashMap::default(), hidden: Vec::new() }
    }
}

impl<K, V> std::ops::Deref for ScopedMap<K, V> {
    type Target = FxHashMap<K, V>;

    fn deref(&self) -> &FxHashMap<K, V> {
        &self.entries
    }
}

impl<K: Clone + Eq + Hash, V> ScopedMap<K, V> {
    pub(crate) fn insert(&mut self, key: K, value: V) {
        self.hidden.push((key.clone(), self.entries.insert(key, value)));
    }

    /// Begins a scope, for [`ScopedMap::leave`] to end.
    pub(crate) fn scope(&self) -> usize {
        self.hidden.len()
    }

    pub(crate) fn leave(&mut self, scope: usize) {
        for (key, hidden) in self.hidden.drain(scope..).rev() {
            match hidden {
                Some(value) => self.entries.insert(key, value),
                None => self.entries.remove(&key),
            };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn leaving_a_scope_restores_the_map() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut map = ScopedMap::default();
        let mut scopes = Vec::new();
        for value in 0..2000 {
            match rng.u8(..4) {
                0 => scopes.push((map.scope(), (*map).clone())),
                1 if let Some((scope, before)) = scopes.pop() => {
                    map.leave(scope);
                    assert_eq!(*map, before);
                }
                _ => {
                    let key = rng.u8(..10);
                    map.insert(key, value);
                    assert_eq!(map[&key], value);
                }
            }
        }
    }
}
