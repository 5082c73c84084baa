//! The canonicalization of `scf.if`, `scf.index_switch` and `scf.execute_region`.

use rustc_hash::FxHashMap;
use xopt_arith::{Select, XOrI};
use xopt_ir::Function;
use xopt_ir::prelude::*;

use super::{is_bare, retain_operands, retain_results};
use crate::{ExecuteRegion, If, IndexSwitch, Yield, end_of, to_cf, yielded};

/// How many uses of a condition are searched, or else how many ops of an `if`. An `if` that grows
/// by merging is visited again each time.
const MAX_SEARCH: usize = 128;

/// An `if` is rebuilt whole to gain results, so a long run of them is not merged into just one.
const MANY_RESULTS: usize = 32;

/// Drops the results that are unused, repeat another, or are one value from outside on every path.
#[pattern(canonicalize, ops(If, IndexSwitch, ExecuteRegion))]
fn needless_results(op: Op, ir: &mut Ir) -> Option<Rewritten> {
    ir.results(op).next()?;
    let ends: SmallVec<[Op; 2]> = ir.region_exits(op).collect();
    if !ends.iter().all(|&end| ir.is::<Yield>(end)) {
        return None;
    }
    let mut keep = Vec::new();
    let mut first_of = FxHashMap::default();
    for (index, result) in ir.results(op).enumerate() {
        if ir.is_used(result) {
            let sources: Values = ends.iter().map(|&end| ir.operand(end, index)).collect();
            let only =
                sources.first().copied().filter(|&it| sources.iter().all(|&other| other == it));
            let outside = only.filter(|&it| !ir.is_defined_inside(it, op));
            let new = outside
                .unwrap_or_else(|| *first_of.entry((ir.ty(result), sources)).or_insert(result));
            ir.replace_all_uses(result, new);
        }
        keep.push(ir.is_used(result));
    }
    keep.contains(&false).then(|| {
        ends.into_iter().for_each(|end| retain_operands(ir, end, 0, &keep));
        retain_results(ir, op, &keep);
        Rewritten
    })
}

#[pattern(canonicalize)]
fn if_on_constant(op: If, ir: &mut Ir) -> Option<Rewritten> {
    let holds = ir.const_int(op.condition(ir))?.is_one();
    match ir.entry_block(ir.region(op, usize::from(!holds))) {
        Some(block) => ir.unwrap_body(block, &[]),
        None => Some(ir.erase_op(op)),
    }
}

#[pattern(canonicalize)]
fn switch_on_constant(op: IndexSwitch, ir: &mut Ir) -> Option<Rewritten> {
    let taken = ir.region(op, op.region_for(ir, ir.const_i64(op.arg(ir))?));
    ir.unwrap_body(ir.entry_block(taken)?, &[])
}

/// The value that this one is the negation of.
fn negated(ir: &Ir, condition: Value) -> Option<Value> {
    let not = ir.defined_by::<XOrI>(condition)?;
    (ir.const_int(not.rhs(ir))?.is_one() && not.lhs(ir) != condition).then(|| not.lhs(ir))
}

/// An `if` on a negation swaps its arms instead.
#[pattern(canonicalize)]
fn if_on_negation(op: If, ir: &mut Ir) -> Option<Rewritten> {
    let condition = negated(ir, op.condition(ir))?;
    let otherwise = op.else_block(ir)?;
    ir.move_block(op.then_block(ir), ir.region(op, 1), None);
    ir.move_block(otherwise, ir.region(op, 0), None);
    op.set_condition(ir, condition);
    Some(Rewritten)
}

#[pattern(canonicalize)]
fn empty_else(op: If, ir: &mut Ir) -> Option<Rewritten> {
    let otherwise =
        op.else_block(ir).filter(|&block| ir.results(op).len() == 0 && is_bare(ir, block))?;
    ir.erase_blocks(&[otherwise]);
    Some(Rewritten)
}

/// A choice between two values from outside is a select.
#[pattern(canonicalize)]
fn results_to_selects(op: If, ir: &mut Ir) -> Option<Rewritten> {
    let then = op.then_block(ir);
    let otherwise = op.else_block(ir)?;
    let mut rewritten = None;
    for (index, result) in ir.results(op).enumerate() {
        let [yes, no] = [then, otherwise].map(|block| ir.operand(end_of(ir, block), index));
        if ir.is_used(result)
            && ir.value_block(yes) != Some(then)
            && ir.value_block(no) != Some(otherwise)
        {
            let select = Select::build(ir, op.condition(ir), yes, no);
            ir.replace_all_uses(result, select.result(ir));
            rewritten = Some(Rewritten);
        }
    }
    rewritten
}

/// Inside each arm, the condition is a constant.
#[pattern(canonicalize)]
fn condition_known_inside(op: If, ir: &mut Ir) -> Option<Rewritten> {
    let condition = op.condition(ir);
    if ir.has_one_use(condition) || ir.constant(condition).is_some() {
        return None;
    }
    let users: Vec<Op> = match ir.users(condition).nth(MAX_SEARCH) {
        None => ir.users(condition).collect(),
        Some(_) => {
            let first_ops = ir.walk(op).take(MAX_SEARCH);
            first_ops.filter(|&inner| ir.operands(inner).any(|it| it == condition)).collect()
        }
    };
    let mut known = [None, None];
    for user in users {
        let Some(arm) =
            ir.regions(op).iter().position(|&region| ir.ancestor_in(region, user).is_some())
        else {
            continue;
        };
        let truth = *known[arm]
            .get_or_insert_with(|| xopt_arith::constant(ir, Type::I1, i64::from(arm == 0)));
        let operands: Values =
            ir.operands(user).map(|it| if it == condition { truth } else { it }).collect();
        ir.set_operands(user, &operands);
    }
    (known != [None, None]).then_some(Rewritten)
}

/// Two `if`s in a row, on one condition or on opposite ones, become one.
#[pattern(canonicalize)]
fn adjacent_ifs(second: If, ir: &mut Ir) -> Option<Rewritten> {
    let first: If = ir.cast(ir.prev_op(second)?)?;
    let [a, b] = [first, second].map(|it| it.condition(ir));
    let flip = usize::from(a != b);
    if ir.results(first).len() > MANY_RESULTS {
        return None;
    }
    if a != b && negated(ir, a) != Some(b) && negated(ir, b) != Some(a)
        || ir.is_graph(ir.parent_region(first)?)
    {
        return None;
    }
    for arm in 0..2 {
        let Some(later) = ir.entry_block(ir.region(second, arm ^ flip)) else { continue };
        let region = ir.region(first, arm);
        let earlier = ir
            .entry_block(region)
            .unwrap_or_else(|| crate::fill(ir, region, &[], |_, _| Values::new()));
        let end = end_of(ir, earlier);
        let mut values = yielded(ir, earlier);
        let within = ir.block_region(later);
        for (result, &value) in ir.results(first).zip(&values) {
            ir.replace_uses_if(result, value, |ir, it| ir.ancestor_in(within, it.op).is_some());
        }
        values.extend(ir.inline_body(later, Point::Before(end), &[]));
        ir.set_operands(end, &values);
    }
    if ir.results(second).len() == 0 {
        ir.erase_op(second);
        return Some(Rewritten);
    }
    let joined = ir.rebuild(first, &[ir.result_types(first), ir.result_types(second)].concat());
    let results = joined.into_values(ir);
    let (of_first, of_second) = results.split_at(ir.results(first).len());
    ir.replace_op(second, of_second);
    Some(ir.replace_op(first, of_first))
}

/// A region of one block needs no op around it. Nor does one of several, directly in a function.
#[pattern(canonicalize)]
fn needless_execute_region(op: ExecuteRegion, ir: &mut Ir) -> Option<Rewritten> {
    if op.no_inline(ir) {
        return None;
    }
    if let Some(block) = plain_block(ir, op) {
        return ir.unwrap_body(block, &[]);
    }
    let parent = ir.parent_op(op)?;
    if !ir.is::<ExecuteRegion>(parent) && !ir.name(parent).implements::<dyn Function>() {
        return None;
    }
    // Those after it in the block go first, so that splitting never moves the same op twice.
    let rest = std::iter::successors(Some(op.into()), |&it: &Op| ir.next_op(it))
        .filter_map(|it| ir.cast(it));
    let all: Vec<ExecuteRegion> = rest
        .filter(|&it: &ExecuteRegion| !it.no_inline(ir) && plain_block(ir, it).is_none())
        .collect();
    for it in all.into_iter().rev() {
        let results = to_cf::to_branches(ir, it.into());
        ir.replace_op(it, results);
    }
    Some(Rewritten)
}

fn plain_block(ir: &Ir, op: ExecuteRegion) -> Option<Block> {
    ir.only_block(op.region(ir)).filter(|&block| ir.is::<Yield>(end_of(ir, block)))
}
