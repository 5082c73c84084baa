//! Contractions, outer products and reductions in one form, which both runs and lowers them.
//!
//! At each point of a box, in row-major order, the product of one lane of each factor is combined
//! into one lane of the result. A matrix product has the box `i, j, k`, the factors `a[i, k]` and
//! `b[k, j]`, and the result `c[i, j]`.

use xopt_ir::Indices;
use xopt_ir::prelude::*;
use xopt_vector::{CombiningKind, Reduction};

use crate::shapes::{Extents, extents};
use crate::{Contract, MultiReduction, OuterProduct};

/// A vector or a scalar, and the dimension of the box that each of its own runs along.
pub(crate) struct Indexed {
    pub(crate) value: Value,
    pub(crate) along: Vec<usize>,
}

pub(crate) struct Combination {
    /// The box. A mask has this shape.
    pub(crate) space: Extents,
    pub(crate) factors: Vec<Indexed>,
    pub(crate) result: Indexed,
    /// What the result starts from. With none, it starts from its first product.
    pub(crate) acc: Option<Value>,
    pub(crate) kind: CombiningKind,
    /// Whether a sum of floats is rounded together with its product.
    pub(crate) is_fused: bool,
}

impl Combination {
    /// The form of a contraction, an outer product or either kind of reduction.
    pub(crate) fn of(ir: &Ir, op: impl Into<Op>) -> Combination {
        let op = op.into();
        let result = |along| Indexed { value: ir.result(op, 0), along };
        if let Some(op) = ir.cast::<Contract>(op) {
            let mut iterators = op.iterators(ir);
            let result = result(iterators.remove(2));
            let factors = ir.operands(op).zip(iterators);
            return Combination {
                space: op.space(ir),
                factors: factors.map(|(value, along)| Indexed { value, along }).collect(),
                result,
                acc: Some(op.acc(ir)),
                kind: op.kind(ir),
                is_fused: false,
            };
        }
        if let Some(op) = ir.cast::<OuterProduct>(op) {
            let space = extents(ir.ty(op.result(ir)));
            let rank = space.len();
            return Combination {
                space,
                factors: vec![
                    Indexed { value: op.lhs(ir), along: vec![0] },
                    Indexed { value: op.rhs(ir), along: (1..rank).collect() },
                ],
                result: result((0..rank).collect()),
                acc: op.acc(ir),
                kind: op.kind(ir),
                is_fused: op.kind(ir) == CombiningKind::Add && ir.ty(op.lhs(ir)).lane().is_float(),
            };
        }
        let (kept, acc, kind) = match ir.cast::<MultiReduction>(op) {
            Some(op) if op.is_identity(ir) => (vec![0], None, op.kind(ir)),
            Some(op) => (op.split_dims(ir).0, Some(op.acc(ir)), op.kind(ir)),
            None => {
                let op = ir.cast::<Reduction>(op).expect("no other op is a combination");
                (Vec::new(), op.acc(ir), op.kind(ir))
            }
        };
        let source = ir.operand(op, 0);
        let space = extents(ir.ty(source));
        let factors = vec![Indexed { value: source, along: (0..space.len()).collect() }];
        Combination { space, factors, result: result(kept), acc, kind, is_fused: false }
    }

    pub(crate) fn sizes(&self) -> Indices {
        self.space.iter().map(|extent| extent.size).collect()
    }

    /// Whether a mask changes anything. Without `acc`, a lane that gets one product has no other value.
    pub(crate) fn heeds_mask(&self) -> bool {
        self.acc.is_some() || self.result.along.len() < self.space.len()
    }

    /// The lane of a factor or of the result that a point of the box uses.
    pub(crate) fn lane(&self, of: &Indexed, point: &[i64]) -> usize {
        let step = |lane, &dim: &usize| lane * self.space[dim].size as usize + point[dim] as usize;
        of.along.iter().fold(0, step)
    }

    /// What turns the lanes of the factors into lanes of the result, if their types differ.
    pub(crate) fn promotion(&self, ir: &Ir) -> Result<Option<Operator>, String> {
        let from = ir.ty(self.factors[0].value).element();
        let to = ir.ty(self.result.value).element();
        match (from.is_float(), to.is_float()) {
            _ if from == to => Ok(None),
            (true, true) if from.width() != to.width() => Ok(Some(Operator::Convert(None))),
            (false, false) if IntOrIndex::admits(from) && IntOrIndex::admits(to) => {
                Ok(Some(Operator::Resize(Sign::Signed)))
            }
            (false, true) if from.is_int() => Ok(Some(Operator::IntToFloat(Sign::Signed))),
            _ => Err(format!("'{from}' is not promoted to '{to}'")),
        }
    }
}
