//! The edits that transformations are made of.

use rustc_hash::FxHashSet;
use xopt_affine::{
    Apply, DelinearizeIndex, If, LinearizeIndex, Load, Max, Min, Prefetch, Store, ValueMap,
    VectorLoad, VectorStore, is_valid_symbol,
};

use super::prelude::*;

/// How many ops the copies of one loop may come to.
const MAX_COPIED_OPS: usize = 100_000;
/// How many users of a value are searched for one that takes it as a symbol.
const MAX_SEARCH: usize = 256;
/// How often one map is simplified in a row.
const MAX_SIMPLIFICATIONS: usize = 4;

/// The ops of a loop's body, without the yield.
pub(super) fn body_ops(ir: &Ir, of: For) -> Vec<Op> {
    let mut ops: Vec<Op> = ir.ops(of.body(ir)).collect();
    ops.pop();
    ops
}

/// Whether an `affine.apply` takes a value, which is not known to be a dimension, and could become
/// invalid if it were replaced by one. The answer is yes if it would take long to find out.
pub(super) fn is_taken_as_symbol(ir: &Ir, value: Value) -> bool {
    let derives =
        |op: Op| ir.is::<Apply>(op) || ir.is::<LinearizeIndex>(op) || ir.is::<DelinearizeIndex>(op);
    let mut open = vec![value];
    let mut seen = FxHashSet::default();
    while let Some(value) = open.pop().filter(|&it| ir.ty(it) == Type::INDEX) {
        for user in ir.users(value).filter(|&op| derives(op)) {
            if seen.insert(user) {
                open.extend(ir.results(user));
            }
            let has_symbols = ir.cast::<Apply>(user).is_some_and(|it| it.map(ir).symbols() > 0);
            if has_symbols || seen.len() > MAX_SEARCH {
                return true;
            }
        }
    }
    false
}

/// Declines unless the body of a loop can be written out `copies` times.
pub(super) fn check_copyable(ir: &Ir, of: impl Into<Op>, copies: usize) -> Attempt {
    let of = of.into();
    let is_small = ir.walk(of).nth(MAX_COPIED_OPS / copies.max(1)).is_none();
    require!(is_small, "{copies} copies would be over {MAX_COPIED_OPS} ops");
    let iter_args = ir.cast::<For>(of).map_or(&[][..], |it| it.iter_args(ir));
    let carried = iter_args.iter().copied().chain(ir.results(of));
    let mut suspect = carried.filter(|&it| !is_valid_symbol(ir, it, of));
    require!(!suspect.any(|it| is_taken_as_symbol(ir, it)), "a carried index is used as a symbol");
    Ok(())
}

impl MapInputs {
    /// Builds the value of an expression at the cursor.
    pub(super) fn evaluate(&self, ir: &mut Ir, expr: AffineExpr) -> Value {
        let applied = self.map(&[expr]);
        match (applied.map.as_constant(), applied.operand_of(applied.map.results()[0])) {
            (Some(constant), _) => xopt_arith::index(ir, constant),
            (_, Some(value)) => value,
            _ => Apply::build(ir, applied.map, &applied.operands).result(ir),
        }
    }

    /// Makes the body of a loop see `old`, an expression over `iv`, in the place of `iv`. Returns its
    /// value, if the body has a use for it.
    pub(super) fn reindex(&self, ir: &mut Ir, iv: Value, old: AffineExpr) -> Option<Value> {
        let body = ir.value_block(iv).expect("an induction variable is a block argument");
        let uses: Vec<Use> = ir.uses(iv).collect();
        if uses.is_empty() {
            return None;
        }
        ir.focus(ir.block_owner(body));
        let value = ir.at(Point::Start(body), |ir| self.evaluate(ir, old));
        uses.into_iter().for_each(|it| ir.set_operand(it.op, it.index, value));
        Some(value)
    }

    pub(super) fn set_bounds(
        &self,
        ir: &mut Ir,
        of: For,
        lower: &[AffineExpr],
        upper: &[AffineExpr],
    ) {
        of.set_lower_bound(ir, &self.map(lower)).set_upper_bound(ir, &self.map(upper));
    }
}

/// Composes what [`MapInputs::evaluate`] built into the maps that take it, and drops it if it is then dead.
pub(super) fn fold_into_users(ir: &mut Ir, value: Value) {
    if let Some(op) = ir.defining_op(value)
        && (ir.is::<Apply>(op) || ir.constant(value).is_some())
    {
        for user in Vec::from_iter(ir.users(value)) {
            simplify_maps(ir, user);
        }
        if !ir.is_used(value) {
            ir.erase_op(op);
        }
    }
}

/// The canonical form of a map of `user`, unless it has that already.
pub(super) fn canonical(ir: &Ir, user: Op, map: &ValueMap) -> Option<ValueMap> {
    let simplified = |map: &ValueMap| xopt_affine::simplified(map, ir, user);
    std::iter::successors(simplified(map), simplified).take(MAX_SIMPLIFICATIONS).last()
}

/// Brings the maps of an affine op into their canonical form.
pub(super) fn simplify_maps(ir: &mut Ir, op: Op) {
    macro_rules! one_map {
        ($set:ident: $($kind:ident),*) => {$(
            if let Some(it) = ir.cast::<$kind>(op) && let Some(new) = canonical(ir, op, &it.value_map(ir)) {
                it.set_map(ir, new.map).$set(ir, &new.operands);
            }
        )*};
    }
    one_map!(set_indices: Load, Store, VectorLoad, VectorStore, Prefetch);
    one_map!(set_map_operands: Apply, Min, Max);
    if let Some(it) = ir.cast::<If>(op)
        && let Some(new) = canonical(ir, op, &it.value_map(ir))
    {
        let condition = IntegerSet::new(new.map, it.condition(ir).equalities());
        it.set_condition(ir, condition).set_operands(ir, &new.operands);
    }
    if let Some(it) = ir.cast::<For>(op) {
        if let Some(lower) = canonical(ir, op, &it.lower_bound(ir)) {
            it.set_lower_bound(ir, &lower);
        }
        if let Some(upper) = canonical(ir, op, &it.upper_bound(ir)) {
            it.set_upper_bound(ir, &upper);
        }
    }
}

/// Builds, before a loop, one with the same bounds.
pub(super) fn build_like(
    ir: &mut Ir,
    like: For,
    step: i64,
    inits: &[Value],
    body: impl FnOnce(&mut Ir, Value, &[Value]) -> Values,
) -> For {
    ir.focus(like);
    For::build(ir, like.lower_bound(ir), like.upper_bound(ir), step, inits, body)
}

/// Copies some ops to the cursor.
pub(super) fn clone_ops(ir: &mut Ir, ops: &[Op], mapping: &mut Mapping) {
    for &op in ops {
        ir.clone_op(op, mapping);
    }
}

/// Moves the body of a loop to the cursor, and returns what it yields. The loop is left to be erased.
pub(super) fn move_iteration(ir: &mut Ir, of: For, iv: Value, carried: &[Value]) -> Values {
    let args: Values = ir.args(of.body(ir)).into();
    for (&old, &new) in args.iter().zip([iv].iter().chain(carried)) {
        ir.replace_all_uses(old, new);
    }
    move_body(ir, of, ir.cursor());
    of.yielded(ir)
}

/// Moves all ops of a loop's body but the yield.
pub(super) fn move_body(ir: &mut Ir, of: For, to: Point) {
    if let ops @ [first, ..] = &body_ops(ir, of)[..] {
        ir.splice_ops(*first, ops[ops.len() - 1], to);
    }
}

/// Copies a loop to just after itself, where it goes on from the results of the original and
/// gives its own to their users.
pub(super) fn append_copy(ir: &mut Ir, of: For) -> For {
    let copy = ir.at(Point::after(of), |ir| ir.clone_op(of, &mut Mapping::new()));
    let results = of.results(ir);
    for (index, &result) in results.iter().enumerate() {
        ir.replace_all_uses(result, ir.result(copy, index));
    }
    For::from_op_unchecked(copy).set_inits(ir, &results)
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
pub(super) fn move_here(ir: &mut Ir, of: impl Into<Op>) -> Values {
    let of = of.into();
    ir.move_op(of, ir.cursor());
    ir.results(of).collect()
}

/// Lets `build` put a loop inside new ops at its place. What that returns goes to the loop's old users.
pub(super) fn wrap(ir: &mut Ir, of: impl Into<Op>, build: impl FnOnce(&mut Ir) -> Values) {
    let of = of.into();
    let uses: Vec<Vec<Use>> = ir.results(of).map(|result| ir.uses(result).collect()).collect();
    ir.set_cursor_loc(ir.loc(of));
    for (uses, value) in uses.into_iter().zip(ir.at(Point::Before(of), build)) {
        uses.into_iter().for_each(|it| ir.set_operand(it.op, it.index, value));
    }
}

/// Makes a loop run only if all of `conditions` are at least 0, and a copy of it run otherwise.
/// Returns the `affine.if` and the copy.
pub(super) fn version(ir: &mut Ir, of: Op, conditions: &ValueMap) -> (Op, Op) {
    let results = Values::from_iter(ir.results(of));
    let copy = ir.at(Point::Before(of), |ir| ir.clone_op(of, &mut Mapping::new()));
    wrap(ir, of, |ir| {
        let choice = build_if(ir, conditions, &results, |ir| move_here(ir, of));
        choice.otherwise(ir, |ir| move_here(ir, copy)).results(ir)
    });
    (ir.parent_op(copy).expect("it is in the condition"), copy)
}

/// Skips a loop unless all of `conditions` are at least 0.
pub(super) fn guard(ir: &mut Ir, of: For, conditions: &ValueMap) {
    if !conditions.map.results().is_empty() {
        wrap(ir, of, |ir| only_if(ir, conditions, &of.inits(ir), |ir| move_here(ir, of)));
    }
}
