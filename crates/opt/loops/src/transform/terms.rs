//! Arithmetic on bounds that come from different maps.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use xopt_affine::{For, ValueMap, is_valid_symbol, simplify};
use xopt_ir::prelude::*;

use crate::analysis::{Facts, is_linear};
use crate::declined::{Result, require};

/// No constant in a bound, and no step, may be larger than this. Sums and small multiples of them
/// then have room.
pub(super) const MODEST: i64 = 1 << 48;
const MAX_BOUNDS: usize = 8;
const MAX_BOUND: usize = 128;

/// Gives each value one dimension or symbol.
#[derive(Clone)]
pub(crate) struct Terms {
    user: Op,
    dims: IndexSet<Value, FxBuildHasher>,
    symbols: IndexSet<Value, FxBuildHasher>,
}

/// The bounds of a loop, over some [`Terms`].
#[derive(Clone)]
pub(super) struct Bounds {
    pub(super) lower: Vec<AffineExpr>,
    pub(super) upper: Vec<AffineExpr>,
    pub(super) step: i64,
}

impl Bounds {
    pub(super) fn all(&self) -> impl Iterator<Item = AffineExpr> {
        self.lower.iter().chain(&self.upper).copied()
    }

    /// Expressions that are all at least 0 just if the loop runs.
    pub(super) fn slacks(&self) -> impl Iterator<Item = AffineExpr> {
        self.lower.iter().flat_map(|&low| self.upper.iter().map(move |&high| high - low - 1))
    }

    /// Takes it that `iv` lies between the bounds.
    pub(super) fn assume_within(&self, facts: &mut Facts, iv: AffineExpr) {
        self.lower.iter().for_each(|&lower| facts.assume_ordered(lower, iv));
        self.upper.iter().for_each(|&upper| facts.assume_ordered(iv + 1, upper));
    }

    /// How far the counter moves in so many turns.
    pub(super) fn stride(&self, turns: usize) -> Result<i64> {
        let stride = i64::try_from(turns).map_or(i64::MAX, |it| it.saturating_mul(self.step));
        require!(stride <= MODEST, "{turns} steps of {} are too far", self.step);
        Ok(stride)
    }
}

impl Terms {
    /// For maps that `user`, or an op beside it or in it, will take.
    pub(crate) fn new(user: impl Into<Op>) -> Terms {
        Terms { user: user.into(), dims: IndexSet::default(), symbols: IndexSet::default() }
    }

    pub(super) fn dim(&mut self, value: Value) -> AffineExpr {
        AffineExpr::dim(self.dims.insert_full(value).0)
    }

    pub(super) fn symbol(&mut self, value: Value) -> AffineExpr {
        AffineExpr::symbol(self.symbols.insert_full(value).0)
    }

    pub(super) fn has(&self, value: Value) -> bool {
        self.dims.contains(&value) || self.symbols.contains(&value)
    }

    pub(crate) fn import(&mut self, ir: &Ir, from: &ValueMap) -> Vec<AffineExpr> {
        let input = |(index, &value): (usize, &Value)| match ir.const_i64(value) {
            Some(constant) => constant.into(),
            None if index >= from.map.dims() || is_valid_symbol(ir, value, self.user) => {
                self.symbol(value)
            }
            None => self.dim(value),
        };
        let inputs: Vec<AffineExpr> = from.operands.iter().enumerate().map(input).collect();
        let (dims, symbols) = inputs.split_at(from.map.dims());
        from.map.results().iter().map(|expr| expr.substitute(dims, symbols)).collect()
    }

    /// Declines bounds that new ones could not safely be made of.
    pub(super) fn bounds(&mut self, ir: &Ir, of: For) -> Result<Bounds> {
        self.bounds_from(ir, &of.lower_bound(ir), &of.upper_bound(ir), of.step(ir))
    }

    pub(super) fn bounds_from(
        &mut self,
        ir: &Ir,
        lower: &ValueMap,
        upper: &ValueMap,
        step: i64,
    ) -> Result<Bounds> {
        let bounds = Bounds { lower: self.import(ir, lower), upper: self.import(ir, upper), step };
        let is_small =
            bounds.all().count() <= 2 * MAX_BOUNDS && bounds.all().all(|it| it.size() <= MAX_BOUND);
        require!(is_small, "its bounds are too complex");
        let mut is_modest = bounds.step <= MODEST;
        for expr in bounds.all() {
            expr.walk(&mut |part| {
                is_modest &= part.as_constant().is_none_or(|it| (-MODEST..=MODEST).contains(&it))
            });
        }
        require!(is_modest, "a bound or the step is close to overflow");
        Ok(bounds)
    }

    /// A map with no results that takes all the values.
    pub(crate) fn inputs(&self) -> ValueMap {
        let operands = self.dims.iter().chain(&self.symbols).copied().collect();
        ValueMap { map: AffineMap::new(self.dims.len(), self.symbols.len(), &[]), operands }
    }

    /// The map to `results`, which takes just the values that they need.
    pub(super) fn map(&self, results: &[AffineExpr]) -> ValueMap {
        let mut used = Terms::new(self.user);
        let mut renumber = |part: AffineExpr| match part.kind() {
            AffineKind::Dim(dim) => Some(used.dim(self.dims[dim as usize])),
            AffineKind::Symbol(symbol) => Some(used.symbol(self.symbols[symbol as usize])),
            _ => None,
        };
        let results: IndexSet<AffineExpr, FxBuildHasher> =
            results.iter().map(|&it| simplify(it).replace(&mut renumber)).collect();
        let inputs = used.inputs();
        ValueMap { map: inputs.map.with_results(results), ..inputs }
    }
}

pub(super) fn mentions(expr: AffineExpr, term: AffineExpr) -> bool {
    let mut found = false;
    expr.walk(&mut |part| found |= part == term);
    found
}

/// Whether an expression can be evaluated where the program did not: it divides by no symbol.
pub(super) fn is_total(expr: AffineExpr) -> bool {
    match expr.kind() {
        AffineKind::Binary(AffineOp::Add | AffineOp::Mul, lhs, rhs) => {
            is_total(lhs) && is_total(rhs)
        }
        AffineKind::Binary(_, lhs, rhs) => {
            is_total(lhs) && rhs.as_constant().is_some_and(|it| it > 0)
        }
        _ => true,
    }
}

/// A counter, with its least and greatest value.
pub(super) type Sweep = (AffineExpr, [AffineExpr; 2]);

/// A bound on `expr`, from above or else from below, while some counters sweep their ranges.
pub(super) fn extreme(expr: AffineExpr, sweeps: &[Sweep], from_above: bool) -> Option<AffineExpr> {
    if let Some((_, ends)) = sweeps.iter().find(|sweep| sweep.0 == expr) {
        return Some(ends[usize::from(from_above)]);
    }
    let AffineKind::Binary(op, lhs, rhs) = expr.kind() else { return Some(expr) };
    if !sweeps.iter().any(|sweep| mentions(expr, sweep.0)) {
        return Some(expr);
    }
    match (op, rhs.as_constant()) {
        (AffineOp::Add, _) => {
            Some(extreme(lhs, sweeps, from_above)? + extreme(rhs, sweeps, from_above)?)
        }
        (AffineOp::Mul, Some(factor)) => {
            Some(extreme(lhs, sweeps, from_above == (factor > 0))? * factor)
        }
        (AffineOp::Mod, Some(divisor @ 1..)) => {
            Some(if from_above { divisor - 1 } else { 0 }.into())
        }
        (_, Some(1..)) => Some(AffineExpr::binary(op, extreme(lhs, sweeps, from_above)?, rhs)),
        _ => None,
    }
}

/// `expr` as `factor * term + rest`, where `rest` does not mention `term`.
pub(super) fn split_off(expr: AffineExpr, term: AffineExpr) -> Option<(i64, AffineExpr)> {
    match expr.kind() {
        _ if expr == term => Some((1, 0.into())),
        _ if !mentions(expr, term) => Some((0, expr)),
        AffineKind::Binary(AffineOp::Add, lhs, rhs) => {
            let (lhs, rhs) = (split_off(lhs, term)?, split_off(rhs, term)?);
            Some((lhs.0.checked_add(rhs.0)?, lhs.1 + rhs.1))
        }
        AffineKind::Binary(AffineOp::Mul, lhs, rhs) if is_linear(expr) => {
            let (factor, rest) = split_off(lhs, term)?;
            Some((factor.checked_mul(rhs.as_constant()?)?, rest * rhs))
        }
        _ => None,
    }
    .filter(|split| (-MODEST..=MODEST).contains(&split.0))
}
