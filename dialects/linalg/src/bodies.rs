//! Whether a body is the one that a named op implies.

use xopt_ir::prelude::*;

use crate::structured::{StructuredOp, element_of};

/// A value in a body, with the arguments that it is computed from.
#[derive(Clone, Copy)]
pub(crate) struct Expression<'a> {
    pub(crate) ir: &'a Ir,
    pub(crate) value: Value,
    pub(crate) args: &'a [Value],
}

impl Expression<'_> {
    /// Whether it is computed as `model` is, which must be small, apart from the order of commutative operands.
    pub(crate) fn matches(self, model: Expression<'_>) -> bool {
        if let Some(index) = model.args.iter().position(|&it| it == model.value) {
            return self.args.get(index) == Some(&self.value);
        }
        let (ir, other) = (self.ir, model.ir);
        let Some((a, b)) = ir.defining_op(self.value).zip(other.defining_op(model.value)) else {
            return false;
        };
        let same =
            |(a, b)| Expression { value: a, ..self }.matches(Expression { value: b, ..model });
        let is_alike = ir.fingerprint(a) == other.fingerprint(b)
            && ir.ty(self.value) == other.ty(model.value)
            && ir.operands(a).len() == other.operands(b).len();
        is_alike
            && (ir.operands(a).zip(other.operands(b)).all(same)
                || ir.has_trait(a, Trait::Commutative)
                    && ir.operands(a).rev().zip(other.operands(b)).all(same))
    }
}

/// Has an op printed in generic form unless its body is what `build` makes, as its parser would.
pub(crate) fn imply_body(
    p: &mut Printer,
    ir: &Ir,
    op: Op,
    build: impl FnOnce(&mut Ir, &[Value]) -> Result<(), String>,
) {
    let mut scratch = Ir::with_dialects(ir.dialects().clone());
    let elements = Types::from_iter(ir.operand_types(op).into_iter().map(element_of));
    let model = scratch.append_block(scratch.region(scratch.root(), 0), &elements);
    let args = Values::from_slice(scratch.args(model));
    let is_built = scratch.at(Point::End(model), |ir| build(ir, &args)).is_ok();
    let is_implied = || {
        let body = StructuredOp::of(ir, op)?.body;
        let (end, model_end) = (ir.last_op(body)?, scratch.last_op(model)?);
        let found = Expression { ir, value: ir.operands(end).next()?, args: ir.args(body) };
        let is_bare = ir.discardable_attrs(end).is_empty()
            && ir.ops(body).all(|it| it == end || ir.has_no_effects(it));
        Some(
            is_bare
                && found.matches(Expression {
                    ir: &scratch,
                    value: scratch.operands(model_end).next()?,
                    args: &args,
                }),
        )
    };
    if !is_built || is_implied() != Some(true) {
        p.use_generic_form(op);
    }
}
