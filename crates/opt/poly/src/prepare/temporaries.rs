//! Privatization and array expansion of stack buffers, which would otherwise keep iterations in order.
//!
//! In `for i { t = 0; for k { t += a[i][k] }; b[i] = t }`, the scalar `t` is kept in `b[i]`. Where there
//! is no such element, it is expanded to a heap array `t[i]`.

use std::iter::successors;

use indexmap::IndexSet;
use xopt_affine::{For, Load, Store, ValueMap};
use xopt_arith::{Builder, index};
use xopt_ir::IntPredicate;
use xopt_ir::prelude::*;
use xopt_loops::{Attempt, Nest, address, require, stored_value, used_values};
use xopt_memref::{self as memref, Alloc, Alloca, Dealloc, Dim};
use xopt_pass::SideEffect;
use xopt_presburger::Budget;
use xopt_scf as scf;

use super::windows::last_subscript;
use super::{Segment, first_user, nest_of, segments};
use crate::checks::{can_check_alias, may_alias};
use crate::index::{Variables, max, min};
use crate::polyhedra::{disjuncts_of, project};

/// A temporary gets a dimension for at most this many of the loops around it, the innermost.
const MAX_DIMENSIONS: usize = 2;
/// The expanded temporaries together may take this many bytes, or else some times as many as the largest
/// buffer of the loops has. Past that, the original loops run.
const FREE_BYTES: i64 = 1 << 20;
const MAX_GROWTH: i64 = 3;
/// Sizes are capped at this, so that their products and sums cannot overflow.
const MAX_BYTES: i64 = 1 << 30;
/// A scalar with more users than this is not privatized.
const MAX_USERS: usize = 256;

/// Whether an op loads or stores one element of `buffer`, and does not let the buffer escape.
fn is_plain_access(ir: &Ir, op: Op, buffer: Value) -> bool {
    let is_load = ir.is::<Load>(op) || ir.is::<memref::Load>(op);
    let is_store = ir.is::<Store>(op) || ir.is::<memref::Store>(op);
    (is_load || is_store) && stored_value(ir, op) != Some(buffer)
}

/// Whether a value is a stack buffer of a constant size that is only loaded and stored.
fn is_private(ir: &Ir, buffer: Value) -> bool {
    ir.defined_by::<Alloca>(buffer).is_some()
        && ir.ty(buffer).layout().is_none()
        && ir.ty(buffer).element_count().is_some()
        && ir.users(buffer).all(|user| is_plain_access(ir, user, buffer))
}

fn is_scalar(ir: &Ir, buffer: Value) -> bool {
    ir.ty(buffer).element_count() == Some(1)
}

/// Leaves no stack buffer in the loops. Returns whether any new buffers are small enough.
pub(super) fn privatize(
    ir: &mut Ir,
    holder: scf::If,
    roots: &[Op],
    budget: &Budget,
) -> Attempt<Option<Value>> {
    let is_dense = |ty: Type| ty.is_memref() && ty.rank().is_some() && ty.layout().is_none();
    let used = used_values(ir, holder.into());
    let buffers = IndexSet::<Value>::from_iter(used.filter(|&it| is_dense(ir.ty(it))));
    for &buffer in &buffers {
        if is_scalar(ir, buffer) && is_private(ir, buffer) {
            sink_into_loops(ir, holder.into(), buffer);
        }
    }
    let segments = segments(ir, holder.then_block(ir));
    let mut temporaries = Vec::new();
    for segment in &segments {
        let live = segment.ops.iter().filter(|&&op| ir.contains(op));
        for alloca in Vec::from_iter(live.filter_map(|&op| ir.cast::<Alloca>(op))) {
            let buffer = alloca.memref(ir);
            require!(is_private(ir, buffer), "a stack buffer in it is more than loaded and stored");
            if is_scalar(ir, buffer) && forward(ir, segment, buffer) {
                ir.erase_op(alloca);
            } else if let Some(store) = destination(ir, holder.into(), segment, alloca) {
                keep_in_destination(ir, alloca, store);
            } else {
                temporaries.push((alloca, segment));
            }
        }
    }
    if temporaries.is_empty() {
        return Ok(None);
    }
    let nest = nest_of(ir, holder.into(), roots)?;
    let mut sizes = Values::new();
    for (alloca, segment) in temporaries {
        ir.focus(holder);
        let dims = new_dimensions(ir, &nest, segment, budget)?;
        sizes.push(expand(ir, holder, alloca, &dims));
    }
    ir.focus(holder);
    Ok(Some(are_affordable(&Builder::new(ir), &sizes, buffers)))
}

/// Whether temporaries of these sizes are small, or not much larger than one of `buffers`.
fn are_affordable(b: &Builder, sizes: &[Value], buffers: IndexSet<Value>) -> Value {
    let needed = sizes.iter().fold(b.value(0, Type::INDEX), |sum, &size| b.add(sum, size));
    let mut allowed = b.value(FREE_BYTES, Type::INDEX);
    for buffer in buffers {
        let dims = (0..b.ty(buffer).rank().unwrap_or(0) as i64).map(|it| b.value(it, Type::INDEX));
        let sizes = Values::from_iter(
            dims.map(|dim| b.with_ir(|ir| Dim::build(ir, buffer, dim).result(ir))),
        );
        allowed = b.max(
            allowed,
            b.mul(capped_bytes(b, b.ty(buffer).element(), &sizes), MAX_GROWTH),
            Sign::Signed,
        );
    }
    b.cmp(IntPredicate::Sle, needed, b.min(allowed, MAX_BYTES - 1, Sign::Signed))
}

/// The bytes in a buffer of these sizes, or [`MAX_BYTES`] if that is less.
fn capped_bytes(b: &Builder, element: Type, sizes: &[Value]) -> Value {
    let each = element.element_bytes().and_then(|it| i64::try_from(it).ok()).unwrap_or(8);
    let capped = |value| b.min(value, MAX_BYTES, Sign::Signed);
    let each = b.value(each.min(MAX_BYTES), Type::INDEX);
    sizes.iter().fold(each, |bytes, &size| capped(b.mul(bytes, capped(size))))
}

/// Gives a loop its own copy of a scalar if each iteration writes that first, and nothing reads what a
/// loop has left in it.
fn sink_into_loops(ir: &mut Ir, holder: Op, scalar: Value) {
    if ir.users(scalar).count() > MAX_USERS {
        return;
    }
    let is_store = |op: Op| stored_value(ir, op).is_some();
    let mut owners = IndexSet::new();
    for user in ir.users(scalar) {
        let loops = ir.ancestors(user).filter_map(|op| ir.cast::<For>(op));
        match loops.filter(|&each| first_user(ir, scalar, each).is_some_and(is_store)).last() {
            Some(each) if ir.encloses(holder, each) => _ = owners.insert(each),
            None if !is_store(user) => return,
            _ => {}
        }
    }
    for each in owners {
        let own =
            ir.at(Point::Start(each.body(ir)), |ir| Alloca::build(ir, &[], &[], ir.ty(scalar)));
        ir.replace_uses_if(scalar, own.memref(ir), |ir, it| ir.encloses(each, it.op));
    }
}

/// Forwards the stores of a scalar that only one segment touches, and returns whether it was one.
fn forward(ir: &mut Ir, segment: &Segment, scalar: Value) -> bool {
    let is_user = |&op: &Op| ir.contains(op) && ir.operands(op).any(|it| it == scalar);
    let users = Vec::from_iter(segment.ops.iter().copied().filter(is_user));
    let starts_written = users.first().is_none_or(|&first| stored_value(ir, first).is_some());
    if users.len() != ir.users(scalar).count() || !starts_written {
        return false;
    }
    let mut current = None;
    for user in users {
        if let Some(stored) = stored_value(ir, user) {
            current = Some(stored);
            ir.erase_op(user);
        } else {
            ir.replace_op(user, current.as_slice());
        }
    }
    true
}

/// The first store after the last use of a scalar, if nothing touches its array meanwhile. The scalar
/// can then live in the element that this overwrites, so a sum is made where it will end up.
fn destination(ir: &Ir, holder: Op, segment: &Segment, alloca: Alloca) -> Option<Store> {
    let scalar = alloca.memref(ir);
    let next = |&op: &Op| ir.next_op(op);
    let last = last_user(ir, alloca)?;
    let store = successors(next(&last), next).find_map(|op| ir.cast::<Store>(op))?;
    let array = store.memref(ir);
    let indices = store.indices(ir);
    let is_early = |&it: &Value| ir.defining_op(it).is_none_or(|op| !ir.encloses(holder, op));
    let between = successors(Some(alloca.into()), next).take_while(|&op| op != store.into());
    let mut effects = between.flat_map(|op| ir.walk(op)).flat_map(|op| SideEffect::all_of(ir, op));
    // The model will have the two checked at run time.
    let misses_array = |effect: SideEffect| {
        let (SideEffect::Read(other) | SideEffect::Write(other)) = effect else { return true };
        !may_alias(ir, other, array) || can_check_alias(ir, holder, [other, array])
    };
    let suits = is_scalar(ir, scalar)
        && ir.ty(array).element() == ir.ty(scalar).element()
        && indices.contains(segment.ivs.last()?)
        && indices.iter().chain([&array]).all(is_early)
        && effects.all(misses_array);
    suits.then_some(store)
}

/// The last op beside a stack buffer that uses it, or holds an op that does.
fn last_user(ir: &Ir, alloca: Alloca) -> Option<Op> {
    let region = ir.parent_region(alloca)?;
    let users = ir.users(alloca.memref(ir)).filter_map(|user| ir.ancestor_in(region, user));
    users.reduce(|a, b| if ir.is_before(a, b) { b } else { a })
}

fn keep_in_destination(ir: &mut Ir, alloca: Alloca, store: Store) {
    let source = ir.defining_op(store.value(ir));
    let is_copy =
        source == last_user(ir, alloca) && source.is_some_and(|op| ir.regions(op).is_empty());
    let subscripts = store.value_map(ir);
    relocate(ir, alloca, store.memref(ir), |_| subscripts.clone());
    if is_copy {
        ir.erase_op(store);
    }
}

/// Redirects the loads and stores of a stack buffer to another buffer, and erases it.
fn relocate(ir: &mut Ir, alloca: Alloca, new: Value, remap: impl Fn(ValueMap) -> ValueMap) {
    for user in Vec::from_iter(ir.users(alloca.memref(ir))) {
        let (_, subscripts) = address(ir, user).expect("it is only loaded and stored");
        let ValueMap { map, operands } = remap(subscripts);
        ir.focus(user);
        let replacement: Op = match stored_value(ir, user) {
            Some(value) => Store::build(ir, value, new, map, &operands).into(),
            None => Load::build(ir, new, map, &operands).into(),
        };
        ir.replace_op(user, replacement);
    }
    ir.erase_op(alloca);
}

/// A dimension of an expanded temporary, whose subscript is `iv - min`.
struct Dimension {
    iv: Value,
    min: Value,
    size: Value,
}

/// Builds, at the cursor, the dimensions for a temporary of a segment.
fn new_dimensions(
    ir: &mut Ir,
    nest: &Nest,
    segment: &Segment,
    budget: &Budget,
) -> Attempt<Vec<Dimension>> {
    let params = nest.params().len();
    let values = Variables::new(nest.params());
    let mut dims = Vec::new();
    for (var, &iv) in
        (params..).zip(&segment.ivs).skip(segment.ivs.len().saturating_sub(MAX_DIMENSIONS))
    {
        let mut start = None;
        let mut end = None;
        for disjunct in disjuncts_of(nest, segment.block, budget)? {
            let shadow = project(&disjunct, |it| it < params || it == var, budget)?;
            let [lower, upper] = values.range(ir, &shadow, var)?;
            start = min(ir, start.into_iter().chain([lower]));
            end = max(ir, end.into_iter().chain([upper]));
        }
        let [min, end] = [start, end].map(|it| it.unwrap_or_else(|| index(ir, 0)));
        let b = Builder::new(ir);
        dims.push(Dimension { iv, min, size: b.max(b.sub(end, min), 0, Sign::Signed) });
    }
    // It is laid out as the arrays beside it are.
    dims.sort_by_cached_key(|dim| {
        let beside = ir.ops(segment.block).flat_map(|op| ir.walk(op));
        beside.filter_map(|op| last_subscript(ir, op)).filter(|it| it.contains(&dim.iv)).count()
    });
    Ok(dims)
}

/// Replaces a stack buffer by one on the heap with more dimensions. Returns its [`capped_bytes`].
fn expand(ir: &mut Ir, holder: scf::If, alloca: Alloca, added: &[Dimension]) -> Value {
    let old = alloca.memref(ir);
    let mut sizes = Values::from_iter(added.iter().map(|dim| dim.size));
    // A scalar needs no dimension of its own, so the last induction variable gets the unit stride.
    let own = if is_scalar(ir, old) { &[] } else { ir.ty(old).shape().unwrap_or_default() };
    let ty = Type::memref(&[&vec![DYNAMIC; added.len()], own].concat(), ir.ty(old).element());
    let body = holder.then_block(ir);
    let new = ir.at(Point::Start(body), |ir| Alloc::build(ir, &sizes, &[], ty).memref(ir));
    let end = ir.last_op(body).expect("a branch ends in a yield");
    ir.at(Point::Before(end), |ir| Dealloc::build(ir, new));
    relocate(ir, alloca, new, |ValueMap { map, mut operands }| {
        let subscript =
            |index| AffineExpr::dim(map.dims() + index) - AffineExpr::symbol(map.symbols() + index);
        let mut results = Vec::from_iter((0..added.len()).map(subscript));
        results.extend(&map.results()[..own.len()]);
        operands.insert_many(map.dims(), added.iter().map(|dim| dim.iv));
        operands.extend(added.iter().map(|dim| dim.min));
        let map = AffineMap::new(map.dims() + added.len(), map.symbols() + added.len(), &results);
        ValueMap { map, operands }
    });
    ir.focus(holder);
    sizes.extend(own.iter().map(|&size| index(ir, size)));
    capped_bytes(&Builder::new(ir), ty.element(), &sizes)
}
