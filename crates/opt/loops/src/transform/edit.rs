//! The edits that transformations are made of.

use rustc_hash::FxHashSet;
use xopt_affine::{
    Apply, DelinearizeIndex, For, If, LinearizeIndex, Load, Max, Min, Prefetch, Store, ValueMap,
    VectorLoad, VectorStore,
};
use xopt_ir::prelude::*;

use super::terms::Terms;
use crate::declined::{Result, require};

/// How many ops the copies of one loop may come to.
const MAX_COPIED_OPS: usize = 100_000;
const MAX_SEARCH: usize = 256;

/// The ops of a loop's body, without the yield.
pub(super) fn body_ops(ir: &Ir, of: For) -> Vec<Op> {
    let mut ops: Vec<Op> = ir.ops(of.body(ir)).collect();
    ops.pop();
    ops
}

/// The values that an op, or any op in it, takes from outside itself.
pub(super) fn inputs(ir: &Ir, op: Op) -> impl Iterator<Item = Value> {
    let all = ir.walk(op).skip_isolated().flat_map(|inner| ir.operands(inner));
    all.filter(move |&value| ir.regions(op).is_empty() || !ir.is_defined_inside(value, op))
}

/// Whether an `affine.apply` takes a value, which is not known to be a dimension, and could become
/// invalid if it were replaced by one. The answer is yes if it would take long to find out.
pub(super) fn is_taken_as_symbol(ir: &Ir, value: Value) -> bool {
    let derives =
        |op: Op| ir.is::<Apply>(op) || ir.is::<LinearizeIndex>(op) || ir.is::<DelinearizeIndex>(op);
    let mut open = vec![value];
    let mut seen = FxHashSet::default();
    let mut searched = 0;
    while let Some(value) = open.pop().filter(|&it| ir.ty(it) == Type::INDEX) {
        for user in ir.users(value).filter(|&op| derives(op) && seen.insert(op)) {
            searched += 1;
            if searched > MAX_SEARCH
                || ir.cast::<Apply>(user).is_some_and(|it| it.map(ir).symbols() > 0)
            {
                return true;
            }
            open.extend(ir.results(user));
        }
    }
    false
}

/// Declines unless the body of a loop can be written out `copies` times.
pub(super) fn check_copyable(ir: &Ir, of: impl Into<Op>, copies: usize) -> Result {
    let of = of.into();
    let allowed = MAX_COPIED_OPS / copies.max(1);
    require!(
        ir.walk(of).nth(allowed).is_none(),
        "{copies} copies would be over {MAX_COPIED_OPS} ops"
    );
    let iter_args = ir.cast::<For>(of).map_or(&[][..], |it| it.iter_args(ir));
    let carried = iter_args.iter().copied().chain(ir.results(of));
    let mut suspect = carried.filter(|&it| !xopt_affine::is_valid_symbol(ir, it, of));
    require!(!suspect.any(|it| is_taken_as_symbol(ir, it)), "a carried index is used as a symbol");
    Ok(())
}

/// Builds the value of an expression at the cursor.
pub(super) fn evaluate(ir: &mut Ir, terms: &Terms, expr: AffineExpr) -> Value {
    let applied = terms.map(&[expr]);
    match (applied.map.as_constant(), applied.operand_of(applied.map.results()[0])) {
        (Some(constant), _) => xopt_arith::index(ir, constant),
        (_, Some(value)) => value,
        _ => Apply::build(ir, applied.map, &applied.operands).result(ir),
    }
}

/// Folds a value that [`evaluate`] built into the maps that take it, and drops it if it is then dead.
pub(super) fn absorb(ir: &mut Ir, value: Value) {
    let Some(op) =
        ir.defining_op(value).filter(|&op| ir.is::<Apply>(op) || ir.constant(value).is_some())
    else {
        return;
    };
    for user in ir.users(value).collect::<Vec<_>>() {
        simplify_maps(ir, user);
    }
    if !ir.is_used(value) {
        ir.erase_op(op);
    }
}

/// Brings the maps of an affine op into their canonical form.
pub(super) fn simplify_maps(ir: &mut Ir, op: Op) {
    let settled = |ir: &Ir, map: ValueMap| {
        std::iter::successors(xopt_affine::simplified(&map, ir, op), |it| {
            xopt_affine::simplified(it, ir, op)
        })
        .take(4)
        .last()
    };
    macro_rules! one_map {
        ($set:ident: $($kind:ident),*) => {$(
            if let Some(it) = ir.cast::<$kind>(op) && let Some(new) = settled(ir, it.value_map(ir)) {
                it.set_map(ir, new.map).$set(ir, &new.operands);
            }
        )*};
    }
    one_map!(set_indices: Load, Store, VectorLoad, VectorStore, Prefetch);
    one_map!(set_map_operands: Apply, Min, Max);
    if let Some(it) = ir.cast::<If>(op)
        && let Some(new) = settled(ir, it.value_map(ir))
    {
        it.set_condition(ir, IntegerSet::new(new.map, it.condition(ir).equalities()))
            .set_operands(ir, &new.operands);
    }
    if let Some(it) = ir.cast::<For>(op) {
        settled(ir, it.lower_bound(ir)).map(|new| it.set_lower_bound(ir, &new));
        settled(ir, it.upper_bound(ir)).map(|new| it.set_upper_bound(ir, &new));
    }
}

/// Makes the body of a loop see `old`, an expression over its counter, in the place of that counter.
pub(super) fn reindex(ir: &mut Ir, counter: Value, terms: &Terms, old: AffineExpr) {
    let body = ir.value_block(counter).expect("a counter is a block argument");
    let uses: Vec<Use> = ir.uses(counter).collect();
    if uses.is_empty() {
        return;
    }
    ir.focus(ir.block_owner(body));
    let value = ir.at(Point::Start(body), |ir| evaluate(ir, terms, old));
    uses.into_iter().for_each(|it| ir.set_operand(it.op, it.index, value));
    absorb(ir, value);
}

pub(super) fn set_bounds(
    ir: &mut Ir,
    of: For,
    terms: &Terms,
    lower: &[AffineExpr],
    upper: &[AffineExpr],
) {
    of.set_lower_bound(ir, &terms.map(lower)).set_upper_bound(ir, &terms.map(upper));
}

/// Copies one turn of a loop to the cursor, and returns what it yields.
pub(super) fn copy_turn(
    ir: &mut Ir,
    of: For,
    terms: &Terms,
    counter: AffineExpr,
    carried: &[Value],
) -> Values {
    let mut mapping = Mapping::new();
    let counter = evaluate(ir, terms, counter);
    mapping.map_value(of.induction_var(ir), counter);
    of.iter_args(ir).iter().zip(carried).for_each(|(&old, &new)| mapping.map_value(old, new));
    body_ops(ir, of).into_iter().for_each(|op| _ = ir.clone_op(op, &mut mapping));
    let yielded: Values = of.yielded(ir).into_iter().map(|it| mapping.value(it)).collect();
    if !yielded.contains(&counter) && !terms.has(counter) {
        absorb(ir, counter);
    }
    yielded
}

/// Moves the body of a loop to the cursor, and returns what it yields. The loop is left to be erased.
pub(super) fn move_turn(ir: &mut Ir, of: For, counter: Value, carried: &[Value]) -> Values {
    let args: Values = ir.args(of.body(ir)).into();
    for (&old, &new) in args.iter().zip([counter].iter().chain(carried)) {
        ir.replace_all_uses(old, new);
    }
    if let ops @ [first, ..] = &body_ops(ir, of)[..] {
        ir.splice_ops(*first, ops[ops.len() - 1], ir.cursor());
    }
    of.yielded(ir)
}

/// Copies a loop to just after itself, where it goes on from the results of the original and
/// gives its own to their users.
pub(super) fn append_copy(ir: &mut Ir, of: For) -> For {
    let copy = ir.at(Point::after(of), |ir| ir.clone_op(of, &mut Mapping::new()));
    let copy = For::from_op_unchecked(copy);
    let results = of.results(ir);
    for (index, &result) in results.iter().enumerate() {
        ir.replace_all_uses(result, ir.result(copy, index));
    }
    copy.set_inits(ir, &results)
}

/// Builds an `affine.if` on all of `conditions` being at least 0. Its results are like `inits`.
fn build_if(
    ir: &mut Ir,
    conditions: &ValueMap,
    inits: &[Value],
    then: impl FnOnce(&mut Ir) -> Values,
) -> If {
    let set = IntegerSet::new(conditions.map, &vec![false; conditions.map.results().len()]);
    If::build(ir, set, &conditions.operands, &ir.types_of(inits), then)
}

/// Builds `then` at the cursor, to run only if all of `conditions` are at least 0. Returns what it
/// gives, or else `others`.
pub(super) fn only_if(
    ir: &mut Ir,
    conditions: &ValueMap,
    others: &[Value],
    then: impl FnOnce(&mut Ir) -> Values,
) -> Values {
    if conditions.map.results().is_empty() {
        return then(ir);
    }
    let choice = build_if(ir, conditions, others, then);
    if !others.is_empty() {
        choice.otherwise(ir, |_| others.into());
    }
    choice.results(ir)
}

/// Moves a loop to the cursor, and returns its results.
pub(super) fn bring(ir: &mut Ir, of: impl Into<Op>) -> Values {
    let of = of.into();
    ir.move_op(of, ir.cursor());
    ir.results(of).collect()
}

/// Makes a loop run only if all of `conditions` are at least 0, and a copy of it run otherwise.
/// Returns the `affine.if` and the copy.
pub(super) fn version(ir: &mut Ir, of: Op, conditions: &ValueMap) -> (If, Op) {
    let users = ResultUses::of(ir, of);
    let results = Values::from_iter(ir.results(of));
    ir.set_cursor_loc(ir.loc(of));
    let (choice, copy) = ir.at(Point::Before(of), |ir| {
        let copy = ir.clone_op(of, &mut Mapping::new());
        let choice = build_if(ir, conditions, &results, |ir| bring(ir, of));
        (choice.otherwise(ir, |ir| bring(ir, copy)), copy)
    });
    users.redirect(ir, &choice.results(ir));
    (choice, copy)
}

/// Skips a loop unless all of `conditions` are at least 0.
pub(super) fn guard(ir: &mut Ir, of: For, conditions: &ValueMap) {
    if !conditions.map.results().is_empty() {
        let users = ResultUses::of(ir, of);
        ir.focus(of);
        let results = only_if(ir, conditions, &of.inits(ir), |ir| bring(ir, of));
        users.redirect(ir, &results);
    }
}

/// The uses that the results of a loop had before it was put inside another op.
pub(super) struct ResultUses(Vec<Vec<Use>>);

impl ResultUses {
    pub(super) fn of(ir: &Ir, of: impl Into<Op>) -> ResultUses {
        ResultUses(ir.results(of).map(|result| ir.uses(result).collect()).collect())
    }

    pub(super) fn redirect(self, ir: &mut Ir, to: &[Value]) {
        for (uses, &value) in self.0.into_iter().zip(to) {
            uses.into_iter().for_each(|it| ir.set_operand(it.op, it.index, value));
        }
    }
}
