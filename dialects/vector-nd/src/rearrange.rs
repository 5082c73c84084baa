//! Ops that only move lanes. Each says where a lane comes from, and that runs, folds and lowers it.

use xopt_ir::Indices;
use xopt_ir::prelude::*;
use xopt_pass::{InferRanges, IntRange};
use xopt_vector::ShapeCast;

use crate::shapes::{lane_at, point_of};
use crate::{
    Deinterleave, ExtractStridedSlice, InsertStridedSlice, Interleave, ToElements, Transpose,
};

/// From the subscripts of a lane of a result to the number of an operand, and subscripts in that.
pub(crate) type Origins = Box<dyn Fn(&[i64]) -> (usize, Indices)>;

pub(crate) trait Rearrange {
    /// Where the lanes of one result come from, if `vscale` is one.
    fn origins(&self, ir: &Ir, result: usize) -> Origins;
}

/// For each lane of a result, in row-major order, the operand and the lane that it comes from.
pub(crate) fn lane_origins(
    ir: &Ir,
    op: Op,
    result: usize,
) -> impl Fn(usize) -> (usize, usize) + use<> {
    let rearrange = ir.interface::<dyn Rearrange>(op).expect("the op only moves lanes");
    let origins = rearrange.origins(ir, result);
    let shape = ir.ty(ir.result(op, result)).dims();
    let operands = ir.operand_types(op);
    move |lane| {
        let (operand, point) = origins(&point_of(shape, lane));
        (operand, lane_at(operands[operand].dims(), &point))
    }
}

#[interface]
impl Rearrange for ShapeCast {
    fn origins(&self, ir: &Ir, _: usize) -> Origins {
        let from = ir.ty(self.source(ir)).dims();
        let to = ir.ty(self.result(ir)).dims();
        Box::new(move |point| (0, point_of(from, lane_at(to, point))))
    }
}

#[interface]
impl Rearrange for Transpose {
    fn origins(&self, ir: &Ir, _: usize) -> Origins {
        let permutation = self.permutation(ir);
        Box::new(move |point| {
            let mut origin = Indices::from_slice(point);
            for (&dim, &index) in permutation.iter().zip(point) {
                origin[dim as usize] = index;
            }
            (0, origin)
        })
    }
}

#[interface]
impl Rearrange for Interleave {
    fn origins(&self, ir: &Ir, _: usize) -> Origins {
        let rank = ir.ty(self.lhs(ir)).dims().len();
        Box::new(move |point| {
            let last = point.len() - 1;
            let mut origin = Indices::from_slice(point);
            origin[last] /= 2;
            origin.truncate(rank);
            (point[last] as usize % 2, origin)
        })
    }
}

#[interface]
impl Rearrange for Deinterleave {
    fn origins(&self, _: &Ir, result: usize) -> Origins {
        Box::new(move |point| {
            let last = point.len() - 1;
            let mut origin = Indices::from_slice(point);
            origin[last] = 2 * point[last] + result as i64;
            (0, origin)
        })
    }
}

#[interface]
impl Rearrange for ToElements {
    fn origins(&self, ir: &Ir, result: usize) -> Origins {
        let shape = ir.ty(self.source(ir)).dims();
        Box::new(move |_| (0, point_of(shape, result)))
    }
}

#[interface]
impl Rearrange for ExtractStridedSlice {
    fn origins(&self, ir: &Ir, _: usize) -> Origins {
        let start = self.start(ir);
        Box::new(move |point| (0, point.iter().zip(&start).map(|(a, b)| a + b).collect()))
    }
}

#[interface]
impl Rearrange for InsertStridedSlice {
    fn origins(&self, ir: &Ir, _: usize) -> Origins {
        let start = self.offsets(ir);
        let shape = ir.ty(self.value(ir)).dims();
        Box::new(move |point| {
            let steps = Indices::from_iter(point.iter().zip(&start).map(|(a, b)| a - b));
            let (outer, inner) = steps.split_at(steps.len() - shape.len());
            let is_inside = outer.iter().all(|&step| step == 0)
                && inner.iter().zip(shape).all(|(step, &size)| (0..size).contains(step));
            if is_inside { (0, inner.into()) } else { (1, point.into()) }
        })
    }
}

#[interface(ops(
    Deinterleave,
    ExtractStridedSlice,
    InsertStridedSlice,
    Interleave,
    ToElements,
    Transpose
))]
impl InferRanges for _ {
    fn result_range(&self, _: &Ir, _: usize, operands: &[Option<IntRange>]) -> Option<IntRange> {
        Some(operands.first()?.as_ref()?.union(operands.last()?.as_ref()?))
    }
}
