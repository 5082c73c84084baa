//! Ops that build vectors and take them apart.

use xopt_ir::Mixed;
use xopt_ir::prelude::*;

use crate::types::{FixedVector, VectorWithDims, subscripted, verify_same_element};

/// The position, or entry of a shuffle's mask, that selects poison.
pub const POISON_INDEX: i64 = -1;

/// Repeats a scalar or a vector: `%v = vector.broadcast %x : f32 to vector<4xf32>`.
///
/// Dimensions line up at the end, and those of size 1 stretch.
#[op(
    name = "vector.broadcast",
    traits(Pure),
    format = "$source attr-dict `:` type($source) `to` type($vector)",
    verify = verify_broadcast
)]
pub struct Broadcast {
    source: Operand<AnyType>,
    #[name = "vector"]
    result: Output<AnyVector>,
}

fn verify_broadcast(op: Broadcast, ir: &Ir) -> Result {
    verify_same_element(op, ir, op.source(ir), "source operand")?;
    let fault = broadcast_fault(ir.ty(op.source(ir)), ir.ty(op.result(ir)));
    fault.map_or(Ok(()), |fault| Err(ir.error(op, fault)))
}

/// Why `from` cannot be broadcast to the vector type `to`, if it cannot.
pub fn broadcast_fault(from: Type, to: Type) -> Option<String> {
    if !from.is_vector() {
        return (from != to.element()).then(|| "source type is not a vector".into());
    }
    let Some(added) = to.dims().len().checked_sub(from.dims().len()) else {
        return Some("source rank higher than destination rank".into());
    };
    let sizes = |ty: Type| ty.dims().iter().copied().zip(ty.scalable_dims().iter().copied());
    let (old, new) = sizes(from)
        .zip(sizes(to).skip(added))
        .find(|&(old, new)| old != new && old != (1, false))?;
    let show = |(size, scalable)| if scalable { format!("[{size}]") } else { format!("{size}") };
    Some(format!("dimension mismatch ({} vs. {})", show(old), show(new)))
}

/// An element or a row: `%x = vector.extract %v[1, %j] : f32 from vector<2x4xf32>`.
///
/// A position that is out of bounds gives poison.
#[op(
    name = "vector.extract",
    traits(Pure),
    format = "$source `` custom<DynamicIndexList>($dynamic_position, $static_position) attr-dict `:` type($result) `from` type($source)",
    verify = verify_extract
)]
pub struct Extract {
    source: Operand<AnyVector>,
    dynamic_position: Operands<Index>,
    /// The position, with [`DYNAMIC`] where an operand gives it.
    static_position: I64Array,
    result: Output<AnyType>,
}

fn verify_extract(op: Extract, ir: &Ir) -> Result {
    let (source, result) = (ir.ty(op.source(ir)), ir.ty(op.result(ir)));
    let position = op.static_position(ir);
    verify_same_element(op, ir, op.source(ir), "operand")?;
    let is_allowed = result.rank() != Some(0);
    ensure!(ir, op, is_allowed, "expected a scalar instead of a 0-d vector as the result type");
    let is_in_rank = position.len() <= source.dims().len();
    ensure!(ir, op, is_in_rank, "expected position attribute of rank no greater than vector rank");
    verify_position(op.into(), ir, position, 1, "vector dimension or poison (-1)")?;
    let inferred = subscripted(source, position.len());
    let is_boxed =
        |one: Type, other: Type| one.is_vector() && one.dims() == [1] && one.element() == other;
    ensure!(
        ir,
        op,
        inferred == result || is_boxed(inferred, result) || is_boxed(result, inferred),
        "inferred type(s) '{inferred}' are incompatible with return type(s) of operation '{result}'"
    );
    Ok(())
}

/// The op's first `fixed` operands end with the vector, and the dynamic position follows them.
fn verify_position(op: Op, ir: &Ir, position: &[i64], fixed: usize, limit: &str) -> Result {
    let is_complete = fixed + Mixed::count_dynamic(position) == ir.operands(op).len();
    ensure!(ir, op, is_complete, "mismatch between dynamic and static positions");
    let sizes = ir.ty(ir.operand(op, fixed - 1)).dims();
    for (number, (&index, &size)) in (1..).zip(position.iter().zip(sizes)) {
        ensure!(
            ir,
            op,
            index == DYNAMIC || (POISON_INDEX..size).contains(&index),
            "expected position attribute #{number} to be a non-negative integer smaller than the corresponding {limit}"
        );
    }
    Ok(())
}

/// A vector with one element or row replaced: `%w = vector.insert %x, %v [1] : f32 into vector<4xf32>`.
///
/// A position that is out of bounds gives poison.
#[op(
    name = "vector.insert",
    traits(Pure),
    same_type(dest, result),
    format = "$valueToStore `,` $dest custom<DynamicIndexList>($dynamic_position, $static_position) attr-dict `:` type($valueToStore) `into` type($dest)",
    verify = verify_insert
)]
pub struct Insert {
    #[name = "valueToStore"]
    value: Operand<AnyType>,
    dest: Operand<AnyVector>,
    dynamic_position: Operands<Index>,
    /// The position, with [`DYNAMIC`] where an operand gives it.
    static_position: I64Array,
    result: Output<AnyVector>,
}

fn verify_insert(op: Insert, ir: &Ir) -> Result {
    let value = ir.ty(op.value(ir));
    let rank = ir.ty(op.dest(ir)).dims().len();
    let position = op.static_position(ir);
    verify_same_element(op, ir, op.value(ir), "source operand")?;
    let inner_rank = if value.is_vector() { value.rank() } else { None };
    let fault = match inner_rank {
        Some(0) => "a scalar instead of a 0-d vector as the source operand",
        _ if position.len() > rank => "position attribute of rank no greater than dest vector rank",
        Some(inner) if inner + position.len() != rank => {
            "position attribute rank + source rank to match dest vector rank"
        }
        None if position.len() != rank => "position attribute rank to match the dest vector rank",
        _ => return verify_position(op.into(), ir, position, 2, "dest vector dimension"),
    };
    Err(ir.error(op, format_args!("expected {fault}")))
}

/// A vector of the given elements, row by row: `%v = vector.from_elements %a, %b : vector<2xf32>`.
#[op(
    name = "vector.from_elements",
    traits(Pure),
    format = "$elements attr-dict `:` type($dest)",
    verify = verify_elements
)]
pub struct FromElements {
    #[ty(Type::element(result), "shaped type 'dest' matches 'elements' element count and types")]
    elements: Operands<AnyType>,
    #[name = "dest"]
    result: Output<FixedVector>,
}

fn verify_elements(op: FromElements, ir: &Ir) -> Result {
    let ty = ir.ty(op.result(ir));
    ensure!(
        ir,
        op,
        ty.element_count() == Some(op.elements(ir).len()),
        "failed to verify that shaped type 'dest' matches 'elements' element count and types"
    );
    Ok(())
}

/// Picks rows of two vectors, numbered on from the first into the second:
/// `%s = vector.shuffle %a, %b [0, 3] : vector<2xf32>, vector<2xf32>`.
#[op(
    name = "vector.shuffle",
    traits(Pure),
    format = "$v1 `,` $v2 $mask attr-dict `:` type($v1) `,` type($v2)",
    infer = shuffled_type,
    verify = verify_shuffle
)]
pub struct Shuffle {
    v1: Operand<FixedVector>,
    v2: Operand<FixedVector>,
    mask: I64Array,
    #[name = "vector"]
    result: Output<VectorWithDims>,
}

/// The number of rows that a shuffle can pick from a vector. One of rank 0 counts as a row.
pub(crate) fn row_count(vector: Type) -> i64 {
    vector.dims().first().copied().unwrap_or(1)
}

fn shuffled_type(op: Shuffle, ir: &Ir) -> Result<Type> {
    let first = ir.ty(op.v1(ir));
    ensure!(ir, op, !op.mask(ir).is_empty(), "invalid mask length");
    let shape = [&[op.mask(ir).len() as i64], first.dims().get(1..).unwrap_or_default()].concat();
    Ok(Type::vector(&shape, first.element()))
}

fn verify_shuffle(op: Shuffle, ir: &Ir) -> Result {
    verify_same_element(op, ir, op.v1(ir), "first operand v1")?;
    verify_same_element(op, ir, op.v2(ir), "second operand v2")?;
    let types = [op.v1(ir), op.v2(ir)].map(|it| ir.ty(it));
    let mask = op.mask(ir);
    let [v1, v2] = types.map(Type::dims);
    ensure!(ir, op, v1.len() == v2.len(), "rank mismatch");
    ensure!(ir, op, v1.get(1..) == v2.get(1..), "dimension mismatch");
    let rows = row_count(types[0]).saturating_add(row_count(types[1]));
    for (number, index) in (1..).zip(mask) {
        ensure!(ir, op, (POISON_INDEX..rows).contains(index), "mask index #{number} out of range");
    }
    Ok(())
}
