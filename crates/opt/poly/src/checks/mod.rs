//! The run-time checks that choose between the new loops and the original ones.

mod bounds;
mod order;

use xopt_arith::Builder;
use xopt_ir::IntPredicate;
use xopt_ir::prelude::*;
use xopt_loops::Attempt;
use xopt_memref::{Dim, ExtractAlignedPointerAsIndex, ExtractStridedMetadata, uncast};
use xopt_pass::Base;
use xopt_presburger::Linear;

use crate::index::{PARAMETER_BITS, Variables};
pub(crate) use bounds::bounds_checks;
pub(crate) use order::ordered_checks;

/// Something that must hold for the new loops to run.
#[derive(PartialEq)]
pub(crate) enum RuntimeCheck {
    /// The parameters satisfy all inequalities of one of these lists.
    InDomain(Vec<Vec<Linear>>),
    /// A parameter has at most [`PARAMETER_BITS`].
    InRange(Value),
    NoAlias([Value; 2]),
    /// Not all of these inequalities hold. If there is a buffer and a dimension, they have a variable for that size,
    /// after the parameters. Those that use it come last.
    InBounds(Vec<Linear>, Option<(Value, usize)>),
}

impl RuntimeCheck {
    /// Builds it at the cursor, unless it is sure to hold.
    pub(crate) fn build(&self, ir: &mut Ir, params: &Variables) -> Attempt<Option<Value>> {
        Ok(match *self {
            RuntimeCheck::InDomain(ref cases) => {
                let each = cases.iter().map(|case| params.satisfy(ir, case));
                let each = each.collect::<Attempt<Option<Values>>>()?.unwrap_or_default();
                each.into_iter().reduce(|any, next| Builder::new(ir).or(any, next))
            }
            RuntimeCheck::InRange(param) if is_always_in_range(ir, param) => None,
            RuntimeCheck::InRange(param) => {
                let b = Builder::new(ir);
                let size = 1i64 << PARAMETER_BITS;
                Some(b.cmp(IntPredicate::Ult, b.add(param, size / 2), size))
            }
            RuntimeCheck::InBounds(ref fault, dim) => {
                let mut values = params.clone();
                if let Some((buffer, dim)) = dim {
                    let size = xopt_memref::size(ir, buffer, dim);
                    let b = Builder::new(ir);
                    values.0.insert(
                        params.0.len(),
                        b.min(b.value(size, Type::INDEX), 1i64 << PARAMETER_BITS, Sign::Signed),
                    );
                }
                let mut holds = Values::new();
                for inequality in fault {
                    holds.extend(values.satisfy(ir, &[inequality.negate()])?);
                }
                // The size may be poison if the access never runs.
                holds.into_iter().reduce(|any, next| Builder::new(ir).select(any, 1, next))
            }
            RuntimeCheck::NoAlias(buffers) => {
                let [first, second] = buffers.map(|buffer| byte_range(ir, buffer));
                let b = Builder::new(ir);
                let is_below = b.cmp(IntPredicate::Ule, first[1], second[0]);
                Some(b.or(is_below, b.cmp(IntPredicate::Ule, second[1], first[0])))
            }
        })
    }
}

pub(crate) fn may_alias(ir: &Ir, a: Value, b: Value) -> bool {
    a == b || Base::of(ir, a).may_alias(Base::of(ir, b))
}

/// Whether [`RuntimeCheck::NoAlias`] can check two buffers just before `holder`.
pub(crate) fn can_check_alias(ir: &Ir, holder: Op, buffers: [Value; 2]) -> bool {
    let [a, b] = buffers.map(|buffer| uncast(ir, buffer).unwrap_or(buffer));
    let is_measurable = |ty: Type| {
        ty.strides().is_some()
            && ty.memory_space().is_none()
            && ty.element().number_bytes().is_some()
    };
    a != b && [a, b].iter().all(|&it| is_measurable(ir.ty(it)) && !ir.is_defined_inside(it, holder))
}

/// The address of a buffer's first byte, and of the one past its last.
fn byte_range(ir: &mut Ir, buffer: Value) -> [Value; 2] {
    let element = ir.ty(buffer).element();
    let each = vec![Type::INDEX; ir.ty(buffer).rank().unwrap_or(0)];
    let layout =
        ExtractStridedMetadata::build(ir, buffer, Type::memref(&[], element), &each, &each);
    let dims = layout.sizes(ir).into_iter().zip(layout.strides(ir));
    let mut first = layout.offset(ir);
    let b = Builder::new(ir);
    let mut end = b.add(first, 1);
    for (size, stride) in dims {
        let reach = b.mul(b.sub(size, 1), stride);
        let [back, forth] = [b.min(reach, 0, Sign::Signed), b.max(reach, 0, Sign::Signed)];
        first = b.add(first, back);
        end = b.add(end, forth);
    }
    let base = b.with_ir(|ir| ExtractAlignedPointerAsIndex::build(ir, buffer).into_value(ir));
    let bytes = element.number_bytes().unwrap_or(1) as i64;
    [first, end].map(|position| b.add(base, b.mul(position, bytes)))
}

fn is_always_in_range(ir: &Ir, param: Value) -> bool {
    let Some(op) = ir.defining_op(param) else { return false };
    let source = || ir.ty(ir.operand(op, 0));
    if ir.operator(op) == Some(Operator::Resize(Sign::Signed)) {
        return source().width().is_some_and(|width| width <= PARAMETER_BITS);
    }
    // A size may be anything in a buffer that has no elements.
    ir.is::<Dim>(op) && source().rank() == Some(1) && source().layout().is_none()
}

pub(crate) const MAX_ALIAS_CHECKS: usize = 64;

/// Whether all hold. Those after the first that fails may be poison, so a plain `and` would not do.
pub(crate) fn all_of(ir: &mut Ir, conditions: impl IntoIterator<Item = Value>) -> Option<Value> {
    conditions.into_iter().reduce(|all, next| Builder::new(ir).select(all, next, 0))
}
