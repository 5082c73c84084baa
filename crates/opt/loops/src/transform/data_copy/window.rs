//! Bounding boxes of constant size. The elements `i <= x < min(i + 32, n)` of a `memref<100xf32>` get a
//! window of 32 at offset `i`, and are copied up to `min(i + 32, n, 100)`.
//!
//! The constraints of the set only suggest expressions. How far the elements lie from each is then
//! asked of the whole set, so a bound holds whatever suggested it.
//!
//! Invariant: the bounds lie within both the window and the memref, even where an expression wraps.

use indexmap::IndexSet;
use xopt_affine::is_valid_symbol;
use xopt_presburger::{Conjunction, Integer, Interval, Linear, Set};

use crate::analysis::is_small;
use crate::transform::prelude::*;

/// The most expressions that are tried as bounds of one dimension.
const MAX_CANDIDATES: usize = 12;

/// One dimension of a box, over the parameters of a nest.
#[derive(Clone)]
pub(super) struct Window {
    pub(super) offset: Linear,
    pub(super) size: i64,
    /// The elements lie from the greatest of these to before the least of `upper`. Where the size of the
    /// memref is dynamic, that is a further upper bound.
    pub(super) lower: Vec<Linear>,
    pub(super) upper: Vec<Linear>,
}

/// Where a box is needed: before `user`, with those parameters of a nest that are known there.
pub(super) struct Site<'a> {
    pub(super) ir: &'a Ir,
    pub(super) nest: &'a Nest,
    pub(super) user: Op,
    pub(super) is_known: Vec<bool>,
}

impl Window {
    pub(super) fn is_full(&self) -> bool {
        self.lower == [self.offset.clone()] && self.upper == [self.offset.clone() + self.size]
    }
}

impl MapInputs {
    /// A bound of a [`Window`] as an affine expression.
    pub(super) fn linear(&mut self, ir: &Ir, params: &[Value], bound: &Linear) -> AffineExpr {
        let number = |it: &Integer| it.to_i64().expect("the numbers in a window are small");
        let mut sum = AffineExpr::constant(0);
        for (var, factor) in bound.terms() {
            let value = params[var];
            let is_symbol = is_valid_symbol(ir, value, self.user);
            let input = if is_symbol { self.symbol(value) } else { self.dim(value) };
            sum = sum + input * number(factor);
        }
        sum + number(bound.constant())
    }
}

impl Site<'_> {
    /// The box around those of `elements` that a memref of this shape has.
    pub(super) fn bounding_box(&self, elements: &Set, shape: &[i64]) -> Attempt<Vec<Window>> {
        let params = elements.params();
        let budget = self.nest.budget();
        let mut inside = Conjunction::universe(params + shape.len());
        for (dim, &size) in shape.iter().enumerate() {
            inside.add_inequality(Linear::var(params + dim));
            if size != DYNAMIC {
                inside.add_inequality(-Linear::var(params + dim) + (size - 1));
            }
        }
        let elements = elements.intersection(&Set::new(params, shape.len(), [inside]), budget)?;
        let mut windows = Vec::new();
        for (dim, &size) in shape.iter().enumerate() {
            let line = elements.project_out(dim + 1..shape.len(), budget)?;
            windows.push(self.window(&line.project_out(0..dim, budget)?, size)?);
        }
        Ok(windows)
    }

    /// The elements in a box, wherever the loops and conditions around the site let it be reached.
    pub(super) fn elements_of(&self, windows: &[Window]) -> Attempt<Set> {
        let params = self.nest.params().len();
        let mut inside = Conjunction::universe(params + windows.len());
        for (dim, window) in windows.iter().enumerate() {
            for lower in &window.lower {
                inside.add_inequality(Linear::var(params + dim) - lower.clone());
            }
            for upper in &window.upper {
                inside.add_inequality(upper.clone() - Linear::var(params + dim) - 1);
            }
        }
        let context = self.nest.context().embed(windows.len(), |dim| dim);
        Ok(context.intersection(&Set::new(params, windows.len(), [inside]), self.nest.budget())?)
    }

    fn window(&self, line: &Set, memref_size: i64) -> Attempt<Window> {
        let small = |it: Option<Integer>| it?.to_i64().filter(|&it| is_small(it));
        let mut lower = Vec::new();
        let mut upper = Vec::new();
        let mut best: Option<(Linear, i64)> = None;
        for base in self.candidates(line)? {
            let distance = Linear::var(line.params()) - base.clone();
            let range = line.range(&distance, self.nest.budget())?;
            let Interval { min, max } = range.ok_or("it is never reached")?;
            let [min, max] = [min, max].map(small);
            lower.extend(min.map(|min| base.clone() + min));
            upper.extend(max.map(|max| base.clone() + (max + 1)));
            if let Some((min, max)) = min.zip(max)
                && best.as_ref().is_none_or(|it| max - min + 1 < it.1)
            {
                best = Some((base + min, max - min + 1));
            }
        }
        let (offset, size) = best.ok_or("the part that is used has no constant size")?;
        let end = offset.clone() + size;
        require!(lower.iter().any(Linear::is_constant), "its subscripts are close to overflow");
        let is_capped = memref_size == DYNAMIC || upper.iter().any(Linear::is_constant);
        require!(is_capped, "its subscripts are close to overflow");
        let lower = self.tightest(&offset, lower, Side::Lower);
        let upper = self.tightest(&end, upper, Side::Upper);
        Ok(Window { offset, size, lower, upper })
    }

    /// Zero, and the sums of parameters that the constraints of a set compare its one dimension with.
    fn candidates(&self, line: &Set) -> Attempt<IndexSet<Linear>> {
        let element = line.params();
        let mut found = IndexSet::from([Linear::default()]);
        for disjunct in line.disjuncts() {
            let shadow = disjunct.shadow(0..0, self.nest.budget())?;
            for row in shadow.equalities().iter().chain(shadow.inequalities()) {
                if row.last_var() != Some(element) || !row.coefficient(element).is_unit() {
                    continue;
                }
                let sign = row.coefficient(element).signum();
                let sum = Linear::new((0..element).map(|var| row.coefficient(var).clone()), 0);
                let is_usable = |(var, factor): (usize, &Integer)| {
                    self.is_known[var] && factor.to_i64().is_some_and(is_small)
                };
                if sum.terms().all(is_usable) {
                    found.insert(sum * -sign);
                }
            }
        }
        found.truncate(MAX_CANDIDATES);
        Ok(found)
    }

    /// The bounds on one side that no other implies. Of those that may overflow only `edge`, the end of
    /// the window, stays: it is near any element that is used, so it only wraps if there is none.
    fn tightest(&self, edge: &Linear, others: Vec<Linear>, side: Side) -> Vec<Linear> {
        let mut inputs = MapInputs::new(self.user);
        let all = IndexSet::<Linear>::from_iter([edge.clone()].into_iter().chain(others));
        let exprs =
            Vec::from_iter(all.iter().map(|it| inputs.linear(self.ir, self.nest.params(), it)));
        let facts = inputs.facts(self.ir).with_machine_ranges();
        let fits = Vec::from_iter(exprs.iter().map(|&it| facts.fits(it)));
        let implies = |a: usize, b: usize| {
            let [low, high] = if side == Side::Lower { [b, a] } else { [a, b] };
            fits[a] && fits[b] && facts.is_ordered(exprs[low], exprs[high])
        };
        let mut kept = Vec::from_iter((0..all.len()).filter(|&it| it == 0 || fits[it]));
        for bound in kept.clone().into_iter().rev() {
            if kept.iter().any(|&other| other != bound && implies(other, bound)) {
                kept.retain(|&it| it != bound);
            }
        }
        kept.into_iter().map(|it| all[it].clone()).collect()
    }
}
