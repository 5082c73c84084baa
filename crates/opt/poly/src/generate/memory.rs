//! What straight-line code knows of memory.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use xopt_ir::prelude::*;
use xopt_presburger::Linear;

/// The elements of a buffer that the lanes of an access reach.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct AccessedElements {
    pub(super) buffer: Value,
    /// Those of the first.
    pub(super) subscripts: Vec<Linear>,
    /// What each further lane adds to them. All zero if there is one element.
    pub(super) steps: Vec<i64>,
    pub(super) lanes: usize,
    /// Whether the run-time checks show that they are in bounds.
    pub(super) is_in_bounds: bool,
}

impl AccessedElements {
    /// Those that it reaches some iterations of a variable later.
    pub(super) fn advanced(&self, var: usize, iterations: i64) -> AccessedElements {
        let advance = |it: &Linear| it + it.coefficient(var).clone() * iterations;
        AccessedElements {
            subscripts: self.subscripts.iter().map(advance).collect(),
            ..self.clone()
        }
    }

    /// Those that lie some lanes further on.
    pub(super) fn shifted(&self, lanes: i64) -> AccessedElements {
        let subscripts =
            self.subscripts.iter().zip(&self.steps).map(|(it, step)| it + step * lanes).collect();
        AccessedElements { subscripts, ..self.clone() }
    }

    /// The element of one lane.
    pub(super) fn lane(&self, lane: usize) -> AccessedElements {
        AccessedElements { steps: vec![0; self.steps.len()], lanes: 1, ..self.shifted(lane as i64) }
    }

    /// Whether two in one buffer are a constant distance apart, and share no element.
    pub(super) fn misses(&self, ir: &Ir, other: &AccessedElements) -> bool {
        let gaps = Vec::from_iter(
            self.subscripts.iter().zip(&other.subscripts).map(|(a, b)| (a - b).to_i64()),
        );
        let differ = |mine: i64, theirs: i64| {
            let mut dims = gaps.iter().zip(self.steps.iter().zip(&other.steps));
            dims.any(|(gap, (a, b))| gap.is_some_and(|gap| gap != theirs * b - mine * a))
        };
        ir.ty(self.buffer).layout().is_none()
            && (0..self.lanes as i64).all(|a| (0..other.lanes as i64).all(|b| differ(a, b)))
    }
}

#[derive(Default)]
pub(super) struct Memory {
    /// What was last loaded or stored, and cannot have changed.
    pub(super) known: IndexMap<AccessedElements, Value, FxBuildHasher>,
    /// Elements that are promoted to registers. Nothing else touches them.
    pub(super) promoted: IndexMap<AccessedElements, Value, FxBuildHasher>,
}

impl Memory {
    pub(super) fn get(&self, elements: &AccessedElements) -> Option<Value> {
        self.promoted.get(elements).or_else(|| self.known.get(elements)).copied()
    }
}
