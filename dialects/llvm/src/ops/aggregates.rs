//! The members of structs and arrays, and the lanes of vectors.

use xopt_ir::prelude::*;

use crate::constraints::*;
use crate::types::{is_aggregate, is_compatible, member};

/// The type at a position in nested structs and arrays.
fn member_at(container: Type, position: &[i64]) -> Result<Type, String> {
    if !is_compatible(container) {
        return Err(format!("expected LLVM IR Dialect type, got '{container}'"));
    }
    position.iter().try_fold(container, |ty, &index| match member(ty, index) {
        Some(inner) => Ok(inner),
        None if is_aggregate(ty) => Err(format!("position out of bounds: {index}")),
        None => Err(format!("expected LLVM IR structure/array type, got: '{ty}'")),
    })
}

/// A member of a struct or an array: `%x = llvm.extractvalue %s[1, 0] : !llvm.struct<(i32, array<2 x f32>)>`.
#[op(
    name = "llvm.extractvalue",
    traits(Pure),
    format = "$container `` $position attr-dict `:` type($container) ` `",
    infer = |op: ExtractValue, ir: &Ir| {
        member_at(ir.ty(op.container(ir)), op.position(ir)).map_err(|why| ir.error(op, why))
    }
)]
pub struct ExtractValue {
    container: Operand<Aggregate>,
    position: I64Array,
    result: Output<Compatible>,
}

/// A struct or an array with one member replaced: `%t = llvm.insertvalue %x, %s[0] : !llvm.struct<(i32, f32)>`.
#[op(
    name = "llvm.insertvalue",
    traits(Pure),
    same_type(container, result),
    format = "$value `,` $container `` $position attr-dict
              `:` custom<Container>(type($container), type($value), ref($position))",
    verify = verify_insert
)]
pub struct InsertValue {
    container: Operand<Aggregate>,
    value: Operand<Compatible>,
    position: I64Array,
    result: Output<Aggregate>,
}

/// The type of a container, from which that of the member follows.
struct Container;

impl Container {
    fn parse(p: &mut Parser, position: &[i64]) -> Result<(Type, Type)> {
        let loc = p.loc();
        let container = p.ty()?;
        Ok((container, member_at(container, position).map_err(|why| p.error_at(loc, why))?))
    }

    fn print(p: &mut Printer, container: Type, _: Type, _: &[i64]) {
        p.ty(container).text(" ");
    }
}

fn verify_insert(op: InsertValue, ir: &Ir) -> Result {
    let container = ir.ty(op.container(ir));
    let given = ir.ty(op.value(ir));
    let wanted = member_at(container, op.position(ir)).map_err(|why| ir.error(op, why))?;
    ensure!(ir, op, given == wanted, "Type mismatch: cannot insert '{given}' into '{container}'");
    Ok(())
}

/// A lane of a vector: `%x = llvm.extractelement %v[%i : i32] : vector<4xf32>`.
#[op(
    name = "llvm.extractelement",
    traits(Pure),
    format = "$vector `[` $position `:` type($position) `]` attr-dict `:` type($vector)"
)]
pub struct ExtractElement {
    vector: Operand<Vector>,
    position: Operand<Integer>,
    #[ty(Type::element(vector), "result type matches vector element type")]
    result: Output<Compatible>,
}

/// A vector with one lane replaced: `%w = llvm.insertelement %x, %v[%i : i32] : vector<4xf32>`.
#[op(
    name = "llvm.insertelement",
    traits(Pure),
    same_type(vector, result),
    format = "$value `,` $vector `[` $position `:` type($position) `]` attr-dict `:` type($vector)"
)]
pub struct InsertElement {
    vector: Operand<Vector>,
    #[ty(Type::element(vector), "argument type matches vector element type")]
    value: Operand<Compatible>,
    position: Operand<Integer>,
    result: Output<Vector>,
}

/// Lanes of two vectors, where -1 gives poison: `%w = llvm.shufflevector %a, %b [0, 4] : vector<4xf32>`.
#[op(
    name = "llvm.shufflevector",
    traits(Pure, SameTypeOperands),
    format = "$v1 `,` $v2 $mask attr-dict `:` type($v1) ` `",
    infer = shuffled_type
)]
pub struct ShuffleVector {
    v1: Operand<Vector>,
    v2: Operand<Vector>,
    mask: I32Array,
    result: Output<Vector>,
}

fn shuffled_type(op: ShuffleVector, ir: &Ir) -> Result<Type> {
    let source = ir.ty(op.v1(ir));
    let mask = op.mask(ir);
    ensure!(ir, op, !mask.is_empty(), "needs a lane in its mask");
    let is_splat = mask.iter().all(|&lane| lane == 0);
    ensure!(
        ir,
        op,
        !source.is_scalable() || is_splat,
        "expected a splat operation for scalable vectors"
    );
    let scalable = &[source.is_scalable()];
    Ok(Type::new(TypeKind::Vector {
        shape: &[mask.len() as i64],
        scalable,
        element: source.element(),
    }))
}
