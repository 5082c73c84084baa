//! `vector.mask`.

use xopt_arith::{AtomicRmwKind, Constant};
use xopt_ir::prelude::*;
use xopt_pass::prelude::*;
use xopt_vector::{CombiningKind, Gather, Reduction};

use super::{Lowered, sums};
use crate::build::{arithmetic, both, retype, select, signless, spread};
use crate::transfer::Transfer;
use crate::{Contract, Mask, MultiReduction, OuterProduct, TransferRead};

/// For a mask around nothing, or around an op that can take one as an operand.
pub(crate) fn into_operand(op: Mask, ir: &mut Ir) -> Lowered<Values> {
    let mask = op.mask(ir);
    let Some(inner) = op.masked_op(ir) else {
        if op.passthru(ir).is_none() {
            return Ok(op.yielded(ir));
        }
        let [on, off] = op.choices(ir).ok_or("its mask has another shape than its result")?;
        return Ok(smallvec![select(ir, Some(mask), on, off)]);
    };
    if let Some(gather) = ir.cast::<Gather>(inner) {
        let mask = both(ir, mask, Some(gather.mask(ir)));
        let copy = ir.clone_op(gather, &mut Mapping::new());
        return Ok(Gather::from_op_unchecked(copy).set_mask(ir, mask).into_values(ir));
    }
    let transfer = Transfer::of(ir, inner).ok_or("the op in it takes no mask as an operand")?;
    if ir.ty(transfer.base).element().is_vector() {
        return Err("a transfer of vector elements takes no mask as an operand".into());
    }
    let masked = Transfer { mask: Some(both(ir, mask, transfer.mask)), ..transfer };
    let new: Op = match ir.cast::<TransferRead>(inner) {
        Some(read) => masked.read(ir, read.padding(ir)).into(),
        None => masked.write(ir, ir.operand(inner, 0)).into(),
    };
    ir.copy_discardable_attrs(inner, new);
    let Some(passthru) = op.passthru(ir) else { return Ok(new.into_values(ir)) };
    let lanes = spread(ir, mask, &masked.memory_order(), &masked);
    Ok(smallvec![select(ir, Some(lanes), ir.result(new, 0), passthru)])
}

/// For a mask around a product or a reduction.
pub(super) fn into_arithmetic(op: Mask, ir: &mut Ir, _: &mut Converter) -> Lowered {
    let inner = op.masked_op(ir).ok_or("it masks nothing")?;
    if let Some(reduction) = ir.cast::<Reduction>(inner) {
        return reduce_lanes(ir, reduction, op.mask(ir));
    }
    if ir.is::<Contract>(inner) || ir.is::<MultiReduction>(inner) || ir.is::<OuterProduct>(inner) {
        return sums::combination(ir, inner, Some(op.mask(ir)));
    }
    Err("it masks neither a product nor a reduction".into())
}

/// The lanes that are off become a number that changes no total.
fn reduce_lanes(ir: &mut Ir, op: Reduction, mask: Value) -> Lowered {
    let result = ir.ty(op.result(ir));
    let kind = arithmetic(op.kind(ir), result)?;
    let vector = signless(ir, op.vector(ir));
    let acc = op.acc(ir).map(|acc| signless(ir, acc));
    let ty = ir.ty(vector);
    let identity = kind.identity(ty.element()).expect("the kind suits the elements");
    // Only the negative zero leaves both zeros as they are.
    let neutral = match identity.as_splat().expect("it is a number") {
        Scalar::Float(zero) if kind == AtomicRmwKind::Addf => zero.negated().into(),
        other => other,
    };
    let neutral = Constant::build(ir, Attr::splat(ty, neutral)).result(ir);
    let lanes = select(ir, Some(mask), vector, neutral);
    let total = Reduction::build(ir, op.kind(ir), lanes, acc, ty.element());
    let mut total = total.set_fastmath(ir, op.fastmath(ir)).result(ir);
    if kind == AtomicRmwKind::Addf && acc.is_none() {
        let is_any = Reduction::build(ir, CombiningKind::Or, mask, None, Type::I1).result(ir);
        let zero = Constant::build(ir, identity).result(ir);
        total = select(ir, Some(is_any), total, zero);
    }
    Ok(retype(ir, total, result))
}
