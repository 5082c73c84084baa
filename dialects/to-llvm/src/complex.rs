//! Complex numbers as structs of their two parts.

use std::cell::RefCell;

use xopt_complex::{self as complex, Formulas, Reals};
use xopt_ir::prelude::*;
use xopt_llvm_dialect as llvm;
use xopt_pass::Conversion;

use crate::builder::{Builder, rule};

pub(crate) fn rules(conversion: Conversion) -> Conversion {
    let algebraic = ["abs", "add", "conj", "div", "eq", "mul", "neg", "neq", "sub"];
    conversion
        .rule(rule(|op: complex::Constant, b| {
            let ty = b.result_type();
            let value = op.value(b);
            llvm::materialize(b, value, ty)
                .ok_or_else(|| "'llvm.mlir.constant' cannot hold it".into())
        }))
        .rule(rule(|_: complex::Create, b| {
            let parts = b.lowered_operands();
            Ok(b.structure(&parts))
        }))
        .rule(rule(|_: complex::Re, b| Ok(part(0, b))))
        .rule(rule(|_: complex::Im, b| Ok(part(1, b))))
        .rule_for(&algebraic.map(|name| OpName::new(format!("complex.{name}"))), rule(expand))
}

fn part(which: i64, b: &mut Builder) -> Value {
    let z = b.lowered_operands()[0];
    b.extract(z, &[which])
}

struct Parts<'b, 'a, 'c> {
    b: RefCell<&'b mut Builder<'a, 'c>>,
    ty: Type,
}

impl Reals for Parts<'_, '_, '_> {
    type Real = Value;

    fn constant(&self, value: f64) -> Value {
        self.b.borrow_mut().float(self.ty, value)
    }

    fn apply(&self, operator: Operator, operands: &[Value], is_test: bool) -> Value {
        self.b.borrow_mut().apply(operator, operands, if is_test { Type::I1 } else { self.ty })
    }
}

fn expand(op: Op, b: &mut Builder) -> Result<Value, String> {
    let ty = complex::part_type(b.ty(b.operand(op, 0))).filter(|&it| llvm::is_float(it));
    let ty = ty.ok_or("LLVM cannot compute with its parts")?;
    let name = b.name(op);
    let operands = b.lowered_operands();
    let pairs =
        Vec::from_iter(operands.iter().map(|&z| [0, 1].map(|which| b.extract(z, &[which]))));
    let parts = Formulas(&Parts { b: RefCell::new(b), ty }).result(
        name.as_str(),
        &pairs[0],
        &pairs[pairs.len() - 1],
    );
    match parts.expect("an algebraic op has a formula")[..] {
        [only] => Ok(only),
        ref both => Ok(b.structure(both)),
    }
}
