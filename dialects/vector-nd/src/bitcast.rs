//! `vector.bitcast`.

use xopt_ir::prelude::*;
use xopt_vector::support::element_bits;

/// The bits of each row, cut into elements of another type, the lowest first:
/// `%b = vector.bitcast %v : vector<2xi32> to vector<8xi8>`.
#[op(
    name = "vector.bitcast",
    traits(Pure),
    format = "$source attr-dict `:` type($source) `to` type($result)",
    verify = verify
)]
pub struct BitCast {
    source: Operand<AnyVector>,
    result: Output<AnyVector>,
}

fn verify(op: BitCast, ir: &Ir) -> Result {
    let from = ir.ty(op.source(ir));
    let to = ir.ty(op.result(ir));
    ensure!(
        ir,
        op,
        from.rank() == to.rank(),
        "failed to verify that all of {{source, result}} have same rank"
    );
    for dim in 0..from.dims().len().saturating_sub(1) {
        ensure!(ir, op, from.dims()[dim] == to.dims()[dim], "dimension size mismatch at: {dim}");
    }
    let row_bits = |ty: Type| {
        let lanes = ty.dims().last().map_or(1, |&size| size as u128);
        Some(lanes * u128::from(element_bits(ir, op, ty.element())?))
    };
    let rows =
        if from.dims().is_empty() { "0-D vector element types" } else { "minor 1-D vectors" };
    if let Some((from, to)) = row_bits(from).zip(row_bits(to)) {
        ensure!(ir, op, from == to, "source/result bitwidth of the {rows} must be equal");
    }
    Ok(())
}

/// The width of the elements of both sides, if they are numbers whose bits pair up.
pub(crate) fn widths(op: BitCast, ir: &Ir) -> Option<(u32, u32)> {
    let from = ir.ty(op.source(ir));
    let to = ir.ty(op.result(ir));
    let bits = |ty: Type| Some(u128::from(ty.element().width()?) * ty.lane_count() as u128);
    if bits(from)? != bits(to)? || bits(from)? == 0 || from.scalable_dims() != to.scalable_dims() {
        return None;
    }
    from.element().width().zip(to.element().width())
}

/// A lane of type `to`, made of the lanes of `from_width` bits that `source` gives. It is poison if
/// any that it takes bits from is.
pub(crate) fn recut(
    from_width: u32,
    to: Type,
    lane: usize,
    source: impl Fn(usize) -> Option<Scalar>,
) -> Option<Scalar> {
    let width = to.width()?;
    let start = lane * width as usize;
    let first = start / from_width as usize;
    let count = (start + width as usize).div_ceil(from_width as usize) - first;
    let joint_width = count as u32 * from_width;
    let mut joint = Int::new(joint_width, 0);
    for piece in 0..count {
        let bits = match source(first + piece)? {
            Scalar::Int(int) => int,
            Scalar::Float(float) => Int::from_i128(from_width, float.to_bits() as i128),
            Scalar::Poison => return Some(Scalar::Poison),
        };
        joint = joint.or(&bits.resize(joint_width, Sign::Unsigned).shl(piece as u32 * from_width));
    }
    let skipped = (start % from_width as usize) as u32;
    let bits = joint.shr(skipped, Sign::Unsigned).resize(width, Sign::Unsigned);
    let Some(format) = to.float_format() else { return Some(bits.into()) };
    let word = bits.resize(128, Sign::Unsigned).to_i128(Sign::Signed)?;
    Some(Float::from_bits(format, word as u128).into())
}
