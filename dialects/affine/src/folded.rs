//! Index arithmetic that is composed with what it is made of, and builds nothing if it can.

use xopt_ir::Mixed;
use xopt_ir::prelude::*;

use crate::simplify::{MinMax, simplified, simplified_min_max};
use crate::{Apply, Min, ValueMap};

/// The expressions, with constants in place of the symbols that stand for those.
fn bind(ir: &Ir, results: &[AffineExpr], symbols: &[Mixed]) -> ValueMap {
    let mut operands = Values::new();
    let input = |item: &Mixed| match item.resolved(ir, i64::MIN) {
        Mixed::Constant(constant) => AffineExpr::constant(constant),
        Mixed::Value(value) => {
            operands.push(value);
            AffineExpr::symbol(operands.len() - 1)
        }
    };
    let symbols = Vec::from_iter(symbols.iter().map(input));
    let results = Vec::from_iter(results.iter().map(|expr| expr.substitute(&[], &symbols)));
    ValueMap::new(AffineMap::new(0, operands.len(), &results), &operands)
}

/// What an op that has just been built comes to, with these inputs.
fn settle(ir: &mut Ir, op: Op, inputs: Option<ValueMap>) -> Mixed {
    let op = Apply::from_op_unchecked(op);
    let inputs = inputs.unwrap_or_else(|| op.value_map(ir));
    let constant = inputs.evaluate(|_| None).and_then(|all| all.into_iter().min());
    if let Some(known) = constant.map(Mixed::Constant).or(inputs.as_value().map(Mixed::Value)) {
        ir.erase_op(op);
        return known;
    }
    op.set_map(ir, inputs.map).set_map_operands(ir, &inputs.operands).result(ir).into()
}

/// The value of an expression of `symbols`: an `affine.apply` at the cursor, unless it is simpler.
pub fn folded_apply(ir: &mut Ir, expr: AffineExpr, symbols: &[Mixed]) -> Mixed {
    let inputs = bind(ir, &[expr], symbols);
    let op = Apply::build(ir, inputs.map, &inputs.operands);
    let simpler = simplified(&inputs, ir, op);
    settle(ir, op.into(), simpler)
}

/// As [`folded_apply`], for the least of several expressions.
pub fn folded_min(ir: &mut Ir, results: &[AffineExpr], symbols: &[Mixed]) -> Mixed {
    let inputs = bind(ir, results, symbols);
    let op = Min::build(ir, inputs.map, &inputs.operands);
    let simpler = simplified_min_max(&inputs, ir, op.into(), MinMax::Min);
    settle(ir, op.into(), simpler)
}
