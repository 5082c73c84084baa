//! The values that are in scope, by their names.
//!
//! A large function has too many for the cache. So they lie in the order of the text, where the next one
//! goes and most lookups lead, and the hash table holds only their numbers.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use rustc_hash::FxBuildHasher;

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
    key: u64,
}

#[derive(Default)]
pub(super) struct Definitions {
    all: Vec<Defined>,
    numbers: HashTable<u32>,
}

/// Names are ASCII, so no short one has this bit in its key.
const IS_LONG: u64 = 1 << 63;

/// The bytes of a short name after its `%`. Of a long one, the length and a hash.
#[inline]
fn key(text: &[u8], name: ValueName) -> u64 {
    let (rest, len) = (&text[name.start as usize + 1..], (name.end - name.start - 1) as usize);
    match rest.first_chunk() {
        _ if len > 8 => IS_LONG | (len as u64) << 32 | FxBuildHasher.hash_one(&rest[..len]) >> 32,
        Some(&word) => u64::from_le_bytes(word) & u64::MAX >> (64 - 8 * len),
        None => rest[..len].iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
    }
}

/// The table uses bits at both ends of a hash, and names differ in any of their bytes.
#[inline]
fn hash(key: u64) -> u64 {
    let product = u128::from(key) * 0x9E37_79B9_7F4A_7C15;
    product as u64 ^ (product >> 64) as u64
}

impl Defined {
    #[inline]
    fn is_named(&self, text: &[u8], name: ValueName, key: u64) -> bool {
        let spelling = || &text[name.start as usize..name.end as usize];
        self.key == key
            && (key & IS_LONG == 0 || text[self.start as usize..].starts_with(spelling()))
    }
}

impl Definitions {
    pub(super) fn len(&self) -> usize {
        self.all.len()
    }

    pub(super) fn reserve(&mut self, more: usize) {
        self.all.reserve(more);
        self.numbers.reserve(more, |&it| hash(self.all[it as usize].key));
    }

    #[inline]
    pub(super) fn get(&self, text: &[u8], name: ValueName) -> Option<&Defined> {
        let key = key(text, name);
        let is_it = |&it: &u32| self.all[it as usize].is_named(text, name, key);
        self.numbers.find(hash(key), is_it).map(|&it| &self.all[it as usize])
    }

    /// Fails with the earlier definition, if the name has one.
    #[inline]
    pub(super) fn insert(
        &mut self,
        text: &[u8],
        name: ValueName,
        first: Value,
        count: u32,
    ) -> Result<(), Defined> {
        let all = &mut self.all;
        let key = key(text, name);
        let is_it = |&it: &u32| all[it as usize].is_named(text, name, key);
        match self.numbers.entry(hash(key), is_it, |&it| hash(all[it as usize].key)) {
            Entry::Occupied(earlier) => return Err(all[*earlier.get() as usize]),
            Entry::Vacant(place) => _ = place.insert(all.len() as u32),
        }
        all.push(Defined { first, count, start: name.start, key });
        Ok(())
    }

    /// Forgets all but the first `len`.
    pub(super) fn truncate(&mut self, len: usize) {
        for (defined, number) in self.all.drain(len..).zip(len as u32..) {
            if let Ok(entry) = self.numbers.find_entry(hash(defined.key), |&it| it == number) {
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
        // Each name is there twice, and some begin others.
        let names =
            Vec::from_iter((0..120).map(|it| format!("%{}{}", it % 5, "0".repeat(it % 12))));
        let text = names.concat();
        let text = text.as_bytes();
        let mut rng = fastrand::Rng::with_seed(1);
        let mut unit = Unit::new();
        let mut table = Definitions::default();
        let mut model = Vec::<(&String, Value)>::new();
        for _ in 0..3000 {
            let chosen = rng.usize(..names.len());
            let start = names[..chosen].concat().len() as u32;
            let name = ValueName { start, end: start + names[chosen].len() as u32, number: 0 };
            let value = unit.new_value(Type::I1, Origin::Forward);
            let known = model.iter().find(|it| *it.0 == names[chosen]).map(|it| it.1);
            assert_eq!(table.get(text, name).map(|it| it.first), known);
            assert_eq!(table.insert(text, name, value, 1).err().map(|it| it.first), known);
            model.extend(known.is_none().then_some((&names[chosen], value)));
            if rng.u8(..20) == 0 {
                model.truncate(rng.usize(..=model.len()));
                table.truncate(model.len());
            }
        }
    }
}
