//! The ops that only scalable vectors need.

use xopt_ir::prelude::*;

constraint! {
    Row = "vector of any type values of ranks 1", |ty| ty.is_vector() && ty.rank() == Some(1);
    ScalableRow = "scalable vector of any type values of ranks 1",
        |ty| Row::admits(ty) && ty.is_scalable();
}

/// The factor of every scalable dimension: `%n = vector.vscale`. In the interpreter it is one.
#[op(
    name = "vector.vscale",
    traits(Pure),
    format = "attr-dict",
    result_name = |_: VScale, _, _| Some("vscale".into())
)]
pub struct VScale {
    #[name = "res"]
    result: Output<Index>,
}

/// A scalable row with a part replaced:
/// `%w = vector.scalable.insert %part, %v[4] : vector<4xf32> into vector<[8]xf32>`.
#[op(
    name = "vector.scalable.insert",
    traits(Pure),
    same_type(dest, result),
    format = "$valueToStore `,` $dest `[` $pos `]` attr-dict `:` type($valueToStore) `into` type($dest)",
    verify = |op: ScalableInsert, ir| {
        verify_part(op.into(), ir, op.value(ir), op.dest(ir), op.pos(ir), "source")
    }
)]
pub struct ScalableInsert {
    #[name = "valueToStore"]
    value: Operand<Row>,
    dest: Operand<ScalableRow>,
    pos: i64,
    result: Output<ScalableRow>,
}

/// A part of a scalable row:
/// `%part = vector.scalable.extract %v[4] : vector<4xf32> from vector<[8]xf32>`.
#[op(
    name = "vector.scalable.extract",
    traits(Pure),
    format = "$source `[` $pos `]` attr-dict `:` type($result) `from` type($source)",
    verify = |op: ScalableExtract, ir| {
        verify_part(op.into(), ir, op.result(ir), op.source(ir), op.pos(ir), "result")
    }
)]
pub struct ScalableExtract {
    source: Operand<ScalableRow>,
    pos: i64,
    result: Output<Row>,
}

fn verify_part(op: Op, ir: &Ir, part: Value, whole: Value, pos: i64, role: &str) -> Result {
    ensure!(
        ir,
        op,
        ir.ty(part).element() == ir.ty(whole).element(),
        "failed to verify that the {role} and the scalable vector have same element type"
    );
    ensure!(
        ir,
        op,
        (pos as usize).is_multiple_of(ir.ty(part).lane_count()),
        "failed to verify that position is a multiple of the {role} length."
    );
    Ok(())
}
