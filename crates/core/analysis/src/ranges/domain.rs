//! Integer ranges as a dataflow analysis.

use xopt_ir::limits;
use xopt_ir::prelude::*;

use super::IntRange;
use super::loops::induction_var_range;
use super::operators::is_below_divisor;
use crate::Domain;

/// An op that can bound its integer results. One that declares what it `computes` needs none, and
/// this takes precedence. An operand that is no integer has no range.
pub trait InferRanges {
    /// The range of a result, if anything is known of it.
    fn result_range(
        &self,
        _ir: &Ir,
        _result: usize,
        _operands: &[Option<IntRange>],
    ) -> Option<IntRange> {
        None
    }

    /// The range of a region's argument that the op makes itself. Without it, an induction variable
    /// gets one from the bounds of its [`Loop`](xopt_ir::Loop).
    fn argument_range(
        &self,
        _ir: &Ir,
        _arg: Value,
        _operands: &[Option<IntRange>],
    ) -> Option<IntRange> {
        None
    }

    /// An operand that the op's only result equals, given these ranges.
    fn equal_operand(&self, _ir: &Ir, _operands: &[Option<IntRange>]) -> Option<Value> {
        None
    }
}

/// The [`Domain`] of integer ranges. What is no integer, or vector or tensor of them, has none.
#[derive(Clone, Copy, Debug)]
pub struct IntRanges;

impl IntRanges {
    /// Whether anything is known of how an op changes ranges.
    pub fn understands(ir: &Ir, op: Op) -> bool {
        ir.name(op).implements::<dyn InferRanges>()
            || ir.operator(op).is_some_and(|operator| !operator.takes_floats())
    }

    /// An operand that an op's only result equals, given the ranges of its operands.
    pub fn equal_operand(ir: &Ir, op: Op, operands: &[Option<IntRange>]) -> Option<Value> {
        if ir.depends_on_index_width(op) {
            return None;
        }
        if let Some(infer) = ir.interface::<dyn InferRanges>(op) {
            return infer.equal_operand(ir, operands);
        }
        let (Operator::Rem(sign), [Some(a), Some(b)]) = (ir.operator(op)?, operands) else {
            return None;
        };
        is_below_divisor(a, b, sign).then(|| ir.operand(op, 0))
    }
}

fn range_of_constant(value: Attr) -> Option<IntRange> {
    if let Some(splat) = value.as_splat() {
        return splat.into_int().map(IntRange::constant);
    }
    let dense = value.as_dense()?;
    let lanes = (0..dense.ty().element_count()?).map_while(|index| dense.get(index)?.into_int());
    lanes.map(IntRange::constant).reduce(|a, b| a.union(&b))
}

impl Domain for IntRanges {
    type Fact = Option<IntRange>;

    fn unknown(&self, ty: Type) -> Self::Fact {
        ty.lane()
            .int_width()
            .filter(|width| (1..=limits::CONSTANT_WIDTH).contains(width))
            .map(IntRange::full)
    }

    fn join(&self, a: &Self::Fact, b: &Self::Fact) -> Self::Fact {
        Some(a.as_ref()?.union(b.as_ref()?))
    }

    fn transfer(
        &self,
        ir: &Ir,
        op: Op,
        operands: &[Self::Fact],
    ) -> Option<SmallVec<[Self::Fact; 1]>> {
        if ir.depends_on_index_width(op) {
            return None;
        }
        let infer = ir.interface::<dyn InferRanges>(op);
        let range = |(index, result)| {
            let full = self.unknown(ir.ty(result))?;
            let inferred = || match &infer {
                Some(infer) => infer.result_range(ir, index, operands),
                None => {
                    let known = operands.iter().map(Option::as_ref);
                    let known: SmallVec<[&IntRange; 3]> = known.collect::<Option<_>>()?;
                    Some(IntRange::of(ir.computation(op)?, &known, full.width()))
                }
            };
            let known = ir.constant(result).map_or_else(inferred, range_of_constant);
            Some(known.unwrap_or(full))
        };
        Some(ir.results(op).enumerate().map(range).collect())
    }

    fn argument(&self, ir: &Ir, op: Op, arg: Value, operands: &[Self::Fact]) -> Option<Self::Fact> {
        if ir.index_width(op) != 64 {
            return None;
        }
        let infer = ir.interface::<dyn InferRanges>(op);
        let own = infer.and_then(|it| it.argument_range(ir, arg, operands));
        own.or_else(|| induction_var_range(ir, op, arg, operands)).map(Some)
    }

    fn constant(&self, fact: &Self::Fact, ty: Type) -> Option<Attr> {
        let value = fact.as_ref()?.as_constant()?;
        (!ty.is_shaped() || ty.has_static_shape()).then(|| Attr::splat(ty, value.clone()))
    }
}
