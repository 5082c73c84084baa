//! What is known about index values at one place.

use xopt_affine::{For, ValueMap, simplify};
use xopt_ir::prelude::*;
use xopt_memref::Dim;
use xopt_presburger::{Budget, Conjunction, Interval, Linear};

use super::space::{Space, is_linear};

/// The steps that one set of facts may take.
const BUDGET: u64 = 1_000_000;

/// Answers questions about expressions over the inputs of one map, where an op runs.
pub(crate) struct Facts<'a> {
    ir: &'a Ir,
    op: Op,
    space: Space<'a>,
    inputs: ValueMap,
    disjuncts: Vec<Conjunction>,
    /// Expressions that the program computes, and that therefore fit in an `index`.
    given: Vec<AffineExpr>,
    budget: Budget,
}

impl<'a> Facts<'a> {
    pub(crate) fn at(ir: &'a Ir, op: impl Into<Op>, inputs: ValueMap) -> Facts<'a> {
        let op = op.into();
        let mut space = Space::new(ir, &[]);
        space.note_context(op);
        space.note(&inputs.operands);
        let disjuncts = space.context(op).disjuncts;
        Facts { ir, op, space, inputs, disjuncts, given: Vec::new(), budget: Budget::new(BUDGET) }
    }

    /// The values that facts about `values` are stated in: they, or those they are applied to.
    pub(crate) fn parameters_of(ir: &Ir, values: &[Value]) -> impl Iterator<Item = Value> {
        let mut space = Space::new(ir, &[]);
        space.note(values);
        space.params.into_iter()
    }

    /// Takes it that each value fits the type that it came from.
    pub(crate) fn with_machine_ranges(mut self) -> Facts<'a> {
        for (var, &value) in self.space.params.iter().enumerate() {
            let (min, max) = self.machine_range(value);
            for disjunct in &mut self.disjuncts {
                disjunct.add_inequality(Linear::var(var) - min);
                disjunct.add_inequality(-Linear::var(var) + max);
            }
        }
        self
    }

    fn machine_range(&self, value: Value) -> (i64, i64) {
        let ir = self.ir;
        let is_around = |it: For| self.op != it.into() && ir.encloses(it, self.op);
        if For::of_induction_var(ir, value).is_some_and(is_around) {
            (i64::MIN, i64::MAX - 1)
        } else if ir.defined_by::<Dim>(value).is_some() {
            (0, i64::MAX)
        } else if let Some(op) = ir.defining_op(value)
            && let Some(Operator::Resize(_)) = ir.operator(op)
            && let Some(bits @ 1..63) = ir.ty(ir.operand(op, 0)).width()
        {
            (-1 << bits, 1 << bits)
        } else {
            (i64::MIN, i64::MAX)
        }
    }

    /// Takes it that some expressions fit in an `index`.
    pub(crate) fn assume_fit(&mut self, exprs: impl IntoIterator<Item = AffineExpr>) {
        for expr in exprs {
            self.given.extend([expr, simplify(expr)]);
            self.assume_ordered(i64::MIN.into(), expr);
            self.assume_ordered(expr, i64::MAX.into());
        }
    }

    /// Whether an expression surely has its exact value. Sums and products may wrap on the way, so
    /// only the result and each dividend have to fit in an `index`.
    pub(crate) fn fits(&self, expr: AffineExpr) -> bool {
        let is_within = |part: AffineExpr, min: i64| {
            is_linear(part)
                && self.is_ordered(min.into(), part)
                && self.is_ordered(part, i64::MAX.into())
        };
        let whole = simplify(expr);
        if self.given.contains(&whole) {
            return true;
        }
        let mut fits = is_within(whole, i64::MIN);
        whole.walk(&mut |part| {
            let (dividend, min) = match part.kind() {
                // MLIR lowers it by negating the dividend.
                AffineKind::Binary(AffineOp::CeilDiv, dividend, _) => (dividend, -i64::MAX),
                AffineKind::Binary(AffineOp::FloorDiv | AffineOp::Mod, lhs, _) => (lhs, i64::MIN),
                _ => return,
            };
            fits = fits && (self.given.contains(&part) || is_within(dividend, min));
        });
        fits
    }

    /// Takes it that `low <= high`, if that can be expressed.
    pub(crate) fn assume_ordered(&mut self, low: AffineExpr, high: AffineExpr) {
        let mut disjuncts = std::mem::take(&mut self.disjuncts);
        for disjunct in &mut disjuncts {
            if let Some(gap) = self.gap(disjunct, low, high) {
                disjunct.add_inequality(gap);
            }
        }
        self.disjuncts = disjuncts;
    }

    /// Whether `low <= high` is sure.
    pub(crate) fn is_ordered(&self, low: AffineExpr, high: AffineExpr) -> bool {
        self.has_gap(low, high, 0)
    }

    /// Whether `high - low >= min` is sure.
    pub(crate) fn has_gap(&self, low: AffineExpr, high: AffineExpr, min: i64) -> bool {
        self.disjuncts.iter().cloned().all(|mut disjunct| {
            let gap = self.gap(&mut disjunct, low, high);
            gap.is_some_and(|gap| disjunct.implies(&(gap - min), &self.budget) == Ok(true))
        })
    }

    /// Whether what has been assumed surely cannot be.
    pub(crate) fn is_impossible(&self) -> bool {
        self.disjuncts.iter().all(|disjunct| disjunct.is_empty(&self.budget) == Ok(true))
    }

    /// Bounds on `high - low`. There are none if the place cannot be reached.
    pub(crate) fn range(&self, low: AffineExpr, high: AffineExpr) -> Interval {
        let ranges = self.disjuncts.iter().cloned().filter_map(|mut disjunct| {
            let gap = self.gap(&mut disjunct, low, high);
            let range = gap.and_then(|gap| disjunct.range(&gap, &self.budget).ok());
            range.unwrap_or(Some(Interval::default()))
        });
        ranges.reduce(Interval::union).unwrap_or_default()
    }

    /// `high - low`, without the overflow that subtracting the expressions could have.
    fn gap(&self, disjunct: &mut Conjunction, low: AffineExpr, high: AffineExpr) -> Option<Linear> {
        let mut flat = self.space.flattener(disjunct, &[]);
        Some(flat.flatten(&self.inputs, high)? - flat.flatten(&self.inputs, low)?)
    }
}
