//! The loads of a recurrence that come near its own stores, when each lane has a row of its own.
//!
//! Call the elements that a store writes in one iteration a *column*. In the wavefront of
//! `h[i][j] = f(h[i][j - 1], h[i - 1][j], h[i - 1][j - 1])`, where lane `i` is at `j = t - i`, the first load is the column
//! of one iteration ago. The second is that too, shifted by a lane, and the third is the column before it, shifted.
//! So a loop that carries a few columns loads only the one element that each shift brings in.
//!
//! Invariant: the loop keeps [`Window::margins`] from its ends, so every column that is read is one that is stored.

use std::ops::Range;

use xopt_ir::prelude::*;

use crate::statement::{Access, Statement};

/// The most iterations between a load and the store of its column.
const MAX_LAG: i64 = 4;

/// A load that reaches what a store does, `lag` iterations and `shift` lanes further on.
#[derive(Clone, Copy)]
pub(crate) struct Tap {
    pub(crate) load: Op,
    pub(crate) lag: i64,
    pub(crate) shift: i64,
}

#[derive(Clone)]
pub(crate) struct Window {
    pub(crate) store: Access,
    pub(crate) taps: Vec<Tap>,
}

impl Window {
    /// Those of a statement whose lanes go along `across`, in a loop along `along`. Taps are shifted by at most
    /// `max_shift` lanes, which is 0 or 1.
    pub(crate) fn all(
        ir: &Ir,
        statement: &Statement,
        [across, along]: [usize; 2],
        max_shift: i64,
    ) -> Vec<Window> {
        let mut windows: Vec<Window> = Vec::new();
        for store in statement.stores().filter(|it| it.walks_rows(ir, across, along)) {
            let reaches = |load: &Access, tap: &Tap| {
                load.subscripts.iter().zip(&store.subscripts).all(|(read, written)| {
                    let [lanes, steps] =
                        [across, along].map(|var| written.coefficient(var).clone());
                    *read == written + (lanes * tap.shift + steps * tap.lag)
                })
            };
            let tap = |load: &Access| {
                let places = (-max_shift..=max_shift)
                    .flat_map(|shift| (-MAX_LAG..=MAX_LAG).map(move |lag| (lag, shift)));
                places
                    .map(|(lag, shift)| Tap { load: load.op, lag, shift })
                    .find(|it| reaches(load, it))
            };
            if windows.iter().all(|it| it.store.buffer != store.buffer) {
                let taps = statement
                    .loads()
                    .filter(|it| it.buffer == store.buffer)
                    .filter_map(tap)
                    .collect();
                windows.push(Window { store: store.clone(), taps });
            }
        }
        windows
    }

    /// The lags of the columns that are carried. The one at its end is new in each iteration.
    pub(crate) fn carried(&self) -> Range<i64> {
        let lags = || self.taps.iter().map(|it| it.lag);
        lags().fold(0, i64::min)..lags().fold(0, i64::max)
    }

    /// How many iterations must lie before the loop, and after it.
    pub(crate) fn margins(&self) -> [i64; 2] {
        let shifted = || self.taps.iter().filter(|it| it.shift != 0);
        [-1, 1].map(|sign| shifted().map(|it| sign * it.lag).fold(0, i64::max))
    }

    pub(crate) fn tap(&self, load: Op) -> Option<Tap> {
        self.taps.iter().copied().find(|it| it.load == load)
    }
}
