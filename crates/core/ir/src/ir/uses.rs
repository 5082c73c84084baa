//! Intrusive use lists. An op's operands are a run of slots in a pool, and each slot is also a
//! link in the list of uses of the value that it holds. Successors are kept the same way.

use std::ops::Range;

use smallvec::SmallVec;

pub(crate) const NO_SLOT: u32 = u32::MAX;

/// The slots of one op. It has room for the longest run of its [class](size_class).
#[derive(Clone, Copy, Default)]
pub(crate) struct Span {
    pub(crate) start: u32,
    pub(crate) len: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct Slot<T, O> {
    pub(crate) target: T,
    pub(crate) owner: O,
    prev: u32,
    pub(crate) next: u32,
}

/// Where each target keeps the first slot of its list.
pub(crate) trait Heads<T> {
    fn head(&mut self, target: T) -> &mut u32;
}

#[derive(Clone, Default)]
pub(crate) struct Pool<T, O> {
    pub(crate) slots: Vec<Slot<T, O>>,
    /// For each size class, the first run to reuse. Runs chain through their first slot.
    free: SmallVec<[u32; 4]>,
}

/// The class of a run of `len` slots, and the capacity of runs in that class.
#[inline]
fn size_class(len: u32) -> (usize, u32) {
    match len {
        ..=4 => (len as usize - 1, len),
        _ => (len.next_power_of_two().ilog2() as usize + 1, len.next_power_of_two()),
    }
}

impl<T: Copy + Default, O: Copy + Default> Pool<T, O> {
    #[inline]
    pub(crate) fn get(&self, span: Span) -> &[Slot<T, O>] {
        &self.slots[span.start as usize..][..span.len as usize]
    }

    /// The slots in the list that begins at `first`.
    #[inline]
    pub(crate) fn list(&self, first: u32) -> impl Iterator<Item = (u32, &Slot<T, O>)> + Clone {
        let at = |index: u32| Some((index, self.slots.get(index as usize)?));
        std::iter::successors(at(first), move |(_, slot)| at(slot.next))
    }

    #[inline]
    fn link(&mut self, index: u32, owner: O, target: T, heads: &mut impl Heads<T>) {
        let next = std::mem::replace(heads.head(target), index);
        self.slots[index as usize] = Slot { target, owner, prev: NO_SLOT, next };
        if let Some(next) = self.slots.get_mut(next as usize) {
            next.prev = index;
        }
    }

    #[inline]
    fn unlink(&mut self, index: u32, heads: &mut impl Heads<T>) {
        let Slot { target, prev, next, .. } = self.slots[index as usize];
        match self.slots.get_mut(prev as usize) {
            Some(prev) => prev.next = next,
            None => *heads.head(target) = next,
        }
        if let Some(next) = self.slots.get_mut(next as usize) {
            next.prev = prev;
        }
    }

    #[inline]
    pub(crate) fn set(&mut self, index: u32, target: T, heads: &mut impl Heads<T>) {
        self.unlink(index, heads);
        self.link(index, self.slots[index as usize].owner, target, heads);
    }

    /// The start of a run with room for `len` slots.
    #[inline]
    fn allocate(&mut self, len: u32) -> u32 {
        if len == 0 {
            return 0;
        }
        let (class, capacity) = size_class(len);
        if let Some(first) = self.free.get_mut(class).filter(|first| **first != NO_SLOT) {
            return std::mem::replace(first, self.slots[*first as usize].next);
        }
        let start = self.slots.len();
        let empty =
            Slot { target: T::default(), owner: O::default(), prev: NO_SLOT, next: NO_SLOT };
        self.slots.resize(start + capacity as usize, empty);
        start as u32
    }

    #[inline]
    pub(crate) fn create(
        &mut self,
        owner: O,
        targets: impl ExactSizeIterator<Item = T>,
        heads: &mut impl Heads<T>,
    ) -> Span {
        let mut span = Span { start: self.allocate(targets.len() as u32), len: 0 };
        for target in targets {
            self.link(span.start + span.len, owner, target, heads);
            span.len += 1;
        }
        span
    }

    #[inline]
    pub(crate) fn release(&mut self, span: Span, heads: &mut impl Heads<T>) {
        (span.start..span.start + span.len).for_each(|index| self.unlink(index, heads));
        if span.len > 0 {
            let class = size_class(span.len).0;
            if self.free.len() <= class {
                self.free.resize(class + 1, NO_SLOT);
            }
            self.slots[span.start as usize].next =
                std::mem::replace(&mut self.free[class], span.start);
        }
    }

    /// Puts `new` in the place of `range`. Slots before it are touched only if the run must move.
    pub(crate) fn splice(
        &mut self,
        mut span: Span,
        owner: O,
        range: Range<usize>,
        new: impl ExactSizeIterator<Item = T>,
        heads: &mut impl Heads<T>,
    ) -> Span {
        let class = |len: usize| (len > 0).then(|| size_class(len as u32));
        let moves = class(span.len as usize - range.len() + new.len()) != class(span.len as usize);
        let kept = if moves { 0 } else { range.start };
        let old = |range: Range<usize>| self.get(span)[range].iter().map(|slot| slot.target);
        let tail: SmallVec<[T; 8]> =
            old(kept..range.start).chain(new).chain(old(range.end..span.len as usize)).collect();
        if moves {
            self.release(span, heads);
            return self.create(owner, tail.into_iter(), heads);
        }
        (span.start + kept as u32..span.start + span.len)
            .for_each(|index| self.unlink(index, heads));
        span.len = kept as u32;
        for target in tail {
            self.link(span.start + span.len, owner, target, heads);
            span.len += 1;
        }
        span
    }
}
