//! `arith` and `index`, and any op that says which operator it computes.

use xopt_ir::prelude::*;
use xopt_llvm_dialect::{self as llvm, intrinsics as intr};
use xopt_pass::Conversion;

use crate::builder::{Builder, rule};
use crate::operators::is_applicable;

pub(crate) fn arith_rules<'a>(conversion: Conversion<'a>, ir: &Ir) -> Conversion<'a> {
    operator_rules(conversion, ir, "arith")
        .rule(rule(|op: xopt_arith::Constant, b| constant(op.value(b), b)))
}

pub(crate) fn index_rules<'a>(conversion: Conversion<'a>, ir: &Ir) -> Conversion<'a> {
    operator_rules(conversion, ir, "index")
        .rule(rule(|op: xopt_index::Constant, b| Ok(b.integer(b.index, op.value(b)))))
        .rule(rule(|op: xopt_index::BoolConstant, b| Ok(b.integer(Type::I1, op.value(b).into()))))
        .rule(rule(|_: xopt_index::SizeOf, b| {
            Ok(b.integer(b.index, b.index.width().unwrap_or(0).into()))
        }))
}

/// Adds the rule for each op of a dialect that has an operator.
pub(crate) fn operator_rules<'a>(
    conversion: Conversion<'a>,
    ir: &Ir,
    dialect: &str,
) -> Conversion<'a> {
    let computes = |op: &OpName| op.dialect_name() == dialect && op.def().computes.is_some();
    conversion
        .rule_for(&Vec::from_iter(ir.dialects().ops().into_iter().filter(computes)), rule(compute))
}

fn constant(value: Attr, b: &mut Builder) -> Result<Value, String> {
    let ty = b.result_type();
    let constant = llvm::materialize(b, value, ty).ok_or("'llvm.mlir.constant' cannot hold it")?;
    Ok(with_own_attrs(constant, b))
}

/// Hands the discardable attributes of the op to the one that has just defined a value.
fn with_own_attrs(value: Value, b: &mut Builder) -> Value {
    if let Some(new) = b.defining_op(value) {
        b.ir.copy_discardable_attrs(b.op, new);
    }
    value
}

/// Declines an op on floats that LLVM has only as bits.
pub(crate) fn check_floats(b: &Builder) -> Result<(), String> {
    let mut lanes = b.operands(b.op).chain(b.results(b.op)).map(|it| b.ty(it).lane());
    match lanes.find(|&lane| lane.is_float() && !llvm::is_float(lane)) {
        Some(lane) => Err(format!("LLVM cannot compute with '{lane}'")),
        None => Ok(()),
    }
}

fn compute(op: Op, b: &mut Builder) -> Result<Values, String> {
    let operator = b.operator(op).ok_or("it has no operator")?;
    let first = b.ty(b.operand(op, 0));
    if operator == Operator::Select && first == Type::I1 {
        let operands = b.lowered_operands();
        return Ok(smallvec![b.select(operands[0], operands[1], operands[2])]);
    }
    if first.is_memref() && operator != Operator::Bitcast {
        return Err("it casts the elements of a memref".into());
    }
    if !matches!(operator, Operator::Select | Operator::Bitcast) {
        check_floats(b)?;
    }
    match operator {
        Operator::AddWithOverflow(Sign::Unsigned) => Ok(b.by_rows(|b, operands, types| {
            let both = b.emit::<intr::UaddWithOverflow>(operands, llvm::structure(types));
            smallvec![b.extract(both, &[0]), b.extract(both, &[1])]
        })),
        Operator::MulExtended(sign) => {
            Ok(b.by_rows(|b, operands, _| wide_product(operands, sign, b)))
        }
        _ if is_applicable(operator) => Ok(smallvec![b.by_row(|b, operands, ty| {
            let result = b.apply_flagged(operator, operands, ty);
            if operands.contains(&result) { result } else { with_own_attrs(result, b) }
        })]),
        _ => Err("LLVM has no op for it".into()),
    }
}

/// The low and the high half of a product.
fn wide_product(factors: &[Value], sign: Sign, b: &mut Builder) -> Values {
    let ty = b.ty(factors[0]);
    let width = ty.lane().width().unwrap_or(0);
    let wide = crate::rows::with_lane(ty, Type::int(2 * width));
    let lhs = b.resize(factors[0], wide, sign);
    let rhs = b.resize(factors[1], wide, sign);
    let product = b.binary::<llvm::Mul>(lhs, rhs);
    let low = b.resize(product, ty, sign);
    let count = b.integer(wide, width.into());
    let high = b.binary::<llvm::LShr>(product, count);
    smallvec![low, b.resize(high, ty, sign)]
}
