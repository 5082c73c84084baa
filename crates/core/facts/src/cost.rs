//! Which of two equal terms takes fewer operators.
//!
//! Only what one needs and the other does not is counted, and nothing that the program computes
//! anyway. With `x + y` in use, `(x + y) * 2` costs 1, and `x * 2 + y * 2` costs 3.

use xopt_ir::prelude::*;

use crate::{Facts, Term, TermKind};

/// How many operators are counted in a comparison of costs.
const MAX_COUNTED: usize = 64;

impl Facts {
    /// Notes that the program will compute a term anyway, so that using it again costs nothing.
    #[doc(hidden)]
    pub fn mark_used(&mut self, term: Term) {
        let mut pending: SmallVec<[Term; 16]> = smallvec![term];
        while let Some(term) = pending.pop() {
            if !std::mem::replace(&mut self.node_mut(term).is_used, true) {
                self.args(term).iter().for_each(|&arg| pending.push(arg));
            }
        }
    }

    /// How many more operators `a` takes than `b`, leaving out those that they share or that are used.
    pub(crate) fn excess(&mut self, a: Term, b: Term) -> i32 {
        // Terms in order, each with a bit for the sides that need it. The newest is taken first,
        // when all that lead to it have been seen.
        let mut pending = std::mem::take(&mut self.pending);
        let need = |pending: &mut Vec<(Term, u8)>, term: Term, sides: u8| {
            if self.node(term).is_used {
                return;
            }
            let later = pending.iter().rev().take_while(|it| it.0 > term).count();
            let at = pending.len() - later;
            match pending[..at].last_mut() {
                Some(found) if found.0 == term => found.1 |= sides,
                _ => {
                    pending.push((term, sides));
                    (at..at + later).rev().for_each(|index| pending.swap(index, index + 1));
                }
            }
        };
        need(&mut pending, a, 1);
        need(&mut pending, b, 2);
        let mut excess = 0;
        for _ in 0..MAX_COUNTED {
            if pending.iter().rev().all(|it| it.1 == 3) {
                break;
            }
            let Some((term, sides)) = pending.pop() else { break };
            if !matches!(self.kind(term), TermKind::Likely { .. }) {
                excess += i32::from(sides & 1) - i32::from(sides >> 1);
            }
            for &arg in self.args(term) {
                need(&mut pending, arg, sides);
            }
        }
        pending.clear();
        self.pending = pending;
        excess
    }

    /// `best`, unless there is a candidate that takes fewer operators. One that is safe beats one
    /// that is not.
    pub(crate) fn cheaper(&mut self, best: Term, candidate: Option<Term>) -> Term {
        let Some(candidate) = candidate.filter(|&it| it != best) else { return best };
        let is_cheaper = self.excess(candidate, best) < 0;
        let (first, second) = if is_cheaper { (candidate, best) } else { (best, candidate) };
        // Further down it is only a step on the way, which may yet cancel.
        let is_step = self.depth > 1;
        if is_step || self.is_safe(first) || !self.is_safe(second) { first } else { second }
    }
}
