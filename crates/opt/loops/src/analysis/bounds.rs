//! Arithmetic on loop bounds that come from different maps.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use xopt_affine::{For, ValueMap, is_valid_symbol, simplify};
use xopt_ir::prelude::*;
use xopt_ir::{Loop, LoopBounds, Mixed};

use super::Facts;
use super::space::is_linear;
use crate::{Attempt, decline, require};

/// No constant in a bound, and no step, may be further from 0. Sums and small multiples of them then
/// cannot overflow.
pub(crate) const MAX_CONSTANT: i64 = 1 << 48;
/// How many expressions the two bounds of a loop may have, and how large each may be.
const MAX_BOUNDS: usize = 16;
const MAX_BOUND_SIZE: usize = 128;

/// Gives each value one dimension or symbol, so that the expressions of several maps can be combined.
#[derive(Clone)]
pub(crate) struct MapInputs {
    /// New maps are for this op, or for one beside it or in it.
    pub(crate) user: Op,
    dims: IndexSet<Value, FxBuildHasher>,
    symbols: IndexSet<Value, FxBuildHasher>,
}

/// The bounds of a loop, over some [`MapInputs`].
#[derive(Clone)]
pub(crate) struct Bounds {
    pub(crate) lower: Vec<AffineExpr>,
    pub(crate) upper: Vec<AffineExpr>,
    pub(crate) step: i64,
}

/// A lower bound is the maximum of its expressions, and an upper bound their minimum.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Side {
    Lower,
    Upper,
}

impl Bounds {
    pub(crate) fn all(&self) -> impl Iterator<Item = AffineExpr> {
        self.lower.iter().chain(&self.upper).copied()
    }

    /// Each lower bound with each upper one.
    pub(crate) fn pairs(&self) -> impl Iterator<Item = (AffineExpr, AffineExpr)> {
        self.lower.iter().flat_map(|&lower| self.upper.iter().map(move |&upper| (lower, upper)))
    }

    /// Expressions that are all at least 0 just if the loop runs.
    pub(crate) fn slacks(&self) -> impl Iterator<Item = AffineExpr> {
        self.pairs().map(|(lower, upper)| upper - lower - 1)
    }

    /// Takes it that `iv` lies between the bounds.
    pub(crate) fn assume_within(&self, facts: &mut Facts, iv: AffineExpr) {
        self.lower.iter().for_each(|&lower| facts.assume_ordered(lower, iv));
        self.upper.iter().for_each(|&upper| facts.assume_ordered(iv + 1, upper));
    }

    /// How far the induction variable moves in so many iterations.
    pub(crate) fn stride(&self, iterations: usize) -> Attempt<i64> {
        let stride = i64::try_from(iterations).map_or(i64::MAX, |it| it.saturating_mul(self.step));
        require!(stride <= MAX_CONSTANT, "{iterations} steps of {} are too far", self.step);
        Ok(stride)
    }

    /// Declines unless they can be evaluated where the program did not.
    pub(crate) fn check_total(&self) -> Attempt {
        require!(self.all().all(is_total), "a bound divides by a symbol");
        Ok(())
    }
}

impl MapInputs {
    pub(crate) fn new(user: impl Into<Op>) -> MapInputs {
        MapInputs { user: user.into(), dims: IndexSet::default(), symbols: IndexSet::default() }
    }

    pub(crate) fn dim(&mut self, value: Value) -> AffineExpr {
        AffineExpr::dim(self.dims.insert_full(value).0)
    }

    pub(crate) fn symbol(&mut self, value: Value) -> AffineExpr {
        AffineExpr::symbol(self.symbols.insert_full(value).0)
    }

    pub(crate) fn has(&self, value: Value) -> bool {
        self.dims.contains(&value) || self.symbols.contains(&value)
    }

    pub(crate) fn import(&mut self, ir: &Ir, from: &ValueMap) -> Vec<AffineExpr> {
        let mut inputs = Vec::new();
        for (index, &value) in from.operands.iter().enumerate() {
            let is_symbol = || index >= from.map.dims() || is_valid_symbol(ir, value, self.user);
            inputs.push(match ir.const_i64(value) {
                Some(constant) => constant.into(),
                None if is_symbol() => self.symbol(value),
                None => self.dim(value),
            });
        }
        let (dims, symbols) = inputs.split_at(from.map.dims());
        from.map.results().iter().map(|expr| expr.substitute(dims, symbols)).collect()
    }

    /// Declines bounds that new ones could not safely be made of.
    pub(crate) fn bounds(&mut self, ir: &Ir, of: For) -> Attempt<Bounds> {
        self.import_bounds(ir, &Loop::bounds(&of, ir)[0])
    }

    pub(crate) fn import_bounds(&mut self, ir: &Ir, of: &LoopBounds) -> Attempt<Bounds> {
        let Mixed::Constant(step) = of.step else { decline!("its step is not a constant") };
        let [lower, upper] = [&of.lower, &of.upper].map(|it| self.import(ir, it));
        let bounds = Bounds { lower, upper, step };
        let are_simple = bounds.all().all(|it| it.size() <= MAX_BOUND_SIZE);
        require!(are_simple && bounds.all().count() <= MAX_BOUNDS, "its bounds are too complex");
        let is_huge = |part: AffineExpr| part.as_constant().is_some_and(|it| !is_small(it));
        let is_safe = is_small(step) && !bounds.all().any(|it| any_part(it, &is_huge));
        require!(is_safe, "a bound or the step is close to overflow");
        Ok(bounds)
    }

    /// What is known about them where their user runs.
    pub(crate) fn facts<'a>(&self, ir: &'a Ir) -> Facts<'a> {
        Facts::at(ir, self.user, self.with_results([]))
    }

    /// The map to `results` without repeats, as for a bound. It takes just the values that they need.
    pub(crate) fn map(&self, results: &[AffineExpr]) -> ValueMap {
        let ValueMap { map, operands } = self.map_all(results);
        let distinct = IndexSet::<_, FxBuildHasher>::from_iter(map.results().iter().copied());
        ValueMap { map: map.with_results(distinct), operands }
    }

    /// As [`MapInputs::map`], with every result, as for subscripts.
    pub(crate) fn map_all(&self, results: &[AffineExpr]) -> ValueMap {
        let mut used = MapInputs::new(self.user);
        let mut renumber = |part: AffineExpr| match part.kind() {
            AffineKind::Dim(dim) => Some(used.dim(self.dims[dim as usize])),
            AffineKind::Symbol(symbol) => Some(used.symbol(self.symbols[symbol as usize])),
            _ => None,
        };
        let results = Vec::from_iter(results.iter().map(|&it| simplify(it).replace(&mut renumber)));
        used.with_results(results)
    }

    fn with_results(&self, results: impl IntoIterator<Item = AffineExpr>) -> ValueMap {
        let map = AffineMap::new(self.dims.len(), self.symbols.len(), &Vec::from_iter(results));
        ValueMap { map, operands: self.dims.iter().chain(&self.symbols).copied().collect() }
    }
}

pub(crate) fn is_small(constant: i64) -> bool {
    (-MAX_CONSTANT..=MAX_CONSTANT).contains(&constant)
}

/// Whether an expression, or any within it, passes a test.
fn any_part(expr: AffineExpr, test: &impl Fn(AffineExpr) -> bool) -> bool {
    let mut found = false;
    expr.walk(&mut |part| found |= test(part));
    found
}

pub(crate) fn mentions(expr: AffineExpr, term: AffineExpr) -> bool {
    any_part(expr, &|part| part == term)
}

/// Whether an expression can be evaluated where the program did not: it divides by no symbol.
pub(crate) fn is_total(expr: AffineExpr) -> bool {
    !any_part(expr, &|part| match part.kind() {
        AffineKind::Binary(AffineOp::Add | AffineOp::Mul, ..) => false,
        AffineKind::Binary(_, _, divisor) => divisor.as_constant().is_none_or(|it| it <= 0),
        _ => false,
    })
}

pub(crate) fn shifted(exprs: &[AffineExpr], by: impl Into<AffineExpr> + Copy) -> Vec<AffineExpr> {
    exprs.iter().map(|&expr| expr + by.into()).collect()
}

/// One expression for a bound, if it has just one or they are all constants.
pub(crate) fn folded_bound(exprs: &[AffineExpr], side: Side) -> Option<AffineExpr> {
    if let [only] = exprs {
        return Some(*only);
    }
    let constants: Vec<i64> = exprs.iter().map(|it| it.as_constant()).collect::<Option<_>>()?;
    let tightest =
        if side == Side::Lower { constants.iter().max() } else { constants.iter().min() };
    tightest.map(|&it| it.into())
}

/// The values of an induction variable, with both ends included.
#[derive(Clone, Copy)]
pub(crate) struct IvRange {
    pub(crate) iv: AffineExpr,
    pub(crate) min: AffineExpr,
    pub(crate) max: AffineExpr,
}

/// A bound on `expr` that holds throughout the ranges of some induction variables.
pub(crate) fn bound_over(expr: AffineExpr, ranges: &[IvRange], side: Side) -> Option<AffineExpr> {
    if let Some(range) = ranges.iter().find(|range| range.iv == expr) {
        return Some(if side == Side::Lower { range.min } else { range.max });
    }
    let AffineKind::Binary(op, lhs, rhs) = expr.kind() else { return Some(expr) };
    if !ranges.iter().any(|range| mentions(expr, range.iv)) {
        return Some(expr);
    }
    let opposite = if side == Side::Lower { Side::Upper } else { Side::Lower };
    Some(match (op, rhs.as_constant()) {
        (AffineOp::Add, _) => bound_over(lhs, ranges, side)? + bound_over(rhs, ranges, side)?,
        (AffineOp::Mul, Some(factor @ ..=0)) => bound_over(lhs, ranges, opposite)? * factor,
        (AffineOp::Mod, Some(divisor @ 1..)) => {
            if side == Side::Lower { 0 } else { divisor - 1 }.into()
        }
        (_, Some(1..)) => AffineExpr::binary(op, bound_over(lhs, ranges, side)?, rhs),
        _ => return None,
    })
}

/// `expr` as `factor * term + rest`, where `rest` does not mention `term`.
pub(crate) fn split_off(expr: AffineExpr, term: AffineExpr) -> Option<(i64, AffineExpr)> {
    let (factor, rest) = match expr.kind() {
        _ if expr == term => (1, 0.into()),
        _ if !mentions(expr, term) => (0, expr),
        AffineKind::Binary(AffineOp::Add, lhs, rhs) => {
            let (lhs_factor, lhs_rest) = split_off(lhs, term)?;
            let (rhs_factor, rhs_rest) = split_off(rhs, term)?;
            (lhs_factor + rhs_factor, lhs_rest + rhs_rest)
        }
        AffineKind::Binary(AffineOp::Mul, lhs, rhs) if is_linear(expr) => {
            let (factor, rest) = split_off(lhs, term)?;
            (factor.checked_mul(rhs.as_constant()?)?, rest * rhs)
        }
        _ => return None,
    };
    is_small(factor).then_some((factor, rest))
}
