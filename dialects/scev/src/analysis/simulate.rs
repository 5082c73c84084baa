//! Runs a short loop whose carried values are all constants.

use rustc_hash::FxHashMap;
use xopt_ir::prelude::*;

use super::ScalarEvolution;
use crate::expr::{Expr, ExprKind, LoopId};

/// For how many iterations, and carried values, a loop is run.
const MAX_TRIP_COUNT: u64 = 128;
const MAX_VALUES: usize = 8;
/// How many nodes a step may have.
const MAX_SIZE: u32 = 2000;

/// The value of each carried unknown, where it is known.
pub(super) type State = FxHashMap<Expr, Option<Int>>;

impl ScalarEvolution {
    /// The state as each iteration starts.
    fn states(&self, id: LoopId) -> impl Iterator<Item = State> {
        let carried = &self.known.info(id).carried;
        let first = carried.iter().map(|it| (it.unknown, self.exprs.as_constant(it.init).cloned()));
        let next = |state: &State| {
            Some(carried.iter().map(|it| (it.unknown, self.value_in(it.next, state))).collect())
        };
        let first = (carried.len() <= MAX_VALUES).then(|| first.collect());
        std::iter::successors(first, next).take(MAX_TRIP_COUNT as usize + 1)
    }

    fn value_in(&self, local: Expr, state: &State) -> Option<Int> {
        let is_target_specific = |it| *self.exprs.kind(it) == ExprKind::IndexWidth;
        if self.exprs.size(local) > MAX_SIZE || self.exprs.contains(local, is_target_specific) {
            return None;
        }
        self.exprs.evaluate(local.computed()?, |it| state.get(&it)?.clone()).ok()?
    }

    /// The first iteration in which a local condition is not `stays`, if constants show it soon.
    pub(super) fn simulate_exit(&self, id: LoopId, test: Expr, stays: bool) -> Option<Expr> {
        for (iteration, state) in (0..).zip(self.states(id)) {
            if self.value_in(test, &state)?.is_one() != stays {
                return Some(self.exprs.int(32, iteration));
            }
        }
        None
    }

    /// The state that a loop ends in, if its trip count is a small constant.
    pub(super) fn simulate_to_end(&self, id: LoopId) -> Option<State> {
        let count = self.exprs.as_constant(self.known.info(id).count)?.to_u64();
        self.states(id).nth(count.filter(|&it| it <= MAX_TRIP_COUNT)? as usize)
    }
}
