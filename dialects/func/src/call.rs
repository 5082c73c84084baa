//! Calls, and functions as values.

use std::ops::Range;

use xopt_ir::Callee;
use xopt_ir::prelude::*;

use crate::Func;

/// Calls a function by name: `%r = func.call @f(%x) : (i32) -> i32`.
#[op(
    name = "func.call",
    format = "$callee `(` $operands `)` attr-dict `:` functional-type($operands, results)",
    verify = verify_call
)]
pub struct Call {
    callee: SymbolRef,
    operands: Operands<AnyType>,
    arg_attrs: Option<DictionaryArray>,
    res_attrs: Option<DictionaryArray>,
    no_inline: Flag,
    results: Outputs<AnyType>,
}

fn find_function(ir: &Ir, user: impl Into<Op>, name: Ident) -> Option<Func> {
    ir.cast(ir.lookup_symbol(user, name)?)
}

/// Inside an unregistered op that may be a symbol table, nothing can be said about a name.
fn can_look_up(ir: &Ir, user: impl Into<Op>) -> bool {
    ir.symbol_table_of(user).is_some()
}

fn verify_call(op: Call, ir: &Ir) -> Result {
    let name = op.callee(ir);
    let Some(func) = find_function(ir, op, name) else {
        ensure!(ir, op, !can_look_up(ir, op), "'{name}' does not reference a valid function");
        return Ok(());
    };
    let (inputs, results) = func.signature(ir);
    let given = ir.operand_types(op);
    ensure!(ir, op, given.len() == inputs.len(), "incorrect number of operands for callee");
    for (index, (given, wanted)) in given.iter().zip(inputs).enumerate() {
        ensure!(
            ir,
            op,
            given == wanted,
            "operand type mismatch: expected operand type '{wanted}', but provided '{given}' for operand number {index}"
        );
    }
    let taken = ir.result_types(op);
    ensure!(ir, op, taken.len() == results.len(), "incorrect number of results for callee");
    let Some(index) = taken.iter().zip(results).position(|(a, b)| a != b) else { return Ok(()) };
    let list =
        |types: &[Type]| types.iter().map(|ty| format!("'{ty}'")).collect::<Vec<_>>().join(", ");
    Err(ir
        .error(op, format_args!("result type mismatch at index {index}"))
        .note(ir.loc(op), format_args!("      op result types: {}", list(&taken)))
        .note(ir.loc(op), format_args!("function result types: {}", list(results))))
}

#[interface]
impl xopt_ir::Call for Call {
    fn callee(&self, ir: &Ir) -> Callee {
        Callee::Symbol(Attr::symbol(Call::callee(*self, ir)))
    }

    fn arguments(&self, ir: &Ir) -> Range<usize> {
        0..ir.operands(*self).len()
    }

    fn may_inline(&self, ir: &Ir) -> bool {
        !self.no_inline(ir)
    }
}

/// Calls a value of function type: `%r = func.call_indirect %f(%x) : (i32) -> i32`.
#[op(
    name = "func.call_indirect",
    format = "$callee `(` $callee_operands `)` attr-dict
        `:` custom<Signature>(type($callee), type($callee_operands), type($results))",
    verify = verify_indirect
)]
pub struct CallIndirect {
    callee: Operand<AnyFunction>,
    callee_operands: Operands<AnyType>,
    arg_attrs: Option<DictionaryArray>,
    res_attrs: Option<DictionaryArray>,
    results: Outputs<AnyType>,
}

/// The callee's type, which gives those of the arguments and the results too.
struct Signature;

impl Signature {
    fn parse(p: &mut Parser) -> Result<(Type, &'static [Type], &'static [Type])> {
        let (inputs, results) = p.signature()?;
        Ok((Type::function(inputs, results), inputs, results))
    }

    fn print(p: &mut Printer, callee: Type, _: &[Type], _: &[Type]) {
        p.ty(callee);
    }
}

fn verify_indirect(op: CallIndirect, ir: &Ir) -> Result {
    let (inputs, results) = ir.ty(op.callee(ir)).signature().unwrap_or_default();
    let given = ir.types_of(&op.callee_operands(ir));
    let inputs_agree = *given == *inputs;
    ensure!(ir, op, inputs_agree, "failed to verify that callee input types match argument types");
    let results_agree = *ir.result_types(op) == *results;
    ensure!(ir, op, results_agree, "failed to verify that callee result types match result types");
    Ok(())
}

#[interface]
impl xopt_ir::Call for CallIndirect {
    fn callee(&self, ir: &Ir) -> Callee {
        Callee::Value(CallIndirect::callee(*self, ir))
    }

    fn arguments(&self, ir: &Ir) -> Range<usize> {
        1..ir.operands(*self).len()
    }
}

/// A call of a known function is a direct call.
#[pattern(canonicalize)]
fn call_of_constant(op: CallIndirect, ir: &mut Ir) -> Option<Rewritten> {
    let name = ir.defined_by::<Constant>(op.callee(ir))?.value(ir);
    let call = Call::build(ir, name, &op.callee_operands(ir), &ir.result_types(op));
    call.set_arg_attrs(ir, op.arg_attrs(ir)).set_res_attrs(ir, op.res_attrs(ir));
    Some(ir.replace_op(op, call))
}

/// A function as a value: `%f = func.constant @f : (i32) -> i32`.
#[op(
    name = "func.constant",
    traits(Pure, ConstantLike, TypeAgnostic),
    format = "attr-dict $value `:` type($result)",
    verify = verify_constant,
    result_name = |_: Constant, _, _| Some("f".into())
)]
pub struct Constant {
    value: SymbolRef,
    result: Output<AnyType>,
}

fn verify_constant(op: Constant, ir: &Ir) -> Result {
    let name = op.value(ir);
    let func = find_function(ir, op, name);
    let is_defined = func.is_some() || !can_look_up(ir, op);
    ensure!(ir, op, is_defined, "reference to undefined function '{name}'");
    let agrees = func.is_none_or(|func| func.function_type(ir) == ir.ty(op.result(ir)));
    ensure!(ir, op, agrees, "reference to function with mismatched type");
    Ok(())
}

pub(crate) fn materialize(ir: &mut Ir, value: Attr, ty: Type) -> Option<Value> {
    ty.signature()?;
    Some(Constant::build(ir, SymbolRef::from_attr(value)?, ty).result(ir))
}
