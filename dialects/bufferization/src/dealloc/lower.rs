//! Resolving a [`Dealloc`] by what is known of its buffers, and by comparing addresses for the rest.

use rustc_hash::FxHashMap;
use xopt_arith::Builder;
use xopt_ir::IntPredicate;
use xopt_ir::prelude::*;
use xopt_memref::{CopyOp, ExtractAlignedPointerAsIndex};
use xopt_pass::prelude::*;

use super::{Dealloc, boolean};
use crate::CloneOp;
use crate::buffers::{Buffers, cast_to, has_layout_of, memref_type};
use crate::flow::BufferFlow;

/// For each memref of an op, the earlier ones and the retained ones whose buffers it may have.
struct Overlaps {
    earlier: Vec<usize>,
    retained: Vec<usize>,
}

fn overlaps(ir: &Ir, op: Dealloc, flow: &BufferFlow) -> Vec<Overlaps> {
    let retained = op.retained(ir);
    let memrefs = op.memrefs(ir);
    let mut classes = FxHashMap::<Value, Vec<usize>>::default();
    // Two that the function was given may be one, though nothing in it connects them.
    let mut given = Vec::new();
    let of_memref = |(index, &memref): (usize, &Value)| {
        let may_be = |other: Value| flow.is_same_buffer(memref, other) != Some(false);
        let class = classes.entry(flow.class(memref)).or_default();
        let mut earlier =
            Vec::from_iter(class.iter().chain(&given).copied().filter(|&it| may_be(memrefs[it])));
        earlier.sort_unstable();
        earlier.dedup();
        class.push(index);
        if !flow.is_allocation(flow.base(memref)) {
            given.push(index);
        }
        Overlaps {
            earlier,
            retained: (0..retained.len()).filter(|&it| may_be(retained[it])).collect(),
        }
    };
    memrefs.iter().enumerate().map(of_memref).collect()
}

fn lower(ir: &mut Ir, op: Dealloc, flow: &BufferFlow) {
    ir.focus(op);
    let (memrefs, conditions, retained) = (op.memrefs(ir), op.conditions(ir), op.retained(ir));
    let mut addresses = FxHashMap::default();
    let mut is_same = |ir: &mut Ir, a: Value, b: Value| {
        if let Some(known) = flow.is_same_buffer(a, b) {
            return boolean(ir, known);
        }
        let mut address = |it| {
            *addresses
                .entry(it)
                .or_insert_with(|| ExtractAlignedPointerAsIndex::build(ir, it).into_value(ir))
        };
        let (a, b) = (address(a), address(b));
        Builder::new(ir).cmp(IntPredicate::Eq, a, b)
    };
    let mut results = Values::from_iter(retained.iter().map(|_| boolean(ir, false)));
    let mut frees = Vec::new();
    for (index, overlaps) in overlaps(ir, op, flow).into_iter().enumerate() {
        let (memref, condition) = (memrefs[index], conditions[index]);
        let mut spared = Values::new();
        for kept in overlaps.retained {
            let same = is_same(ir, memref, retained[kept]);
            let b = Builder::new(ir);
            results[kept] = b.or(results[kept], b.and(condition, same));
            spared.push(same);
        }
        for earlier in overlaps.earlier {
            let same = is_same(ir, memref, memrefs[earlier]);
            spared.push(Builder::new(ir).and(conditions[earlier], same));
        }
        let b = Builder::new(ir);
        frees.push((
            memref,
            spared.into_iter().fold(condition, |frees, it| b.and(frees, b.xor(it, 1))),
        ));
    }
    for (memref, condition) in frees {
        let free = |ir: &mut Ir| xopt_memref::Dealloc::build(ir, memref).into_values(ir);
        match ir.const_i64(condition) {
            Some(0) => {}
            Some(_) => _ = free(ir),
            None => _ = xopt_scf::If::build(ir, condition, &[], free),
        }
    }
    ir.replace_op(op, results);
}

fn lower_all(root: Op, ir: &mut Ir) {
    let ops: Vec<Dealloc> = ir.walk(root).of_kind().collect();
    if !ops.is_empty() {
        let flow = BufferFlow::new(ir, root, |_| false);
        ops.into_iter().for_each(|op| lower(ir, op, &flow));
    }
}

/// Replaces `bufferization.dealloc` by `memref.dealloc` and the tests that it needs.
#[pass(name = "bufferization-lower-deallocations")]
fn lower_deallocations(root: Op, ir: &mut Ir, _: &mut PassCx) -> Result {
    lower_all(root, ir);
    Ok(())
}

fn simplify(ir: &mut Ir, op: Dealloc, flow: &BufferFlow) {
    ir.focus(op);
    let (memrefs, conditions, retained) = (op.memrefs(ir), op.conditions(ir), op.retained(ir));
    let all = overlaps(ir, op, flow);
    let mut is_entangled = Vec::from_iter(all.iter().map(|it| !it.earlier.is_empty()));
    all.iter().flat_map(|it| &it.earlier).for_each(|&earlier| is_entangled[earlier] = true);
    let mut terms = vec![Values::new(); retained.len()];
    let (mut rest, mut needed) = (Vec::new(), Vec::new());
    for (index, overlaps) in all.iter().enumerate() {
        let is_sure = |&kept: &usize| flow.is_same_buffer(memrefs[index], retained[kept]).is_some();
        if overlaps.retained.is_empty() && !is_entangled[index] {
            Dealloc::build(ir, &[memrefs[index]], &[conditions[index]], &[]);
        } else if !overlaps.retained.is_empty() && overlaps.retained.iter().all(is_sure) {
            overlaps.retained.iter().for_each(|&kept| terms[kept].push(conditions[index]));
        } else {
            rest.push(index);
            needed.extend(&overlaps.retained);
        }
    }
    needed.sort_unstable();
    needed.dedup();
    if !rest.is_empty() {
        let pick =
            |list: &[Value], chosen: &[usize]| Values::from_iter(chosen.iter().map(|&it| list[it]));
        let new = Dealloc::build(
            ir,
            &pick(&memrefs, &rest),
            &pick(&conditions, &rest),
            &pick(&retained, &needed),
        );
        needed
            .iter()
            .zip(ir.results(new))
            .for_each(|(&kept, result)| terms[kept].insert(0, result));
    }
    let any = |terms: Values| {
        terms
            .into_iter()
            .reduce(|a, b| Builder::new(ir).or(a, b))
            .unwrap_or_else(|| boolean(ir, false))
    };
    let results = Values::from_iter(terms.into_iter().map(any));
    ir.replace_op(op, results);
}

/// Drops from each `bufferization.dealloc` the tests whose answers are known.
#[pass(name = "buffer-deallocation-simplification")]
fn simplify_deallocations(root: Op, ir: &mut Ir, _: &mut PassCx) -> Result {
    let flow = BufferFlow::new(ir, root, |_| false);
    let is_plain = |op: &Dealloc| op.memrefs(ir).len() == 1 && op.retained(ir).is_empty();
    Vec::from_iter(ir.walk(root).of_kind().filter(|op| !is_plain(op)))
        .into_iter()
        .for_each(|op| simplify(ir, op, &flow));
    Ok(())
}

fn lower_clone(op: CloneOp, ir: &mut Ir, _: &mut Converter) -> Result<Value, String> {
    let (input, ty) = (op.input(ir), ir.ty(op.output(ir)));
    let ranked =
        if ir.ty(input).rank().is_some() { Some(input) } else { xopt_memref::uncast(ir, input) };
    let ranked = ranked.ok_or("the rank is not known")?;
    let packed =
        memref_type(if ty.rank().is_some() { ty } else { ir.ty(ranked) }, None, ty.memory_space());
    let is_fixed =
        ty.strides().is_some_and(|it| it.offset != DYNAMIC && !it.strides.contains(&DYNAMIC));
    if !has_layout_of(packed, ty) && !is_fixed {
        return Err(format!("no new buffer is sure to have the layout of '{ty}'"));
    }
    let sizes = xopt_memref::sizes(ir, ranked);
    let new = Buffers::default().allocate_as(
        ir,
        if has_layout_of(packed, ty) { packed } else { ty },
        &sizes,
    );
    CopyOp::build(ir, ranked, new);
    Ok(cast_to(ir, new, ty))
}

/// Replaces `bufferization.clone` and `bufferization.dealloc` by ops on memrefs.
#[pass(
    name = "convert-bufferization-to-memref",
    consumes("bufferization.clone", "bufferization.dealloc"),
    produces("arith", "memref", "scf")
)]
fn convert_to_memref(root: Op, ir: &mut Ir, _: &mut PassCx) -> Result {
    lower_all(root, ir);
    Conversion::of(&["bufferization.clone"]).rule(lower_clone).full(ir)
}
