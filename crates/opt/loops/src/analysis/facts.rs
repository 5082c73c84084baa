//! What is known about index values at one place.

use xopt_affine::{For, ValueMap, simplify};
use xopt_arith::{IndexCast, IndexCastUI};
use xopt_ir::prelude::*;
use xopt_memref::Dim;
use xopt_presburger::{Budget, Conjunction, Interval, Linear};

use super::space::{Space, is_linear};

/// The steps that one set of facts may take.
const BUDGET: u64 = 1_000_000;

/// Answers questions about expressions over the inputs of one map, where an op runs.
pub(crate) struct Facts<'a> {
    ir: &'a Ir,
    space: Space<'a>,
    inputs: ValueMap,
    pieces: Vec<Conjunction>,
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
        let pieces = space.context(op).pieces;
        Facts { ir, space, inputs, pieces, given: Vec::new(), budget: Budget::new(BUDGET) }
    }

    /// The values that facts about `values` are stated in: they, or those they are applied to.
    pub(crate) fn parameters_of(ir: &Ir, values: &[Value]) -> impl Iterator<Item = Value> {
        let mut space = Space::new(ir, &[]);
        space.note(values);
        space.params.into_iter()
    }

    /// Takes it that each value fits the type that it came from. The facts must be those at `op`.
    pub(crate) fn assume_machine_ranges(&mut self, op: Op) {
        let ir = self.ir;
        for (var, &value) in self.space.params.iter().enumerate() {
            let source_bits =
                |op: Op| ir.ty(ir.operand(op, 0)).width().filter(|bits| (1..63).contains(bits));
            let (least, most) = match ir.defining_op(value) {
                None if For::of_induction_var(ir, value)
                    .is_some_and(|it| op != it.into() && ir.encloses(it, op)) =>
                {
                    (i64::MIN, i64::MAX - 1)
                }
                Some(op) if ir.is::<Dim>(op) => (0, i64::MAX),
                Some(op)
                    if (ir.is::<IndexCast>(op) || ir.is::<IndexCastUI>(op))
                        && let Some(bits) = source_bits(op) =>
                {
                    (-1 << bits, 1 << bits)
                }
                _ => (i64::MIN, i64::MAX),
            };
            for piece in &mut self.pieces {
                piece.add_inequality(Linear::var(var) - least);
                piece.add_inequality(-Linear::var(var) + most);
            }
        }
    }

    /// Takes it that an expression fits in an `index`.
    pub(crate) fn assume_fits(&mut self, expr: AffineExpr) {
        self.given.extend([expr, simplify(expr)]);
        self.assume_ordered(i64::MIN.into(), expr);
        self.assume_ordered(expr, i64::MAX.into());
    }

    /// Whether an expression surely has its exact value. Sums and products may wrap on the way, so
    /// only the result and each dividend have to fit in an `index`.
    pub(crate) fn fits(&self, expr: AffineExpr) -> bool {
        let is_within = |part: AffineExpr, min: i64| {
            is_linear(part)
                && self.is_ordered(min.into(), part)
                && self.is_ordered(part, i64::MAX.into())
        };
        let is_given = |part| self.given.contains(&part);
        let whole = simplify(expr);
        if is_given(whole) {
            return true;
        }
        let mut fits = is_within(whole, i64::MIN);
        whole.walk(&mut |part| match part.kind() {
            // MLIR lowers it by negating the dividend.
            AffineKind::Binary(AffineOp::CeilDiv, dividend, _) => {
                fits = fits && (is_given(part) || is_within(dividend, -i64::MAX));
            }
            AffineKind::Binary(AffineOp::FloorDiv | AffineOp::Mod, dividend, _) => {
                fits = fits && (is_given(part) || is_within(dividend, i64::MIN));
            }
            _ => {}
        });
        fits
    }

    /// Takes it that `low <= high`, if that can be expressed.
    pub(crate) fn assume_ordered(&mut self, low: AffineExpr, high: AffineExpr) {
        for piece in &mut self.pieces {
            if let Some(gap) = gap(&self.space, &self.inputs, piece, low, high) {
                piece.add_inequality(gap);
            }
        }
    }

    /// Whether `low <= high` is sure.
    pub(crate) fn is_ordered(&self, low: AffineExpr, high: AffineExpr) -> bool {
        self.pieces.iter().cloned().all(|mut piece| {
            let gap = gap(&self.space, &self.inputs, &mut piece, low, high);
            gap.is_some_and(|gap| piece.implies(&gap, &self.budget) == Ok(true))
        })
    }

    /// Whether `low < high` is sure.
    pub(crate) fn is_less(&self, low: AffineExpr, high: AffineExpr) -> bool {
        self.pieces.iter().cloned().all(|mut piece| {
            let gap = gap(&self.space, &self.inputs, &mut piece, low, high);
            gap.is_some_and(|gap| piece.implies(&(gap - 1), &self.budget) == Ok(true))
        })
    }

    /// Whether what has been assumed surely cannot be.
    pub(crate) fn is_impossible(&self) -> bool {
        self.pieces.iter().all(|piece| piece.is_empty(&self.budget) == Ok(true))
    }

    /// Bounds on `high - low`. There are none if the place cannot be reached.
    pub(crate) fn range(&self, low: AffineExpr, high: AffineExpr) -> Interval {
        let in_piece = |mut piece: Conjunction| {
            let gap = gap(&self.space, &self.inputs, &mut piece, low, high);
            gap.and_then(|gap| piece.range(&gap, &self.budget).ok())
                .unwrap_or(Some(Interval::default()))
        };
        self.pieces.iter().cloned().filter_map(in_piece).reduce(Interval::union).unwrap_or_default()
    }
}

/// `high - low`, without the overflow that subtracting the expressions could have.
fn gap(
    space: &Space,
    inputs: &ValueMap,
    piece: &mut Conjunction,
    low: AffineExpr,
    high: AffineExpr,
) -> Option<Linear> {
    Some(space.lower(piece, &[], inputs, high)? - space.lower(piece, &[], inputs, low)?)
}
