//! Explicit data copying, or packing. A loop that works on `A[i..i + 32]` gets a buffer of 32 elements
//! in fast memory, which is filled before the loop, and written back after it if the loop stores.
//!
//! Invariant: while a buffer stands for a memref, nothing else writes that memory, nor reads it if
//! the buffer is written. All copies are planned before any is made, since a DMA hides its effects.

mod emit;
mod plan;
mod window;

use rustc_hash::FxHashSet;
use xopt_affine::{Load, Store};

use super::prelude::*;
use super::walk::ordinary_ops;
use crate::footprint;
use emit::Emitter;
use plan::{Plan, Planner};

/// The most ops between loops that share their copies.
const MAX_RANGE_OPS: usize = 256;

/// Copies what each loop nest touches into buffers in fast memory, and back.
#[pass(name = "affine-data-copy-generate", title = "AffineDataCopyGeneration", on = dyn Function)]
#[allow(clippy::too_many_arguments)]
fn generate_copies(
    function: Op,
    ir: &mut Ir,
    cx: &mut PassCx,
    /// The size of fast memory in KiB. The copies of a loop that needs more go inside it.
    #[default(u64::MAX)]
    fast_mem_capacity: u64,
    /// The memory space of the new buffers.
    #[default(1)]
    fast_mem_space: u32,
    /// Copy with affine.dma_start where one transfer can do it, and not with loops.
    generate_dma: bool,
    /// Has no effect, as in mlir-opt.
    #[default(1024)]
    _min_dma_transfer: i64,
    /// Put the copies inside each loop whose step is not 1, whatever it needs.
    skip_non_unit_stride_loops: bool,
    /// The memory space of the memrefs that are copied.
    slow_mem_space: u32,
    /// The memory space of the tags of transfers.
    tag_mem_space: u32,
) -> Result {
    let capacity = fast_mem_capacity.saturating_mul(1024);
    let is_entered = |of: For| {
        if skip_non_unit_stride_loops {
            return of.step(ir) != 1;
        }
        capacity < u64::MAX && footprint(ir, of).is_some_and(|bytes| bytes > capacity)
    };
    let mut ranges = Vec::new();
    for op in ordinary_ops(ir, function) {
        if ir.parent_op(op) == Some(function) && ir.prev_op(op).is_none() {
            split_block(ir, op, &is_entered, &mut ranges);
        }
    }

    let planner = Planner::new(ir, function, memory_space(slow_mem_space));
    let mut taken = FxHashSet::default();
    let mut plans: Vec<Plan> = Vec::new();
    let mut remarks = Vec::new();
    for range in ranges {
        let mut free_bytes = capacity;
        for (access, plan) in planner.plan_all(&range, &taken) {
            let plan = plan.and_then(|it| {
                require!(it.bytes <= free_bytes, "fast memory is too small");
                Ok(it)
            });
            match plan {
                Ok(plan) => {
                    free_bytes -= plan.bytes;
                    taken.extend(plan.accesses.iter().copied());
                    plans.push(plan);
                    remarks.push((access, "copied".to_string()));
                }
                Err(reason) => remarks.push((access, format!("not copied: {reason}"))),
            }
        }
    }
    cx.count("copied", plans.len());
    for (access, remark) in remarks {
        cx.remark(ir, ir.loc(access), remark);
    }
    let [fast, tags] = [fast_mem_space, tag_mem_space].map(memory_space);
    Emitter::new(function, fast, tags, generate_dma).emit_all(ir, &plans);
    Ok(())
}

fn memory_space(number: u32) -> Option<Attr> {
    (number != 0).then(|| Attr::from_i64(Type::I64, number.into()))
}

/// Lists the ranges of ops that get their own copies, in the block that starts with `first`: each loop
/// that is not entered, and the ops from a load or a store up to the next loop.
fn split_block(ir: &Ir, first: Op, is_entered: &impl Fn(For) -> bool, ranges: &mut Vec<Vec<Op>>) {
    let mut ops = Vec::from_iter(std::iter::successors(Some(first), |&op| ir.next_op(op)));
    ops.pop();
    for run in ops.chunk_by(|&a, &b| !ir.is::<For>(a) && !ir.is::<For>(b)) {
        let Some(of) = ir.cast::<For>(run[0]) else {
            let start = run.iter().position(|&op| ir.is::<Load>(op) || ir.is::<Store>(op));
            let accessing = &run[start.unwrap_or(run.len())..];
            ranges.extend(accessing.chunks(MAX_RANGE_OPS).map(<[Op]>::to_vec));
            continue;
        };
        if is_entered(of) {
            let inner = ir.first_op(of.body(ir)).expect("a body has a terminator");
            split_block(ir, inner, is_entered, ranges);
        } else {
            ranges.push(run.to_vec());
        }
    }
}
