//! The one dependence test.

use std::fmt;
use std::ops::{Range, RangeBounds};

use xopt_affine::For;
use xopt_ir::prelude::*;
use xopt_pass::SideEffect;
use xopt_presburger::{Conjunction, Interval, Linear, Relation, Set};

use super::{Nest, Reference, Usage};
use crate::declined::{Declined, Result};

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
    /// The outermost dimension in which the iterations differ. If that is the number of
    /// [common loops](Reference::common_loops), no loop carries it.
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
    /// `<`: the sink is in a later turn.
    Forward,
    /// `<=`
    NotBackward,
    /// `=`
    Same,
    /// `>=`
    NotForward,
    /// `>`: the sink is in an earlier turn.
    Backward,
    /// `*`
    Any,
}

impl Direction {
    /// The direction of a distance.
    pub fn of(distance: &Interval) -> Direction {
        match (
            distance.min.as_ref().map(|it| it.signum()),
            distance.max.as_ref().map(|it| it.signum()),
        ) {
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
    /// The sink's counter less the source's, in one dimension, as a form over `pairs`.
    pub(crate) fn distance_form(&self, dim: usize) -> Linear {
        distance_form(&self.pairs, dim)
    }
}

fn distance_form(pairs: &Relation, dim: usize) -> Linear {
    Linear::var(pairs.params() + pairs.inputs() + dim) - Linear::var(pairs.params() + dim)
}

fn kind_of(source: &Reference, sink: &Reference) -> Option<DependenceKind> {
    let (Usage::SideEffect(first), Usage::SideEffect(second)) = (source.usage, sink.usage) else {
        return (source.op == sink.op && source.usage == sink.usage)
            .then_some(DependenceKind::Carried);
    };
    let may_alias = || source.place.zip(sink.place).is_some_and(|(a, b)| a.base.may_alias(b.base));
    match (first, second) {
        (SideEffect::Anything, _) | (_, SideEffect::Anything) => Some(DependenceKind::Opaque),
        (SideEffect::Write(_), SideEffect::Read(_)) => may_alias().then_some(DependenceKind::Flow),
        (SideEffect::Read(_), SideEffect::Write(_)) => may_alias().then_some(DependenceKind::Anti),
        (SideEffect::Write(_), SideEffect::Write(_)) => {
            may_alias().then_some(DependenceKind::Output)
        }
        _ => None,
    }
}

impl Nest {
    /// All dependences whose level is among `levels`, ordered by source, sink and level.
    pub fn dependences(&self, ir: &Ir, levels: impl RangeBounds<usize>) -> Result<Vec<Dependence>> {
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
        mut visit: impl FnMut(Dependence) -> Result,
    ) -> Result {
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
    ) -> Result<Vec<Dependence>> {
        let from = &self.references()[source];
        let to = &self.references()[sink];
        let mut found = Vec::new();
        self.budget().spend(PAIR_COST)?;
        let Some(kind) = kind_of(from, to) else { return Ok(found) };
        let common = from.common_loops(to);
        let (possible, by_cell) = levels_of(from, to, common + usize::from(source < sink));
        let mut conflicts = [None, None];
        for level in possible.filter(|level| levels.contains(level)) {
            let is_by_cell = level >= by_cell;
            let conflicts = match &mut conflicts[usize::from(is_by_cell)] {
                Some(known) => known,
                unknown => unknown.insert(self.conflicts(from, to, is_by_cell)?),
            };
            let ordered = self.restricted(conflicts, |piece| {
                (0..level).for_each(|outer| piece.add_equality(distance_form(conflicts, outer)));
                if kind == DependenceKind::Carried {
                    let step = ir.cast::<For>(from.loops[level]).map_or(1, |it| it.step(ir));
                    piece.add_equality(distance_form(conflicts, level) - step);
                } else if level < common {
                    piece.add_inequality(distance_form(conflicts, level) - 1);
                }
            })?;
            found.extend(ordered.map(|pairs| Dependence { source, sink, kind, level, pairs }));
        }
        Ok(found)
    }

    /// The pairs of a dependence at which each of `forms` is at least 0, if there are any.
    pub fn narrowed(
        &self,
        dependence: &Dependence,
        forms: &[Linear],
    ) -> Result<Option<Dependence>> {
        let add_forms =
            |piece: &mut Conjunction| forms.iter().for_each(|it| piece.add_inequality(it.clone()));
        Ok(self
            .restricted(&dependence.pairs, add_forms)?
            .map(|pairs| Dependence { pairs, ..*dependence }))
    }

    /// The extremes of the sink's counter less the source's, in each common loop.
    pub fn distances(&self, dependence: &Dependence) -> Result<Vec<Interval>> {
        let common =
            self.references()[dependence.source].common_loops(&self.references()[dependence.sink]);
        (0..common).map(|dim| self.range(dependence, &dependence.distance_form(dim))).collect()
    }

    /// The extremes of a form over the pairs of a dependence.
    pub(crate) fn range(&self, dependence: &Dependence, form: &Linear) -> Result<Interval> {
        Ok(dependence.pairs.pairs().range(form, self.budget())?.unwrap_or_default())
    }

    /// Declines if a dependence has pairs at which each of `forms` is at least 0.
    pub(crate) fn forbid(&self, ir: &Ir, dependence: &Dependence, forms: &[Linear]) -> Result {
        self.narrowed(dependence, forms)?
            .map_or(Ok(()), |it| Err(Declined::new(self.describe(ir, &it))))
    }

    /// The iterations at which the two may touch the same memory, in either order.
    fn conflicts(&self, from: &Reference, to: &Reference, is_by_cell: bool) -> Result<Relation> {
        if is_by_cell && let Some((first, second)) = from.cells.as_ref().zip(to.cells.as_ref()) {
            return Ok(first.then(&second.inverse(), self.budget())?);
        }
        let inputs = from.loops.len();
        let dims = from.loops.len() + to.loops.len();
        let first = from.domain.embed(dims, |dim| dim);
        let second = to.domain.embed(dims, |dim| inputs + dim);
        Ok(Relation::new(inputs, first.intersection(&second, self.budget())?))
    }

    fn restricted(
        &self,
        pairs: &Relation,
        constrain: impl Fn(&mut Conjunction),
    ) -> Result<Option<Relation>> {
        let mut pieces = Vec::new();
        for mut piece in pairs.pairs().pieces().iter().cloned() {
            constrain(&mut piece);
            if !piece.is_empty(self.budget())? {
                pieces.extend(piece.simplify(self.budget())?);
            }
        }
        let set = Set::new(pairs.params(), pairs.pairs().dims(), pieces);
        Ok((!set.pieces().is_empty()).then(|| Relation::new(pairs.inputs(), set)))
    }
}

/// The levels below `end` at which there may be a dependence, and the first at which subscripts
/// tell whether there is.
fn levels_of(from: &Reference, to: &Reference, end: usize) -> (Range<usize>, usize) {
    match from.place.zip(to.place) {
        None if from.usage == Usage::Carry => (end - 1..end, usize::MAX),
        Some((a, b)) if a.base == b.base => {
            let is_comparable = a.buffer == b.buffer && (a.is_injective || b.is_injective);
            (a.fresh_in..end, if is_comparable { a.varies_in } else { usize::MAX })
        }
        _ => (0..end, usize::MAX),
    }
}
