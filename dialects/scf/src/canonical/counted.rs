//! The canonicalization of `scf.for`, `scf.parallel` and `scf.forall`.

use rustc_hash::FxHashMap;
use xopt_ir::prelude::*;
use xopt_ir::{Loop, Mixed, MixedList};

use super::{is_bare, kept, may_unwrap, retain_operands, retain_results};
use crate::forall::STATIC_BOUNDS;
use crate::{For, Forall, Parallel, end_of, yielded};

/// The most carried values that are found to pass one value round.
const MAX_CYCLE_LENGTH: usize = 8;

/// A loop that runs at most once, or only hands on values from outside, needs no loop.
#[pattern(canonicalize)]
fn trivial_for(op: For, ir: &mut Ir) -> Option<Rewritten> {
    let body = op.body(ir);
    let inits = op.inits(ir);
    match op.trip_count(ir)? {
        0 => Some(ir.replace_op(op, inits)),
        1 if may_unwrap(ir, op) => {
            ir.unwrap_body(body, &[&[op.lower_bound(ir)], &inits[..]].concat())
        }
        _ => {
            let last = yielded(ir, body);
            let is_constant =
                is_bare(ir, body) && last.iter().all(|&value| ir.value_block(value) != Some(body));
            is_constant.then(|| ir.replace_op(op, last))
        }
    }
}

/// Drops the carried values that never change, repeat another, or are not needed.
#[pattern(canonicalize)]
fn needless_iter_args(op: For, ir: &mut Ir) -> Option<Rewritten> {
    let inits = op.inits(ir);
    let end = end_of(ir, op.body(ir));
    let args = Values::from(op.iter_args(ir));
    let results = op.results(ir);
    let mut next = op.yielded(ir);
    let mut keep = vec![true; inits.len()];
    let is_constant = never_change(ir, op.body(ir), &inits, &next);
    let mut first_of = FxHashMap::default();
    for (index, (&arg, &result)) in args.iter().zip(&results).enumerate() {
        next[index] = ir.operand(end, index);
        let (new_arg, new_result) = if is_constant[index] || next[index] == inits[index] {
            (inits[index], inits[index])
        } else if !ir.is_used(arg) && !ir.is_used(result) {
            (arg, result)
        } else {
            match *first_of.entry((inits[index], next[index])).or_insert(index) {
                first if first == index => continue,
                first => (args[first], results[first]),
            }
        };
        ir.replace_all_uses(arg, new_arg);
        ir.replace_all_uses(result, new_result);
        keep[index] = false;
    }
    keep.contains(&false).then(|| {
        retain_operands(ir, end, 0, &keep);
        retain_operands(ir, op, 3, &keep);
        ir.erase_args(op.body(ir), |index| index > 0 && !keep[index - 1]);
        retain_results(ir, op, &keep);
        Rewritten
    })
}

/// For each carried value, whether it is only ever its initial value, which may go round among several.
fn never_change(ir: &Ir, body: Block, inits: &[Value], next: &[Value]) -> SmallVec<[bool; 8]> {
    let source = |index: usize| match ir.definition(next[index]) {
        Definition::Argument(block, position) if block == body => position.checked_sub(1),
        _ => None,
    };
    let mut holds: SmallVec<[bool; 8]> = smallvec![false; inits.len()];
    for start in 0..inits.len() {
        // Each value has one source, so the way back either leaves the loop or comes round.
        let chain = std::iter::successors(Some(start), |&it| {
            source(it).filter(|&it| inits[it] == inits[start])
        });
        holds[start] = chain.take(MAX_CYCLE_LENGTH + 1).skip(1).any(|it| it == start);
    }
    holds
}

/// How often each dimension runs, where that is a known constant.
fn trip_counts(ir: &Ir, op: impl Loop) -> Vec<Option<u64>> {
    op.bounds(ir).iter().map(|bounds| bounds.trip_count(ir)).collect()
}

/// A dimension that never runs empties the nest, and one that runs once is no dimension.
#[pattern(canonicalize)]
fn trivial_parallel_dimensions(op: Parallel, ir: &mut Ir) -> Option<Rewritten> {
    let counts = trip_counts(ir, op);
    let body = op.body(ir);
    let lower = op.lower_bounds(ir);
    if counts.contains(&Some(0)) {
        return Some(ir.replace_op(op, op.inits(ir)));
    }
    let keep: Vec<bool> = counts.into_iter().map(|count| count != Some(1)).collect();
    if !keep.contains(&false) || !keep.contains(&true) && !may_unwrap(ir, op) {
        return None;
    }
    if !keep.contains(&true) {
        let results = op.inline_iteration(ir, &lower, &op.inits(ir));
        return Some(ir.replace_op(op, results));
    }
    fix_ivs(ir, body, &keep, |_, dim| lower[dim]);
    for group in 0..3 {
        let bounds = ir.operand_slice(op, ir.operand_group(op, group));
        ir.set_operand_group(op, group, &kept(&bounds, &keep));
    }
    Some(Rewritten)
}

/// Replaces the induction variables whose flag is clear by their one value.
fn fix_ivs(
    ir: &mut Ir,
    body: Block,
    keep: &[bool],
    mut value: impl FnMut(&mut Ir, usize) -> Value,
) {
    for dim in (0..keep.len()).filter(|&dim| !keep[dim]) {
        let only = value(ir, dim);
        ir.replace_all_uses(ir.args(body)[dim], only);
    }
    ir.erase_args(body, |index| keep.get(index) == Some(&false));
}

/// A parallel loop that holds just another, with bounds of its own, is one nest.
#[pattern(canonicalize)]
fn nested_parallel(outer: Parallel, ir: &mut Ir) -> Option<Rewritten> {
    let body = outer.body(ir);
    let inner = ir.cast::<Parallel>(ir.first_op(body)?)?;
    let is_alone = ir.next_op(inner) == ir.last_op(body);
    let reduces = ir.results(outer).len() + ir.results(inner).len() > 0;
    if !is_alone || reduces || ir.operands(inner).any(|bound| ir.value_block(bound) == Some(body)) {
        return None;
    }
    for group in 0..3 {
        let bounds = [outer, inner].map(|op| ir.operand_slice(op, ir.operand_group(op, group)));
        ir.set_operand_group(outer, group, &bounds.concat());
    }
    let ivs: Values =
        inner.steps(ir).iter().map(|_| ir.add_arg(body, Type::INDEX, ir.loc(inner))).collect();
    ir.unwrap_body(inner.body(ir), &ivs)
}

fn set_bounds(ir: &mut Ir, op: Forall, bounds: [MixedList; 3]) {
    for (group, bounds) in bounds.into_iter().enumerate() {
        let (constants, values) = Mixed::split(&Mixed::resolve_all(ir, &bounds, i64::MIN));
        ir.set_operand_group(op, group, &values);
        ir.set_attr(op, STATIC_BOUNDS[group], I64Array::to_attr(&constants));
    }
}

/// Constant bounds are held in the op itself.
#[pattern(canonicalize)]
fn constant_forall_bounds(op: Forall, ir: &mut Ir) -> Option<Rewritten> {
    ir.operands(op).find(|&operand| {
        ir.ty(operand) == Type::INDEX && ir.const_i64(operand).is_some_and(|it| it != DYNAMIC)
    })?;
    set_bounds(ir, op, op.mixed_bounds(ir));
    Some(Rewritten)
}

/// As for `scf.parallel`. A dimension that is mapped to hardware stays, though its induction variable is known.
#[pattern(canonicalize)]
fn trivial_forall_dimensions(op: Forall, ir: &mut Ir) -> Option<Rewritten> {
    let counts = trip_counts(ir, op);
    let body = op.body(ir);
    let [lower, ..] = op.mixed_bounds(ir);
    let keep: Vec<bool> = counts.iter().map(|&count| count != Some(1)).collect();
    if op.mapping(ir).and_then(Attr::as_array).is_some_and(|mapping| !mapping.is_empty()) {
        let dim = (0..keep.len()).find(|&dim| !keep[dim] && ir.is_used(ir.args(body)[dim]))?;
        let only = xopt_arith::index_value(ir, lower[dim]);
        ir.replace_all_uses(ir.args(body)[dim], only);
        return Some(Rewritten);
    }
    if counts.contains(&Some(0)) {
        return Some(ir.replace_op(op, op.outputs(ir)));
    }
    let vanishes = !keep.contains(&true);
    let can_shrink = if vanishes {
        op.combines_nothing(ir) && may_unwrap(ir, op)
    } else {
        keep.contains(&false)
    };
    if !can_shrink {
        return None;
    }
    fix_ivs(ir, body, &keep, |ir, dim| xopt_arith::index_value(ir, lower[dim]));
    if vanishes {
        let outputs = op.outputs(ir);
        ir.inline_body(body, Point::before(op), &outputs);
        return Some(ir.replace_op(op, outputs));
    }
    set_bounds(ir, op, op.mixed_bounds(ir).map(|bounds| kept(&bounds, &keep)));
    Some(Rewritten)
}

/// A shared tensor that no thread writes comes out as it went in.
#[pattern(canonicalize)]
fn unwritten_outputs(op: Forall, ir: &mut Ir) -> Option<Rewritten> {
    let body = op.body(ir);
    let outputs = op.outputs(ir);
    let rank = op.static_steps(ir).len();
    if outputs.is_empty() || !op.combines_nothing(ir) {
        return None;
    }
    for (index, &output) in outputs.iter().enumerate() {
        ir.replace_all_uses(ir.args(body)[rank + index], output);
        ir.replace_all_uses(ir.result(op, index), output);
    }
    ir.erase_args(body, |index| index >= rank);
    op.set_outputs(ir, &[]);
    retain_results(ir, op, &[]);
    Some(Rewritten)
}
