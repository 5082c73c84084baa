//! The canonicalization of `scf.while`.

use rustc_hash::FxHashMap;
use xopt_arith::CmpI;
use xopt_ir::prelude::*;

use super::{retain_operands, retain_results};
use crate::{If, While, end_of, yielded};

/// A loop whose condition is false runs its first region once.
#[pattern(canonicalize)]
fn while_false(op: While, ir: &mut Ir) -> Option<Rewritten> {
    ir.const_int(op.condition_op(ir).condition(ir)).filter(Int::is_zero)?;
    let passed = ir.inline_body(op.before(ir), Point::before(op), &op.inits(ir));
    Some(ir.replace_op(op, &passed[1..]))
}

/// Drops the arguments of the first region that are unused or never change.
#[pattern(canonicalize)]
fn needless_while_inputs(op: While, ir: &mut Ir) -> Option<Rewritten> {
    let (before, after, test) = (op.before(ir), op.after(ir), op.condition_op(ir));
    let end = end_of(ir, after);
    let mut keep = Vec::new();
    for (index, init) in op.inits(ir).into_iter().enumerate() {
        let arg = ir.args(before)[index];
        let next = ir.operand(end, index);
        let source = match ir.definition(next) {
            Definition::Argument(block, passed) if block == after => ir.operand(test, passed + 1),
            _ => next,
        };
        if source == init || source == arg {
            ir.replace_all_uses(arg, init);
        }
        keep.push(ir.is_used(arg));
    }
    keep.contains(&false).then(|| {
        retain_operands(ir, op, 0, &keep);
        retain_operands(ir, end, 0, &keep);
        ir.erase_args(before, |index| !keep[index]);
        Rewritten
    })
}

/// Drops what the condition passes on if it is unused, repeats another, or comes from outside.
#[pattern(canonicalize)]
fn needless_while_outputs(op: While, ir: &mut Ir) -> Option<Rewritten> {
    let (before, after, test) = (op.before(ir), op.after(ir), op.condition_op(ir));
    let mut keep = Vec::new();
    let mut first_of = FxHashMap::default();
    for (index, value) in test.args(ir).into_iter().enumerate() {
        let arg = ir.args(after)[index];
        let result = ir.result(op, index);
        if ir.is_used(arg) || ir.is_used(result) {
            let inside = ir.value_block(value) == Some(before);
            let (new_arg, new_result) = if inside {
                *first_of.entry(value).or_insert((arg, result))
            } else {
                (value, value)
            };
            ir.replace_all_uses(arg, new_arg);
            ir.replace_all_uses(result, new_result);
        }
        keep.push(ir.is_used(arg) || ir.is_used(result));
    }
    keep.contains(&false).then(|| {
        retain_operands(ir, test, 1, &keep);
        ir.erase_args(after, |index| !keep[index]);
        retain_results(ir, op, &keep);
        Rewritten
    })
}

/// In the second region the condition is true, and so is the comparison that it came from.
#[pattern(canonicalize)]
fn condition_known_in_body(op: While, ir: &mut Ir) -> Option<Rewritten> {
    let test = op.condition_op(ir);
    let mut known = Vec::new();
    let condition = test.condition(ir);
    let passed = test.args(ir);
    let args = ir.args(op.after(ir));
    let compared = ir.defined_by::<CmpI>(condition);
    let before_passing = |value: Value| match ir.definition(value) {
        Definition::Argument(block, index) if block == op.after(ir) => passed[index],
        _ => value,
    };
    for (&arg, &value) in args.iter().zip(&passed) {
        if value == condition {
            known.push((arg, true));
        }
        let Some(first) = compared.filter(|it| value == it.lhs(ir) || value == it.rhs(ir)) else {
            continue;
        };
        for again in ir.users(arg).filter_map(|user| ir.cast::<CmpI>(user)) {
            let same = ir.operands(again).map(before_passing).eq(ir.operands(first));
            let (predicate, earlier) = (again.predicate(ir), first.predicate(ir));
            if same && (predicate == earlier || predicate == earlier.inverse()) {
                known.push((again.result(ir), predicate == earlier));
            }
        }
    }
    known.retain(|&(value, _)| ir.is_used(value));
    for &(value, truth) in &known {
        let truth = xopt_arith::constant(ir, Type::I1, truth.into());
        ir.replace_all_uses(value, truth);
    }
    (!known.is_empty()).then_some(Rewritten)
}

/// An `if` on the loop's own condition, just before it, is the start of the second region.
#[pattern(canonicalize)]
fn if_on_loop_condition(op: While, ir: &mut Ir) -> Option<Rewritten> {
    let (before, after, test) = (op.before(ir), op.after(ir), op.condition_op(ir));
    let guard = ir
        .cast::<If>(ir.prev_op(test)?)
        .filter(|guard| guard.condition(ir) == test.condition(ir))?;
    let (then, otherwise) = (guard.then_block(ir), guard.else_block(ir));
    if !otherwise.is_none_or(|block| super::is_bare(ir, block)) {
        return None;
    }
    // Each copy of a result is the `then` value inside the loop, and the `else` value after it.
    let on_exit = otherwise.map(|block| yielded(ir, block)).unwrap_or_default();
    let mut passed = test.args(ir);
    let mut inside = Vec::new();
    for (index, value) in passed.iter_mut().enumerate() {
        if let Definition::Result(source, result) = ir.definition(*value)
            && source == guard.into()
        {
            inside.push((ir.args(after)[index], result));
            *value = on_exit[result];
        }
    }
    // What the moved ops use of the first region must now be passed along.
    let old_count = passed.len();
    let mut carried = FxHashMap::default();
    let moved: Vec<Op> = ir.ops(then).flat_map(|top| ir.walk(top).skip_isolated()).collect();
    for user in moved {
        let operands: Values = ir.operands(user).collect();
        for (index, value) in operands.into_iter().enumerate() {
            if ir.value_block(value) == Some(before) {
                let arg = *carried.entry(value).or_insert_with(|| {
                    passed.push(value);
                    ir.add_arg(after, ir.ty(value), ir.value_loc(value))
                });
                ir.set_operand(user, index, arg);
            }
        }
    }
    let in_loop = ir.inline_body(then, Point::Start(after), &[]);
    inside.into_iter().for_each(|(arg, result)| ir.replace_all_uses(arg, in_loop[result]));
    test.set_args(ir, &passed);
    ir.erase_op(guard);
    let results = ir.rebuild(op, &ir.types_of(&passed)).into_values(ir);
    Some(ir.replace_op(op, &results[..old_count]))
}
