//! What every part of the lowering needs: `index` as LLVM has it, and the form of its errors.

use std::fmt::Display;

use xopt_arith::Builder;
use xopt_ir::prelude::*;

pub(crate) fn to_index(ir: &mut Ir, int: Value) -> Value {
    Builder::new(ir).cast(int, Type::INDEX, Sign::Signed)
}

/// An `index` as an `i64`.
pub(crate) fn to_word(ir: &mut Ir, index: Value) -> Value {
    match ir.const_i64(index) {
        Some(number) => word(ir, number),
        None => Builder::new(ir).cast(index, Type::I64, Sign::Signed),
    }
}

pub(crate) fn word(ir: &mut Ir, number: i64) -> Value {
    xopt_llvm_dialect::constant(ir, Type::I64, number)
}

/// The error for an op that cannot be compiled.
pub fn refusal(ir: &Ir, op: impl Into<Op>, why: impl Display) -> Diagnostic {
    ir.error(op, format_args!("cannot be compiled: {why}"))
}
