//! The values that are in scope, by their names.
//!
//! A large function has too many for the cache. So they lie in the order of the text, where the next one
//! goes and most lookups lead, and the hash table holds only their numbers.

use std::hash::Hasher;

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use rustc_hash::FxHasher;

#[cfg(doc)]
use crate::Parser;
use crate::Value;

/// A `%name` as it is written, before its type is known. [`Parser::resolve`] gives its value.
#[derive(Clone, Copy, Debug)]
pub struct ValueName {
    pub(super) start: u32,
    pub(super) end: u32,
    /// The `1` of `%name#1`.
    pub(super) number: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Defined {
    /// The first of `count` consecutive values.
    pub(super) first: Value,
    pub(super) count: u32,
    /// Where its name is in the text.
    pub(super) start: u32,
    end: u32,
    hash: u32,
}

#[derive(Default)]
pub(super) struct Definitions {
    all: Vec<Defined>,
    numbers: HashTable<u32>,
}

#[inline]
fn hash(name: &[u8]) -> u32 {
    let mut hasher = FxHasher::default();
    hasher.write(name);
    hasher.finish() as u32
}

/// The table uses bits at both ends of a hash.
#[inline]
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Defined {
    #[inline]
    fn is_named(&self, text: &[u8], name: &[u8]) -> bool {
        text[self.start as usize..self.end as usize] == *name
    }
}

impl Definitions {
    pub(super) fn len(&self) -> usize {
        self.all.len()
    }

    pub(super) fn reserve(&mut self, more: usize) {
        self.all.reserve(more);
        self.numbers.reserve(more, |&it| spread(self.all[it as usize].hash));
    }

    #[inline]
    pub(super) fn get(&self, text: &[u8], name: &[u8]) -> Option<&Defined> {
        let is_it = |&it: &u32| self.all[it as usize].is_named(text, name);
        self.numbers.find(spread(hash(name)), is_it).map(|&it| &self.all[it as usize])
    }

    /// Fails with the earlier definition, if the name has one.
    #[inline]
    pub(super) fn insert(
        &mut self,
        text: &[u8],
        ValueName { start, end, .. }: ValueName,
        first: Value,
        count: u32,
    ) -> Result<(), Defined> {
        let name = &text[start as usize..end as usize];
        let all = &mut self.all;
        let hash = hash(name);
        let is_it =
            |&it: &u32| all[it as usize].hash == hash && all[it as usize].is_named(text, name);
        match self.numbers.entry(spread(hash), is_it, |&it| spread(all[it as usize].hash)) {
            Entry::Occupied(earlier) => return Err(all[*earlier.get() as usize]),
            Entry::Vacant(place) => _ = place.insert(all.len() as u32),
        }
        all.push(Defined { first, count, start, end, hash });
        Ok(())
    }

    /// Forgets all but the first `len`.
    pub(super) fn truncate(&mut self, len: usize) {
        for (defined, number) in self.all.drain(len..).zip(len as u32..) {
            if let Ok(entry) = self.numbers.find_entry(spread(defined.hash), |&it| it == number) {
                entry.remove();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Type;
    use crate::ir::{Origin, Unit};

    #[test]
    fn it_finds_just_the_names_that_are_in_scope() {
        let text = String::from_iter((0..60).map(|it| format!("%{it:02}")));
        let text = text.as_bytes();
        let mut rng = fastrand::Rng::with_seed(1);
        let mut unit = Unit::new();
        let mut table = Definitions::default();
        let mut model = Vec::<(u32, Value)>::new();
        for _ in 0..3000 {
            let start = 3 * rng.u32(..60);
            let value = unit.new_value(Type::I1, Origin::Forward);
            let known = model.iter().find(|it| it.0 == start).map(|it| it.1);
            assert_eq!(table.get(text, &text[start as usize..][..3]).map(|it| it.first), known);
            let name = ValueName { start, end: start + 3, number: 0 };
            assert_eq!(table.insert(text, name, value, 1).err().map(|it| it.first), known);
            model.extend(known.is_none().then_some((start, value)));
            if rng.u8(..20) == 0 {
                model.truncate(rng.usize(..=model.len()));
                table.truncate(model.len());
            }
        }
    }
}
