//! An innermost loop in vectors.
//!
//! A long loop first runs up to where its store is aligned: one that straddles two cache lines takes twice as long.
//! Where masks are cheap, that head and what is left at the end are one masked vector each. Elsewhere they run in
//! narrower vectors, if there are any, and then one by one.

use xopt_arith::{Builder, IntPredicate, index_value};
use xopt_ir::Mixed;
use xopt_ir::prelude::*;
use xopt_loops::Attempt;
use xopt_memref::{self as memref, ExtractAlignedPointerAsIndex};
use xopt_presburger::Linear;
use xopt_vector::CreateMask;

use super::{Instance, Memory, Scope};
use crate::control::{in_blocks, when};
use crate::statement::{Access, Stride};

/// The narrower vectors are this many times so, and have at least this many lanes.
const EPILOGUE_RATIO: usize = 4;
/// A loop of fewer vectors than this, for each step that its head may take, is not aligned.
const MIN_ALIGNED_VECTORS: usize = 12;
/// A long loop of so few ops is unrolled to so many bytes, or counting would take much of its time.
const MAX_LIGHT_OPS: usize = 8;
const UNROLLED_BYTES: usize = 128;

impl Scope<'_> {
    pub(super) fn vector_loop(
        &self,
        ir: &mut Ir,
        shadow: Vec<Linear>,
        statement: usize,
        var: usize,
        lanes: usize,
    ) -> Attempt {
        let (own, outer): (Vec<_>, Vec<_>) = shadow.into_iter().partition(|it| it.has(var));
        self.guarded(ir, &outer, &|ir, scope| {
            let [mut start, end] = scope.values.range(ir, &own, var)?;
            let run = |ir: &mut Ir, first: Value, lanes: usize, mask: Option<Value>| {
                let scope = scope.with(var, first);
                Instance::new(&scope, statement)
                    .across(var, lanes)
                    .masked(mask)
                    .run(ir, &mut Memory::default())
            };
            let whole = |ir: &mut Ir, first: Value, count: usize, _: &[Value]| {
                run(ir, first, count.min(lanes), None)?;
                for offset in (lanes..count).step_by(lanes) {
                    let first = Builder::new(ir).add(first, offset as i64);
                    run(ir, first, lanes, None)?;
                }
                Ok(Values::new())
            };
            let statement = &self.statements[statement];
            let has_masks = self.target.has_cheap_masks() && statement.can_mask(ir, var);
            let partial = |ir: &mut Ir, [first, end]: [Value; 2]| {
                if !has_masks {
                    let narrower = lanes / EPILOGUE_RATIO;
                    let widths = if narrower >= EPILOGUE_RATIO { &[narrower, 1][..] } else { &[1] };
                    return in_blocks(ir, [first, end], widths, &[], whole).map(drop);
                }
                let b = Builder::new(ir);
                let count = b.sub(end, first);
                let has_any = b.cmp(IntPredicate::Sgt, count, 0);
                when(ir, Some(has_any), |ir| {
                    let mask =
                        CreateMask::build(ir, &[count], Type::vector(&[lanes as i64], Type::I1))
                            .result(ir);
                    run(ir, first, lanes, Some(mask))
                })
            };

            let steps = if has_masks { 1 } else { lanes };
            let is_long = statement.trip_count(ir, var) >= MIN_ALIGNED_VECTORS * steps * lanes
                && !self.is_in_kernel;
            let is_row = |it: &&Access| {
                ir.ty(it.buffer).layout().is_none() && it.stride(ir, var) == Stride::Unit
            };
            let store = statement.stores().find(is_row).filter(|_| is_long);
            let runs = (has_masks || store.is_some())
                .then(|| Builder::new(ir).cmp(IntPredicate::Slt, start, end));
            when(ir, runs, |ir| {
                if let Some(store) = store {
                    let position = scope.with(var, start).position_in_memory(ir, store)?;
                    let b = Builder::new(ir);
                    let aligned = b.min(
                        b.add(start, b.and(b.sub(0, position), lanes as i64 - 1)),
                        end,
                        Sign::Signed,
                    );
                    partial(ir, [start, aligned])?;
                    start = aligned;
                }
                let vectors = UNROLLED_BYTES / self.target.vector_bytes;
                let is_unrolled = is_long && vectors > 1 && statement.ops.len() <= MAX_LIGHT_OPS;
                let sizes = if is_unrolled { &[vectors * lanes, lanes][..] } else { &[lanes] };
                let (_, rest) = in_blocks(ir, [start, end], sizes, &[], whole)?;
                partial(ir, [rest, end])
            })
        })
    }

    /// The address that an access reaches, counted in elements. Its buffer has no layout.
    fn position_in_memory(&self, ir: &mut Ir, access: &Access) -> Attempt<Value> {
        let mut offset = Mixed::Constant(0);
        for (subscript, size) in access.subscripts.iter().zip(memref::sizes(ir, access.buffer)) {
            let subscript = self.values.linear(ir, subscript)?;
            let b = Builder::new(ir);
            offset = b.sum(b.product(offset, size), subscript.into());
        }
        let offset = index_value(ir, offset);
        let bytes = ir.ty(access.buffer).element().number_bytes().unwrap_or(1);
        let base = ExtractAlignedPointerAsIndex::build(ir, access.buffer).into_value(ir);
        let b = Builder::new(ir);
        Ok(b.add(b.shr(base, i64::from(bytes.ilog2()), Sign::Unsigned), offset))
    }
}
