//! A table whose slots are reused, with keys of one word that notice it.
//!
//! `slotmap` does the same with keys of twice the size. With those, a handle would not fit a
//! register, and an op would take a quarter more memory.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::num::NonZeroU32;
use std::ops::{Index, IndexMut};

const SLOT_BITS: u32 = 28;
/// What a key grows by each time that its slot is reused. A slot that runs out of keys is retired.
const GENERATION: u32 = 1 << SLOT_BITS;

pub(crate) struct Key<T>(NonZeroU32, PhantomData<fn() -> T>);

impl<T> Key<T> {
    /// A key that no entry has.
    pub(crate) const NONE: Key<T> = Key(NonZeroU32::MAX, PhantomData);

    #[inline]
    pub(crate) fn slot(self) -> usize {
        (self.0.get() % GENERATION) as usize
    }
}

/// An entry holds its own key, where that fills what would be padding.
pub(crate) trait Entry: Sized {
    fn key(&self) -> Key<Self>;

    /// Sets the key to [`Key::NONE`], and frees what the entry owns.
    fn vacate(&mut self);
}

#[derive(Clone)]
pub(crate) struct Arena<T> {
    entries: Vec<T>,
    /// The next key of each vacant slot.
    free: Vec<Key<T>>,
}

impl<T: Entry> Arena<T> {
    pub(crate) const fn new() -> Arena<T> {
        Arena { entries: Vec::new(), free: Vec::new() }
    }

    pub(crate) fn reserve(&mut self, more: usize) {
        self.entries.reserve_exact(more);
    }

    pub(crate) fn trim(&mut self, spare: usize) {
        trim(&mut self.entries, spare);
    }

    #[inline]
    pub(crate) fn get(&self, key: Key<T>) -> Option<&T> {
        self.entries.get(key.slot()).filter(|entry| entry.key() == key)
    }

    /// Vacant ones too.
    pub(crate) fn slots(&self) -> &[T] {
        &self.entries
    }

    #[inline]
    pub(crate) fn insert(&mut self, make: impl FnOnce(Key<T>) -> T) -> Key<T> {
        let len = self.entries.len();
        let reused = self.free.pop();
        let key = reused.unwrap_or_else(|| {
            assert!(len < Key::<T>::NONE.slot(), "a function has too many ops or blocks");
            Key(NonZeroU32::MIN.saturating_add(GENERATION - 1 + len as u32), PhantomData)
        });
        let entry = make(key);
        match reused {
            Some(_) => self.entries[key.slot()] = entry,
            None => self.entries.push(entry),
        }
        key
    }

    pub(crate) fn remove(&mut self, key: Key<T>) {
        self[key].vacate();
        self.free.extend(key.0.checked_add(GENERATION).map(|next| Key(next, PhantomData)));
    }
}

/// Moves a table to a place with room for `spare` more. `shrink_to` would mostly leave it where it is, and free nothing.
pub(super) fn trim<T>(table: &mut Vec<T>, spare: usize) {
    let wanted = table.len() + spare;
    if table.capacity() > wanted + wanted / 8 {
        let mut trimmed = Vec::with_capacity(wanted);
        trimmed.append(table);
        *table = trimmed;
    }
}

/// For keys that are known to be live, as the links between entries are.
impl<T: Entry> Index<Key<T>> for Arena<T> {
    type Output = T;

    #[inline]
    fn index(&self, key: Key<T>) -> &T {
        debug_assert!(self.get(key).is_some());
        &self.entries[key.slot()]
    }
}

impl<T: Entry> IndexMut<Key<T>> for Arena<T> {
    #[inline]
    fn index_mut(&mut self, key: Key<T>) -> &mut T {
        debug_assert!(self.get(key).is_some());
        &mut self.entries[key.slot()]
    }
}

// Deriving these would ask the same of `T`.
impl<T> Clone for Key<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Key<T> {}

impl<T> Default for Key<T> {
    fn default() -> Self {
        Key::NONE
    }
}

impl<T> PartialEq for Key<T> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Eq for Key<T> {}

impl<T> Hash for Key<T> {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

impl<T> fmt::Debug for Key<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}v{}", self.slot(), self.0.get() / GENERATION)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Numbered(Key<Numbered>, usize);

    impl Entry for Numbered {
        fn key(&self) -> Key<Self> {
            self.0
        }

        fn vacate(&mut self) {
            self.0 = Key::NONE;
        }
    }

    #[test]
    fn a_removed_key_never_finds_anything_again() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut arena = Arena::new();
        let (mut live, mut removed) = (Vec::new(), Vec::new());
        for number in 0..2000 {
            if live.len() < 6 && rng.bool() {
                live.push((arena.insert(|key| Numbered(key, number)), number));
            } else if !live.is_empty() {
                let (key, _) = live.swap_remove(rng.usize(..live.len()));
                arena.remove(key);
                removed.push(key);
            }
            assert!(
                live.iter().all(|&(key, it)| arena.get(key).is_some_and(|found| found.1 == it))
            );
            assert!(removed.iter().all(|&key| arena.get(key).is_none()));
            assert_eq!(arena.slots().iter().filter(|it| it.0 != Key::NONE).count(), live.len());
            arena.trim(rng.usize(..3));
        }
        assert!(arena.entries.len() < removed.len() / 10, "slots are reused");
        assert!(arena.get(Key::NONE).is_none());
    }
}
