//! Moves between the lanes of vectors, built at the cursor.

use xopt_arith::Builder;
use xopt_ir::prelude::*;
use xopt_vector as vector;

/// The most lanes for which rows are transposed in registers.
pub(crate) const MAX_TRANSPOSED_LANES: usize = 16;

/// A vector like `a`, in which each lane is the one that `pick` numbers among those of `a` and `b`.
pub(crate) fn shuffle(ir: &mut Ir, a: Value, b: Value, pick: impl Fn(usize) -> usize) -> Value {
    let picks = Vec::from_iter((0..ir.ty(a).lane_count()).map(|lane| pick(lane) as i64));
    vector::Shuffle::build(ir, a, b, &picks).result(ir)
}

pub(crate) fn reversed(ir: &mut Ir, vector: Value) -> Value {
    let last = ir.ty(vector).lane_count() - 1;
    shuffle(ir, vector, vector, |lane| last - lane)
}

pub(crate) fn extract(ir: &mut Ir, vector: Value, lane: usize) -> Value {
    vector::Extract::build(ir, vector, &[], &[lane as i64], ir.ty(vector).element()).result(ir)
}

pub(crate) fn from_elements(ir: &mut Ir, scalars: &[Value]) -> Value {
    let ty = Type::vector(&[scalars.len() as i64], ir.ty(scalars[0]));
    vector::FromElements::build(ir, scalars, ty).result(ir)
}

/// Swaps the corners of ever larger blocks, which takes one machine shuffle for each vector and round.
pub(crate) fn transpose(ir: &mut Ir, mut rows: Values) -> Values {
    let side = rows.len();
    for block in (0..side.ilog2()).map(|round| 1 << round) {
        let pick = |lane: usize| if lane & block == 0 { lane } else { side + lane - block };
        for upper in (0..side).filter(|row| row & block == 0) {
            let [a, b] = [rows[upper], rows[upper + block]];
            rows[upper] = shuffle(ir, a, b, pick);
            rows[upper + block] = shuffle(ir, a, b, |lane| pick(lane) + block);
        }
    }
    rows
}

/// Combines all lanes into one number, by folding the vector in half again and again.
pub(crate) fn combine(ir: &mut Ir, mut vector: Value, operator: Operator) -> Value {
    let ty = ir.ty(vector);
    for round in (0..ty.lane_count().ilog2()).rev() {
        let partners = shuffle(ir, vector, vector, |lane| lane ^ 1 << round);
        vector = Builder::new(ir).apply(operator, &[vector, partners], ty);
    }
    extract(ir, vector, 0)
}
