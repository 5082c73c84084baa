//! Keeps affine ops valid when a rewrite turns one of their dimensions or symbols into a value that
//! is none.

use xopt_ir::Repair;
use xopt_ir::prelude::*;

use crate::apply::has_dim_as_symbol;
use crate::dma::Transfer;
use crate::validity::{MAX_SEARCH, Role, is_top_level, may_be, verify_inputs};
use crate::{
    Apply, DmaStart, DmaWait, For, If, Load, Parallel, Prefetch, Store, ValueMap, VectorLoad,
    VectorStore, lowering,
};

#[interface(ops(If, Load, Store, VectorLoad, VectorStore, Prefetch))]
impl Repair for _ {
    fn repair(&self, ir: &mut Ir) -> Result {
        repair(ir, (*self).into(), &[self.value_map(ir)])
    }
}

#[interface]
impl Repair for For {
    fn repair(&self, ir: &mut Ir) -> Result {
        repair(ir, (*self).into(), &[self.lower_bound(ir), self.upper_bound(ir)])
    }
}

#[interface]
impl Repair for Parallel {
    fn repair(&self, ir: &mut Ir) -> Result {
        repair(ir, (*self).into(), &self.joined_bounds(ir))
    }
}

#[interface(ops(DmaStart, DmaWait))]
impl Repair for _ {
    fn repair(&self, ir: &mut Ir) -> Result {
        let op = Op::from(*self);
        let Ok(transfer) = Transfer::of(ir, op) else { return Ok(()) };
        repair(ir, op, &Vec::from_iter(transfer.accesses.into_iter().map(|access| access.1)))
    }
}

#[interface]
impl Repair for Apply {
    fn repair(&self, ir: &mut Ir) -> Result {
        let is_valid = !has_dim_as_symbol(ir, (*self).into(), &self.value_map(ir));
        if is_valid { Ok(()) } else { lowering().only(*self).full(ir) }
    }
}

/// Makes symbols of the operands that can be moved out, and lowers the op if that is not enough.
fn repair(ir: &mut Ir, op: Op, maps: &[ValueMap]) -> Result {
    let is_valid = |ir: &Ir| maps.iter().all(|map| verify_inputs(ir, op, map).is_ok());
    let operands = || maps.iter().flat_map(|map| map.operands.iter().copied());
    if is_valid(ir) || operands().any(|it| ir.ty(it) != Type::INDEX) {
        return Ok(());
    }
    for operand in operands() {
        if !may_be(ir, operand, op, Role::Symbol) {
            hoist(ir, operand, op);
        }
    }
    if is_valid(ir) { Ok(()) } else { lowering().only(op).full(ir) }
}

/// Moves the pure ops that compute `value` to the top of the affine scope, if all are such.
fn hoist(ir: &mut Ir, value: Value, user: Op) -> Option<()> {
    let mut ops = Vec::new();
    collect_in_order(ir, value, &mut ops, MAX_SEARCH)?;
    let is_top = |&op: &Op| ir.parent_op(op).is_some_and(|it| ir.has_trait(it, Trait::AffineScope));
    let top = ir.ancestors(user).find(is_top)?;
    ops.into_iter().for_each(|op| ir.move_op(op, Point::before(top)));
    Some(())
}

fn collect_in_order(ir: &Ir, value: Value, ops: &mut Vec<Op>, depth: usize) -> Option<()> {
    if is_top_level(ir, value) {
        return Some(());
    }
    let op = ir.defining_op(value).filter(|&op| ir.regions(op).is_empty() && ir.is_pure(op))?;
    if !ops.contains(&op) {
        for operand in ir.operands(op) {
            collect_in_order(ir, operand, ops, depth.checked_sub(1)?)?;
        }
        ops.push(op);
    }
    Some(())
}
