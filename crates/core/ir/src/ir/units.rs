//! The units of an [`Ir`](super::Ir), by their ids.
//!
//! Every look at an op of a nested function comes through here. Ids are handed out in sequence, so
//! their low bits nearly always make a place of their own, and no hashing is needed.

use rustc_hash::FxHashMap;

use super::storage::{Unit, UnitId};

#[derive(Clone, Default)]
pub(super) struct Units {
    /// A power of two of them, or none.
    places: Vec<Option<Box<Unit>>>,
    /// Those whose place was taken.
    others: FxHashMap<UnitId, Box<Unit>>,
    count: usize,
}

impl Units {
    #[inline]
    fn place(&self, id: UnitId) -> usize {
        id.number() & self.places.len().wrapping_sub(1)
    }

    #[inline]
    pub(super) fn get(&self, id: UnitId) -> Option<&Unit> {
        self.get_placed(id).or_else(|| self.others.get(&id).map(|unit| &**unit))
    }

    /// Finds nearly all, and makes no call.
    #[inline]
    pub(super) fn get_placed(&self, id: UnitId) -> Option<&Unit> {
        self.places.get(self.place(id))?.as_deref().filter(|unit| unit.id == id)
    }

    pub(super) fn get_mut(&mut self, id: UnitId) -> Option<&mut Unit> {
        let place = self.place(id);
        match self.places.get_mut(place)? {
            Some(unit) if unit.id == id => Some(unit),
            _ => self.others.get_mut(&id).map(|unit| &mut **unit),
        }
    }

    pub(super) fn insert(&mut self, unit: Box<Unit>) {
        if self.count == self.places.len() {
            let places = std::iter::repeat_with(|| None).take((2 * self.count).max(1)).collect();
            let old = std::mem::replace(self, Units { places, ..Units::default() });
            self.append(old);
        }
        let place = self.place(unit.id);
        self.count += 1;
        match &mut self.places[place] {
            Some(_) => _ = self.others.insert(unit.id, unit),
            vacant => *vacant = Some(unit),
        }
    }

    pub(super) fn append(&mut self, more: Units) {
        let all = more.places.into_iter().flatten().chain(more.others.into_values());
        all.for_each(|unit| self.insert(unit));
    }

    pub(super) fn remove(&mut self, id: UnitId) -> Option<Box<Unit>> {
        let place = self.place(id);
        let placed = self.places.get_mut(place)?.take_if(|unit| unit.id == id);
        placed.or_else(|| self.others.remove(&id)).inspect(|_| self.count -= 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_just_the_units_that_are_in_it() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut units = Units::default();
        let mut all: Vec<(UnitId, bool)> = Vec::new();
        for _ in 0..600 {
            let unit = Box::new(Unit::new());
            let is_in = rng.bool();
            all.push((unit.id, is_in));
            if is_in {
                units.insert(unit);
            }
            let chosen = rng.usize(..all.len());
            let (id, was_in) = &mut all[chosen];
            assert_eq!(units.remove(*id).is_some(), std::mem::take(was_in));
            for &(id, is_in) in &all {
                assert_eq!(units.get(id).map(|unit| unit.id), is_in.then_some(id));
                assert_eq!(units.get_mut(id).map(|unit| unit.id), is_in.then_some(id));
            }
        }
        assert!(!units.others.is_empty(), "some places were taken");
    }
}
