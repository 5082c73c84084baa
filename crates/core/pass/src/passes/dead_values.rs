//! `--remove-dead-values`: drops the arguments and results of private functions, and the values that
//! loops and branches pass along, if nothing comes of them.
//!
//! Invariant: a signature only changes if every mention of the function is a call of it.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;
use xopt_ir::prelude::*;
use xopt_ir::{Call, Function, Loop, RegionFlow, Visibility};

use crate::prelude::*;

/// Each round looks at the whole module, and takes a dead value past one more call.
const MAX_ROUNDS: usize = 32;
/// The most values that are followed from one that a loop carries.
const MAX_CYCLE_SIZE: usize = 256;

/// Removes the arguments, results, carried values and ops that nothing depends on.
#[pass(name = "remove-dead-values", title = "RemoveDeadValues")]
fn remove_dead_values(
    root: Op,
    ir: &mut Ir,
    _: &mut PassCx,
    /// Whether to simplify the ops with regions afterwards. That is how their dead values go, so it is always done.
    #[default(true)]
    _canonicalize: bool,
) -> Result {
    for _ in 0..MAX_ROUNDS {
        clean_everywhere(ir)?;
        let mut has_changed = false;
        for (function, mut calls) in closed_functions(ir, root) {
            has_changed |= drop_results(ir, function, &mut calls);
            has_changed |= drop_arguments(ir, function, &calls);
        }
        if !has_changed {
            break;
        }
    }
    Ok(())
}

/// Removes what is dead within each isolated op.
fn clean_everywhere(ir: &mut Ir) -> Result {
    let root = ir.root();
    Diagnostic::collect(
        ir.for_each_isolated(&ir.isolated_children(root), |ir, _| clean_everywhere(ir)),
    )?;
    for op in Vec::from_iter(ir.walk(root).skip_isolated().skip(1)) {
        break_dead_cycles(ir, op);
    }
    let patterns = [xopt_ir::Pattern::new("simplify_regions", &simplify_regions)];
    let mut rewrite = Rewrite::new(&patterns);
    rewrite.simplify_regions = true;
    rewrite.run(ir, root).map(drop)
}

/// Only its own patterns know how to take a value out of a loop or a conditional.
fn simplify_regions(op: Op, ir: &mut Ir) -> Option<Rewritten> {
    let name = ir.name(op);
    if !name.implements::<dyn RegionFlow>() {
        return None;
    }
    name.canonical_patterns().iter().find_map(|pattern| pattern.apply(ir, op))
}

/// Has a loop hand on unchanged each value that only feeds its own next one.
fn break_dead_cycles(ir: &mut Ir, op: Op) {
    let Some(carried) = ir.interface::<dyn Loop>(op).and_then(|it| it.carried_values(ir)) else {
        return;
    };
    for (index, it) in carried.into_iter().enumerate() {
        if let Some(end) = ir.value_block(it.arg).and_then(|body| ir.terminator(body))
            && ir.operands(end).nth(index) == Some(it.yielded)
            && it.yielded != it.arg
            && !ir.is_used(it.result)
            && only_feeds(ir, it.arg, Use { op: end, index })
        {
            ir.set_operand(end, index, it.arg);
        }
    }
}

/// Whether all that comes of a value is pure, and ends in one operand.
fn only_feeds(ir: &Ir, value: Value, end: Use) -> bool {
    let mut seen = FxHashSet::default();
    let mut open = vec![value];
    while let Some(value) = open.pop() {
        for Use { op, .. } in ir.uses(value).filter(|&it| it != end) {
            let only_computes = ir.regions(op).is_empty() && !ir.has_trait(op, Trait::Terminator);
            if !only_computes || !ir.is_pure(op) || seen.len() > MAX_CYCLE_SIZE {
                return false;
            }
            open.extend(ir.results(op).filter(|&it| seen.insert(it)));
        }
    }
    true
}

/// The functions in `root` that are only reached through calls in it, with those calls.
fn closed_functions(ir: &Ir, root: Op) -> IndexMap<Op, Vec<Op>> {
    let is_candidate = |&op: &Op| {
        ir.interface::<dyn Function>(op).is_some_and(|function| {
            !function.has_linkage()
                && function.is_called_as_written(ir)
                && ir.attr(op, "function_type") == Some(function.function_type(ir).into())
                && ir.visibility(op) == Visibility::Private
                && ir.function_body(op).is_some()
                && ir.region_exits(op).all(|it| ir.has_trait(it, Trait::ReturnLike))
        })
    };
    let candidates = ir.walk(root).skip(1).filter(is_candidate);
    let mut calls = IndexMap::from_iter(candidates.map(|op| (op, Vec::new())));
    let mut escaped = FxHashSet::default();
    for op in ir.walk(root) {
        let callee = ir.called_function(op);
        if let Some(list) = callee.and_then(|it| calls.get_mut(&it)) {
            list.push(op);
        }
        ir.referenced_symbols(op, |symbol| {
            if Some(symbol) != callee {
                escaped.insert(symbol);
            }
        });
    }
    calls.retain(|function, _| !escaped.contains(function));
    calls
}

fn kept<T: Copy>(items: &[T], keep: &[bool]) -> Vec<T> {
    items.iter().zip(keep).filter(|it| *it.1).map(|it| *it.0).collect()
}

/// Keeps some of the dictionaries in `arg_attrs` or `res_attrs`.
fn retain_attrs(ir: &mut Ir, op: Op, name: &str, keep: &[bool]) {
    if let Some(all) = ir.attr(op, name).and_then(Attr::as_array) {
        ir.set_attr(op, name, Attr::array(&kept(all, keep)));
    }
}

fn signature(ir: &Ir, function: Op) -> (&'static [Type], &'static [Type]) {
    let ty = ir.interface::<dyn Function>(function).map(|it| it.function_type(ir));
    ty.and_then(Type::signature).unwrap_or_default()
}

/// Returns whether there were any that no call uses.
fn drop_results(ir: &mut Ir, function: Op, calls: &mut [Op]) -> bool {
    let (inputs, results) = signature(ir, function);
    let is_used = |index| calls.iter().any(|&call| ir.is_used(ir.result(call, index)));
    let keep = Vec::from_iter((0..results.len()).map(is_used));
    if !keep.contains(&false) {
        return false;
    }
    let results = kept(results, &keep);
    for call in calls {
        ir.focus(*call);
        let old = kept(&Values::from_iter(ir.results(*call)), &keep);
        let new = ir.rebuild(*call, &results);
        for (old, new) in old.into_iter().zip(ir.results(new)) {
            ir.replace_all_uses(old, new);
        }
        ir.erase_op(std::mem::replace(call, new));
        retain_attrs(ir, new, "res_attrs", &keep);
    }
    for exit in Vec::from_iter(ir.region_exits(function)) {
        ir.set_operands(exit, &kept(&Values::from_iter(ir.operands(exit)), &keep));
    }
    retain_attrs(ir, function, "res_attrs", &keep);
    ir.set_attr(function, "function_type", Type::function(inputs, &results));
    true
}

/// Returns whether there were any that the body does not use.
fn drop_arguments(ir: &mut Ir, function: Op, calls: &[Op]) -> bool {
    let Some(entry) = ir.function_body(function).and_then(|body| ir.entry_block(body)) else {
        return false;
    };
    let keep = Vec::from_iter(ir.args(entry).iter().map(|&arg| ir.is_used(arg)));
    if !keep.contains(&false) {
        return false;
    }
    for &call in calls {
        let first = ir.interface::<dyn Call>(call).map_or(0, |it| it.arguments(ir).start);
        for index in (0..keep.len()).rev().filter(|&index| !keep[index]) {
            ir.erase_operand(call, first + index);
        }
        retain_attrs(ir, call, "arg_attrs", &keep);
    }
    ir.erase_args(entry, |index| !keep[index]);
    let (inputs, results) = signature(ir, function);
    retain_attrs(ir, function, "arg_attrs", &keep);
    ir.set_attr(function, "function_type", Type::function(&kept(inputs, &keep), results));
    true
}
