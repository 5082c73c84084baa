//! The one dependence test: exact and memory-based, level by level.
//!
//! Two references conflict at the pairs of iterations that touch one element. Those pairs are then
//! split by the outermost loop in which they differ. For a store to `A[i][j]` and a load of
//! `A[i - 1][j + 1]`, that leaves one flow dependence, at level 0, with the distance `(1, -1)`.
//!
//! Invariant: where subscripts cannot be compared, every pair of iterations conflicts.

use std::fmt;
use std::ops::{Range, RangeBounds};

use xopt_affine::For;
use xopt_ir::prelude::*;
use xopt_pass::SideEffect;
use xopt_presburger::{Conjunction, Integer, Interval, Linear, Relation, Set};

use super::{Nest, Reference, Usage};
use crate::{Attempt, decline};

/// What a look at two references takes from the budget, before any set is made.
const PAIR_COST: usize = 4;

/// Iterations of two references that must stay in their order.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Dependence {
    /// The reference that runs first, as an index into [`Nest::references`].
    pub source: usize,
    /// The one that runs later.
    pub sink: usize,
    /// Why their order matters.
    pub kind: DependenceKind,
    /// How many dimensions the two share.
    pub common_loops: usize,
    /// The outermost dimension in which the iterations differ. If that is `common_loops`, no loop
    /// carries it.
    pub level: usize,
    /// From iterations of the source to those of the sink. It is not empty. It is based on memory:
    /// a pair stays even if the element is overwritten in between.
    pub pairs: Relation,
}

/// Why the order of two references matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DependenceKind {
    /// A write, then a read.
    Flow,
    /// A read, then a write.
    Anti,
    /// Two writes.
    Output,
    /// A value that a loop carries.
    Carried,
    /// One of them may do anything.
    Opaque,
}

/// The signs that a distance may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// `<`: the sink is in a later iteration.
    Forward,
    /// `<=`
    NotBackward,
    /// `=`
    Same,
    /// `>=`
    NotForward,
    /// `>`: the sink is in an earlier iteration.
    Backward,
    /// `*`
    Any,
}

impl Direction {
    /// The direction of a distance.
    pub fn of(distance: &Interval) -> Direction {
        let sign = |end: &Option<Integer>| end.as_ref().map(Integer::signum);
        match (sign(&distance.min), sign(&distance.max)) {
            (Some(1), _) => Direction::Forward,
            (_, Some(-1)) => Direction::Backward,
            (Some(0), Some(0)) => Direction::Same,
            (Some(0), _) => Direction::NotBackward,
            (_, Some(0)) => Direction::NotForward,
            _ => Direction::Any,
        }
    }
}

impl fmt::Display for Direction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["<", "<=", "=", ">=", ">", "*"][*self as usize])
    }
}

impl Dependence {
    /// The sink's induction variable less the source's, in one dimension, as an expression over `pairs`.
    pub(crate) fn distance(&self, dim: usize) -> Linear {
        distance(&self.pairs, dim)
    }
}

fn distance(pairs: &Relation, dim: usize) -> Linear {
    Linear::var(pairs.params() + pairs.inputs() + dim) - Linear::var(pairs.params() + dim)
}

fn kind_of(source: &Reference, sink: &Reference) -> Option<DependenceKind> {
    let (Usage::SideEffect(first), Usage::SideEffect(second)) = (source.usage, sink.usage) else {
        let is_same = source.op == sink.op && source.usage == sink.usage;
        return is_same.then_some(DependenceKind::Carried);
    };
    let kind = match (first, second) {
        (SideEffect::Anything, _) | (_, SideEffect::Anything) => {
            return Some(DependenceKind::Opaque);
        }
        (SideEffect::Write(_), SideEffect::Read(_)) => DependenceKind::Flow,
        (SideEffect::Read(_), SideEffect::Write(_)) => DependenceKind::Anti,
        (SideEffect::Write(_), SideEffect::Write(_)) => DependenceKind::Output,
        _ => return None,
    };
    source.buffer?.base.may_alias(sink.buffer?.base).then_some(kind)
}

impl Nest {
    /// All dependences whose level is among `levels`, ordered by source, sink and level.
    pub fn dependences(
        &self,
        ir: &Ir,
        levels: impl RangeBounds<usize>,
    ) -> Attempt<Vec<Dependence>> {
        let mut all = Vec::new();
        self.for_each_dependence(ir, levels, |dependence| {
            all.push(dependence);
            Ok(())
        })?;
        Ok(all)
    }

    /// As [`Nest::dependences`], one at a time, until `visit` declines.
    pub fn for_each_dependence(
        &self,
        ir: &Ir,
        levels: impl RangeBounds<usize>,
        mut visit: impl FnMut(Dependence) -> Attempt,
    ) -> Attempt {
        let count = self.references().len();
        for source in 0..count {
            for sink in 0..count {
                self.between(ir, source, sink, &levels)?.into_iter().try_for_each(&mut visit)?;
            }
        }
        Ok(())
    }

    /// The dependences from one reference to another whose level is among `levels`.
    pub fn between(
        &self,
        ir: &Ir,
        source: usize,
        sink: usize,
        levels: &impl RangeBounds<usize>,
    ) -> Attempt<Vec<Dependence>> {
        let from = &self.references()[source];
        let to = &self.references()[sink];
        let mut found = Vec::new();
        self.budget().spend(PAIR_COST)?;
        let Some(kind) = kind_of(from, to) else { return Ok(found) };
        let common_loops = from.loops.iter().zip(&to.loops).take_while(|(a, b)| a == b).count();
        let (possible, first_exact) =
            levels_of(from, to, common_loops + usize::from(source < sink));
        let mut conflicts = None;
        for level in possible.filter(|level| levels.contains(level)) {
            let conflicts = match &mut conflicts {
                Some(known) if level != first_exact => known,
                slot => slot.insert(match (&from.access_relation, &to.access_relation) {
                    (Some(a), Some(b)) if level >= first_exact => {
                        a.then(&b.inverse(), self.budget())?
                    }
                    _ => Relation::product(&from.domain, &to.domain, self.budget())?,
                }),
            };
            let ordered = self.restricted(conflicts, |disjunct| {
                (0..level).for_each(|outer| disjunct.add_equality(distance(conflicts, outer)));
                if kind == DependenceKind::Carried {
                    let step = ir.cast::<For>(from.loops[level]).map_or(1, |it| it.step(ir));
                    disjunct.add_equality(distance(conflicts, level) - step);
                } else if level < common_loops {
                    disjunct.add_inequality(distance(conflicts, level) - 1);
                }
            })?;
            if let Some(pairs) = ordered {
                found.push(Dependence { source, sink, kind, common_loops, level, pairs });
            }
        }
        Ok(found)
    }

    /// The pairs of a dependence that satisfy some inequalities, if there are any.
    pub fn narrowed(
        &self,
        of: &Dependence,
        inequalities: &[Linear],
    ) -> Attempt<Option<Dependence>> {
        let pairs = self.restricted(&of.pairs, |disjunct| {
            inequalities.iter().for_each(|it| disjunct.add_inequality(it.clone()))
        })?;
        Ok(pairs.map(|pairs| Dependence { pairs, ..*of }))
    }

    /// The extremes of the sink's induction variable less the source's, in each common loop.
    pub fn distances(&self, dependence: &Dependence) -> Attempt<Vec<Interval>> {
        let dims = 0..dependence.common_loops;
        dims.map(|dim| self.range(dependence, &dependence.distance(dim))).collect()
    }

    /// The extremes of an expression over the pairs of a dependence.
    pub(crate) fn range(&self, dependence: &Dependence, expr: &Linear) -> Attempt<Interval> {
        Ok(dependence.pairs.pairs().range(expr, self.budget())?.unwrap_or_default())
    }

    /// Declines if some pairs of a dependence satisfy all of `inequalities`.
    pub(crate) fn forbid(&self, ir: &Ir, of: &Dependence, inequalities: &[Linear]) -> Attempt {
        let Some(found) = self.narrowed(of, inequalities)? else { return Ok(()) };
        decline!("{}", self.describe(ir, &found))
    }

    fn restricted(
        &self,
        pairs: &Relation,
        constrain: impl Fn(&mut Conjunction),
    ) -> Attempt<Option<Relation>> {
        let mut disjuncts = Vec::new();
        for mut disjunct in pairs.pairs().disjuncts().iter().cloned() {
            constrain(&mut disjunct);
            if !disjunct.is_empty(self.budget())? {
                disjuncts.extend(disjunct.simplify(self.budget())?);
            }
        }
        let set = Set::new(pairs.params(), pairs.pairs().dims(), disjuncts);
        Ok((!set.disjuncts().is_empty()).then(|| Relation::new(pairs.inputs(), set)))
    }
}

/// The levels below `end` at which there may be a dependence, and the first at which subscripts
/// tell whether there is.
fn levels_of(from: &Reference, to: &Reference, end: usize) -> (Range<usize>, usize) {
    match from.buffer.zip(to.buffer) {
        None if from.usage == Usage::Carry => (end - 1..end, usize::MAX),
        Some((a, b)) if a.base == b.base => {
            let is_comparable = a.value == b.value && (a.is_injective || b.is_injective);
            (a.fresh_in..end, if is_comparable { a.varies_in } else { usize::MAX })
        }
        _ => (0..end, usize::MAX),
    }
}
