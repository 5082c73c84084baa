//! Branches with a fixed number of successors.

use std::ops::Range;

use xopt_ir::prelude::*;
use xopt_ir::{Branch, Conditional, Guard, Guarded};

use crate::attrs::LoopAnnotation;
use crate::constraints::Compatible;

/// Goes to a block: `llvm.br ^next(%x : i32)`.
#[op(
    name = "llvm.br",
    traits(Pure, Terminator),
    format = "$dest (`(` $operands^ `:` type($operands) `)`)? attr-dict"
)]
pub struct Br {
    dest: Successor,
    operands: Operands<Compatible>,
    loop_annotation: Option<LoopAnnotation>,
}

#[interface]
impl Branch for Br {
    fn forwarded(&self, ir: &Ir, _: usize) -> Range<usize> {
        ir.operand_group(*self, 0)
    }

    fn set_forwarded(&self, ir: &mut Ir, changes: &[(usize, Values)]) {
        set_groups(ir, (*self).into(), 0, changes);
    }

    fn taken(&self, _: &Ir, _: &dyn Fn(Value) -> Option<Attr>) -> Option<usize> {
        Some(0)
    }
}

/// For an op that has a group of operands for each successor, from the group `first` on.
pub(super) fn set_groups(ir: &mut Ir, op: Op, first: usize, changes: &[(usize, Values)]) {
    for (successor, values) in changes {
        ir.set_operand_group(op, first + successor, values);
    }
}

/// Goes to one of two blocks: `llvm.cond_br %c, ^yes(%x : i32), ^no`.
#[op(
    name = "llvm.cond_br",
    traits(Pure, Terminator),
    format = "$condition (`weights` `(` $branch_weights^ `)`)? `,`
              $true_dest (`(` $true_operands^ `:` type($true_operands) `)`)? `,`
              $false_dest (`(` $false_operands^ `:` type($false_operands) `)`)? attr-dict",
    verify = verify_weights
)]
pub struct CondBr {
    condition: Operand<I1>,
    true_dest: Successor,
    true_operands: Operands<Compatible>,
    false_dest: Successor,
    false_operands: Operands<Compatible>,
    branch_weights: Option<I32Array>,
    loop_annotation: Option<LoopAnnotation>,
}

pub(super) fn verify_weights(op: Op, ir: &Ir) -> Result {
    let given = ir.attr(op, "branch_weights").and_then(I32Array::from_attr).map_or(0, <[i64]>::len);
    let wanted = ir.successors(op).len();
    ensure!(
        ir,
        op,
        given == 0 || given == wanted,
        "expects number of branch weights to match number of successors: {given} vs {wanted}"
    );
    Ok(())
}

#[interface]
impl Conditional for CondBr {
    fn guards(&self, ir: &Ir) -> SmallVec<[Guard; 2]> {
        Guard::either(self.condition(ir), Guarded::Successor(0), Guarded::Successor(1))
    }
}

#[interface]
impl Branch for CondBr {
    fn forwarded(&self, ir: &Ir, successor: usize) -> Range<usize> {
        ir.operand_group(*self, 1 + successor)
    }

    fn set_forwarded(&self, ir: &mut Ir, changes: &[(usize, Values)]) {
        set_groups(ir, (*self).into(), 1, changes);
    }

    fn taken(&self, ir: &Ir, constant: &dyn Fn(Value) -> Option<Attr>) -> Option<usize> {
        let holds = constant(self.condition(ir))?.as_int()?.is_one();
        Some(if holds { 0 } else { 1 })
    }
}

/// Ends a block that is never reached.
#[op(name = "llvm.unreachable", traits(Terminator), format = "attr-dict")]
pub struct Unreachable {}
