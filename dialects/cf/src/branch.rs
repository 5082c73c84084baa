//! `cf.br` and `cf.cond_br`.

use std::ops::Range;

use xopt_ir::prelude::*;
use xopt_ir::{Branch, Conditional, Guard, Guarded};

/// Goes to a block: `cf.br ^next(%x : i32)`.
#[op(
    name = "cf.br",
    traits(Pure, Terminator),
    format = "$dest (`(` $operands^ `:` type($operands) `)`)? attr-dict"
)]
pub struct Br {
    dest: Successor,
    operands: Operands<AnyType>,
}

#[interface]
impl Branch for Br {
    fn forwarded(&self, ir: &Ir, _: usize) -> Range<usize> {
        0..ir.operands(*self).len()
    }

    fn set_forwarded(&self, ir: &mut Ir, changes: &[(usize, Values)]) {
        changes.iter().for_each(|(_, values)| ir.set_operands(*self, values));
    }

    fn taken(&self, _: &Ir, _: &dyn Fn(Value) -> Option<Attr>) -> Option<usize> {
        Some(0)
    }
}

/// Goes to one of two blocks: `cf.cond_br %c, ^yes(%x : i32), ^no`.
#[op(
    name = "cf.cond_br",
    traits(Pure, Terminator),
    format = "$condition (`weights` `(` $branch_weights^ `)`)? `,`
              $true_dest (`(` $true_operands^ `:` type($true_operands) `)`)? `,`
              $false_dest (`(` $false_operands^ `:` type($false_operands) `)`)? attr-dict",
    verify = verify_weights
)]
pub struct CondBr {
    condition: Operand<I1>,
    true_dest: Successor,
    true_operands: Operands<AnyType>,
    false_dest: Successor,
    false_operands: Operands<AnyType>,
    branch_weights: Option<I32Array>,
}

fn verify_weights(op: CondBr, ir: &Ir) -> Result {
    let error = |text: &str| Err(Diagnostic::error(ir.loc(op), text));
    match op.branch_weights(ir) {
        None | Some([]) => Ok(()),
        Some([0, 0]) => error("branch weights cannot all be zero"),
        Some([_, _]) => Ok(()),
        Some(other) => error(&format!(
            "expects number of branch weights to match number of successors: {} vs 2",
            other.len()
        )),
    }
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
        for (successor, values) in changes {
            ir.set_operand_group(*self, 1 + successor, values);
        }
    }

    fn taken(&self, ir: &Ir, constant: &dyn Fn(Value) -> Option<Attr>) -> Option<usize> {
        Some(usize::from(constant(self.condition(ir))?.as_int()?.is_zero()))
    }
}
