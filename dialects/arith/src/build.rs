//! Builds the op for an [`Operator`].

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use xopt_ir::prelude::*;
use xopt_ir::{Computation, Dialects};

use crate::{CmpF, CmpI, ExtF, ExtSI, ExtUI, IndexCast, IndexCastUI, TruncF, TruncI};

/// Builds the op of this dialect that computes an operator, with a result of type `ty`, if it has one.
/// The op gets those of the flags that it can hold.
pub fn build(
    ir: &mut Ir,
    computation: impl Into<Computation>,
    operands: &[Value],
    ty: Type,
) -> Option<Value> {
    static OPS: LazyLock<FxHashMap<Operator, OpName>> = LazyLock::new(|| {
        let own = Dialects::linked().ops().into_iter().filter(|op| op.dialect_name() == "arith");
        own.filter_map(|op| Some((op.operator()?, op))).collect()
    });
    let Computation { operator, flags } = computation.into();
    let from = ir.ty(*operands.first()?).lane();
    let narrows = ty.lane().width() < from.width();
    let has_index = from == Type::INDEX || ty.lane() == Type::INDEX;
    let op: Op = match (operator, operands) {
        (Operator::Compare(predicate), &[a, b]) => CmpI::build(ir, predicate, a, b).into(),
        (Operator::FCompare(predicate), &[a, b]) => CmpF::build(ir, predicate, a, b).into(),
        (Operator::Resize(_) | Operator::Convert(_), &[x]) if from == ty.lane() => return Some(x),
        (Operator::Resize(sign), &[x]) => match sign {
            Sign::Signed if has_index => IndexCast::build(ir, x, ty).into(),
            Sign::Unsigned if has_index => IndexCastUI::build(ir, x, ty).into(),
            _ if narrows => TruncI::build(ir, x, ty).into(),
            Sign::Signed => ExtSI::build(ir, x, ty).into(),
            Sign::Unsigned => ExtUI::build(ir, x, ty).into(),
        },
        (Operator::Convert(None), &[x]) if narrows => TruncF::build(ir, x, ty).into(),
        (Operator::Convert(None), &[x]) if ty.lane().width() > from.width() => {
            ExtF::build(ir, x, ty).into()
        }
        _ if !operator.admits(&ir.types_of(operands), &[ty]) => return None,
        _ => ir.build(OpState::new(*OPS.get(&operator)?).operands(operands).results(&[ty])),
    };
    ir.set_arith_flags(op, flags);
    Some(ir.result(op, 0))
}
