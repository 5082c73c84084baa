//! Reductions of one term, and sums that a contraction can start from.

use xopt_arith::{AddF, AddI, Constant, FastMath};
use xopt_ir::prelude::*;
use xopt_vector::support::is_masked;
use xopt_vector::{CombiningKind, Reduction};

use crate::build::{arithmetic, combine, reshape, select};
use crate::combination::Combination;
use crate::shapes::Extent;
use crate::{Contract, Mask, MultiReduction};

#[fold]
fn unreduced_row(op: MultiReduction, f: &Folder) -> Option<Fold> {
    op.is_identity(f).then(|| op.source(f).into())
}

/// What a reduction gives, if each lane of its result has just one term.
fn one_term(ir: &mut Ir, op: Op, mask: Option<Value>) -> Option<Value> {
    let form = Combination::of(ir, op);
    let ty = ir.ty(form.result.value);
    let element = ty.element();
    let kind = arithmetic(form.kind, ty).ok()?;
    let mut reduced = (0..form.space.len()).filter(|dim| !form.result.along.contains(dim));
    if reduced.any(|dim| form.space[dim] != Extent::UNIT)
        || element.is_int() && !element.is_signless()
    {
        return None;
    }
    let mask =
        mask.filter(|_| form.heeds_mask()).map(|it| reshape(ir, it, ty.with_element(Type::I1)));
    let term = reshape(ir, form.factors[0].value, ty);
    let Some(acc) = form.acc else {
        let identity = mask.and(kind.identity(ty)).map(|it| Constant::build(ir, it).result(ir));
        return Some(select(ir, mask, term, identity.unwrap_or(term)));
    };
    let [lhs, rhs] = if ir.is::<Reduction>(op) { [term, acc] } else { [acc, term] };
    let total = combine(ir, kind, lhs, rhs);
    Some(select(ir, mask, total, acc))
}

#[pattern(canonicalize)]
fn reduction_of_unit_dims(op: MultiReduction, ir: &mut Ir) -> Option<Rewritten> {
    if is_masked(ir, op.into()) {
        return None;
    }
    let result = one_term(ir, op.into(), None)?;
    Some(ir.replace_op(op, result))
}

#[pattern(canonicalize)]
fn masked_reduction_of_unit_dims(op: Mask, ir: &mut Ir) -> Option<Rewritten> {
    let inner =
        op.masked_op(ir).filter(|&it| ir.is::<MultiReduction>(it) || ir.is::<Reduction>(it))?;
    let result = one_term(ir, inner, Some(op.mask(ir)))?;
    Some(ir.replace_op(op, result))
}

/// `contract(a, b, 0) + c` is `contract(a, b, c)`. For floats that adds in another order.
#[pattern(canonicalize, ops(AddF, AddI))]
fn sum_with_contraction(op: Op, ir: &mut Ir) -> Option<Rewritten> {
    let from_zero = |side: usize| {
        let contract = ir.defined_by::<Contract>(ir.operand(op, side))?;
        let is_zero = match ir.constant(contract.acc(ir))?.as_splat()? {
            Scalar::Int(int) => int.is_zero(),
            Scalar::Float(float) => float.is_zero(),
            Scalar::Poison => false,
        };
        let is_sum = contract.kind(ir) == CombiningKind::Add;
        (is_zero && is_sum && ir.has_one_use(contract.result(ir))).then_some((contract, side))
    };
    let (contract, side) = from_zero(0).or_else(|| from_zero(1))?;
    if let Some(sum) = ir.cast::<AddF>(op) {
        let flags = sum.fastmath(ir);
        if !flags.contains(FastMath::Reassoc) || !flags.contains(FastMath::Nsz) {
            return None;
        }
    }
    let copy = ir.clone_op(contract, &mut Mapping::new());
    Contract::from_op_unchecked(copy).set_acc(ir, ir.operand(op, 1 - side));
    Some(ir.replace_op(op, copy))
}
