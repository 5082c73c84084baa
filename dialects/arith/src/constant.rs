//! `arith.constant`.

use xopt_ir::Mixed;
use xopt_ir::prelude::*;

/// A number, or a vector or tensor of them: `%c = arith.constant 42 : i32`.
#[op(
    name = "arith.constant",
    traits(Pure, ConstantLike),
    same_type(value, result),
    format = "attr-dict $value",
    verify = verify,
    result_name = name_after_value
)]
pub struct Constant {
    value: TypedAttr,
    result: Output<AnyType>,
}

/// Builds the constant `value` in an integer or `index` type, or in a vector or tensor of one.
#[track_caller]
pub fn constant(ir: &mut Ir, ty: Type, value: i64) -> Value {
    Constant::build(ir, Attr::from_i64(ty, value)).result(ir)
}

/// Builds a constant of type `index`.
pub fn index(ir: &mut Ir, value: i64) -> Value {
    constant(ir, Type::INDEX, value)
}

/// The value of an index, for which a constant is built if need be.
pub fn index_value(ir: &mut Ir, item: Mixed) -> Value {
    match item {
        Mixed::Constant(constant) => index(ir, constant),
        Mixed::Value(value) => value,
    }
}

/// Builds a [`Constant`], if one can hold `value`. Dialects that have no constant op of their own
/// name this in their `dialect!`.
pub fn materialize(ir: &mut Ir, value: Attr, ty: Type) -> Option<Value> {
    (value.ty() == Some(ty) && fault(value, ty).is_none())
        .then(|| Constant::build(ir, value).result(ir))
}

fn fault(value: Attr, ty: Type) -> Option<&'static str> {
    use AttrKind::{Dense, DenseResource, DenseStrings, Float, Int, Sparse};
    match value.kind() {
        _ if ty.is_int() && !ty.is_signless() => Some("integer return type must be signless"),
        Dense { .. } | DenseResource { .. } | Sparse { .. }
            if ty.is_scalable() && value.as_splat().is_none() =>
        {
            Some(
                "initializing scalable vectors with elements attribute is not supported unless it's a vector splat",
            )
        }
        Int { .. }
        | Float(_)
        | Dense { .. }
        | DenseStrings { .. }
        | DenseResource { .. }
        | Sparse { .. } => None,
        _ => Some("value must be an integer, float, or elements attribute"),
    }
}

fn verify(op: Constant, ir: &Ir) -> Result {
    fault(op.value(ir), ir.ty(op.result(ir))).map_or(Ok(()), |fault| Err(ir.error(op, fault)))
}

fn name_after_value(op: Constant, ir: &Ir, _: usize) -> Option<String> {
    let ty = ir.ty(op.result(ir));
    Some(match op.value(ir).as_int() {
        None => "cst".into(),
        Some(int) if ty == Type::I1 => int.is_one().to_string(),
        Some(int) if ty == Type::INDEX => format!("c{int}"),
        Some(int) => format!("c{int}_i{}", int.width()),
    })
}
