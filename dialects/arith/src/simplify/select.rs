//! Selections.

use xopt_ir::prelude::*;

use super::{complemented, is_poison, operands, splat_like};
use crate::{CmpI, Constant, ExtUI, IntPredicate, Select, XOrI};

fn arms(op: Select, ir: &Ir) -> [Value; 2] {
    [op.true_value(ir), op.false_value(ir)]
}

#[fold]
fn select(op: Select, f: &Folder) -> Option<Fold> {
    let condition = op.condition(f);
    let [yes, no] = arms(op, f);
    if let Some(bit) = f.const_int(condition) {
        return Some(if bit.is_zero() { no } else { yes }.into());
    }
    if yes == no || is_poison(f, no) {
        return Some(yes.into());
    }
    if is_poison(f, yes) {
        return Some(no.into());
    }
    if f.ty(yes) == f.ty(condition) && f.const_int(yes)?.is_one() && f.const_int(no)?.is_zero() {
        return Some(condition.into());
    }
    None
}

/// Where the arms are equal, either will do.
#[fold]
fn select_on_equality(op: Select, f: &Folder) -> Option<Fold> {
    let compare = f.defined_by::<CmpI>(op.condition(f))?;
    let [yes, no] = arms(op, f);
    let compared = operands(compare, f);
    if compared != [yes, no] && compared != [no, yes] {
        return None;
    }
    match compare.predicate(f) {
        IntPredicate::Eq => Some(no.into()),
        IntPredicate::Ne => Some(yes.into()),
        _ => None,
    }
}

/// An arm that selects on the same condition has its choice made already.
#[pattern(canonicalize)]
fn nested_select(op: Select, ir: &mut Ir) -> Option<Rewritten> {
    let condition = op.condition(ir);
    let [yes, no] = arms(op, ir);
    let nested = |arm| ir.defined_by::<Select>(arm).filter(|it| it.condition(ir) == condition);
    let through = |arm, pick: fn(Select, &Ir) -> Value| {
        Some(pick(nested(arm)?, ir)).filter(|&chosen| nested(chosen).is_none())
    };
    let (yes, no) = match (through(yes, Select::true_value), through(no, Select::false_value)) {
        (None, None) => return None,
        (new_yes, new_no) => (new_yes.unwrap_or(yes), new_no.unwrap_or(no)),
    };
    let new = Select::build(ir, condition, yes, no);
    Some(ir.replace_op(op, new))
}

/// A select on a negated condition swaps its arms instead.
#[pattern(canonicalize)]
fn select_of_not(op: Select, ir: &mut Ir) -> Option<Rewritten> {
    let condition =
        complemented(ir, op.condition(ir)).filter(|&it| complemented(ir, it).is_none())?;
    let [yes, no] = arms(op, ir);
    let swapped = Select::build(ir, condition, no, yes);
    Some(ir.replace_op(op, swapped))
}

/// A choice between 1 and 0 is the condition or its complement, extended.
#[pattern(canonicalize)]
fn select_of_bits(op: Select, ir: &mut Ir) -> Option<Rewritten> {
    let mut bit = op.condition(ir);
    let [yes, no] = arms(op, ir);
    let ty = ir.ty(op.result(ir));
    let is_inverted = match (ir.const_int(yes)?.to_u64()?, ir.const_int(no)?.to_u64()?) {
        (1, 0) => false,
        (0, 1) => true,
        _ => return None,
    };
    if !ty.is_signless() && ty != ir.ty(bit) {
        return None;
    }
    if is_inverted {
        let ones = Constant::build(ir, splat_like(ir, bit, 1)?);
        bit = XOrI::build(ir, bit, ones).result(ir);
    }
    if ty != ir.ty(bit) {
        bit = ExtUI::build(ir, bit, ty).result(ir);
    }
    Some(ir.replace_op(op, bit))
}
