//! `plan-buffers`: temporaries share one allocation, in which those whose lives do not overlap take the same bytes.

use std::cmp::Reverse;
use std::ops::Range;

use rustc_hash::FxHashMap;
use xopt_ir::Function;
use xopt_ir::prelude::*;
use xopt_memref::{Alloc, Dealloc, View};
use xopt_pass::prelude::*;

/// That of a cache line.
const ALIGNMENT: usize = 64;
/// The time grows with the square of this. A block with more has several arenas.
const MAX_BUFFERS: usize = 2048;
const MAX_BYTES: usize = 1 << 40;

struct Temporary {
    alloc: Alloc,
    dealloc: Op,
    /// Positions in the block.
    life: Range<usize>,
    bytes: Range<usize>,
}

/// Puts the buffers of fixed size that a block of a function makes and frees into one arena.
#[pass(name = "plan-buffers", on = dyn Function)]
fn plan_buffers(function: Op, ir: &mut Ir, cx: &mut PassCx) -> Result {
    for block in Vec::from_iter(ir.regions(function).iter().flat_map(|&region| ir.blocks(region))) {
        for group in temporaries(ir, block).chunks_mut(MAX_BUFFERS).filter(|it| it.len() > 1) {
            place(group);
            share(ir, group);
            cx.count("planned", group.len());
        }
    }
    Ok(())
}

fn temporaries(ir: &Ir, block: Block) -> Vec<Temporary> {
    let positions: FxHashMap<Op, usize> = ir.ops(block).zip(0..).collect();
    let temporary = |alloc: Alloc| {
        let ty = ir.ty(alloc.memref(ir));
        let size = ty
            .element_count()?
            .checked_mul(ty.element().number_bytes()?)
            .filter(|&it| it < MAX_BYTES)?;
        let &[dealloc] =
            &Vec::from_iter(ir.users(alloc.memref(ir)).filter(|&it| ir.is::<Dealloc>(it)))[..]
        else {
            return None;
        };
        let fills_bytes =
            ty.element().width().is_some_and(|width| width >= 8 && width.is_power_of_two());
        let is_plain = ty.layout().is_none()
            && ty.memory_space().is_none()
            && alloc.alignment(ir) <= Some(ALIGNMENT as i64);
        let life = positions[&alloc.into()]..*positions.get(&dealloc)?;
        (is_plain && fills_bytes).then_some(Temporary {
            alloc,
            dealloc,
            life,
            bytes: 0..size.next_multiple_of(ALIGNMENT),
        })
    };
    ir.ops(block).filter_map(|op| temporary(ir.cast(op)?)).collect()
}

/// Largest first, each in the lowest gap among those that live with it.
fn place(all: &mut [Temporary]) {
    all.sort_by_key(|it| Reverse(it.bytes.len()));
    for index in 0..all.len() {
        let (life, size) = (&all[index].life, all[index].bytes.len());
        let living =
            all[..index].iter().filter(|it| it.life.start < life.end && life.start < it.life.end);
        let mut taken = Vec::from_iter(living.map(|it| it.bytes.clone()));
        taken.sort_by_key(|it| it.start);
        let start = taken
            .iter()
            .fold(0, |start, it| if start + size <= it.start { start } else { start.max(it.end) });
        all[index].bytes = start..start + size;
    }
}

fn share(ir: &mut Ir, all: &[Temporary]) {
    let first = all.iter().min_by_key(|it| it.life.start).expect("there are several");
    let last = all.iter().max_by_key(|it| it.life.end).expect("there are several");
    let size = all.iter().map(|it| it.bytes.end).max().unwrap_or(0);
    // A result that came after the arena would be left in the middle of the heap, and keep the next one from fitting.
    let later = std::iter::successors(Some(first.alloc.into()), |&op: &Op| ir.next_op(op))
        .take(last.life.end - first.life.start);
    let is_kept = |it: &Alloc| {
        ir.operands(*it).len() == 0 && !ir.users(it.memref(ir)).any(|user| ir.is::<Dealloc>(user))
    };
    for kept in Vec::from_iter(later.filter_map(|op| ir.cast::<Alloc>(op)).filter(is_kept)) {
        ir.move_op(kept, Point::before(first.alloc));
    }
    ir.focus(first.alloc);
    let arena = Alloc::build(ir, &[], &[], Type::memref(&[size as i64], Type::I8))
        .set_alignment(ir, Some(ALIGNMENT as i64))
        .memref(ir);
    ir.focus(last.dealloc);
    Dealloc::build(ir, arena);
    for Temporary { alloc, dealloc, bytes, .. } in all {
        ir.erase_op(*dealloc);
        ir.focus(*alloc);
        let shift = xopt_arith::index(ir, bytes.start as i64);
        let view = View::build(ir, arena, shift, &[], ir.ty(alloc.memref(ir)));
        ir.replace_op(*alloc, view);
    }
}
