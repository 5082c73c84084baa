//! Gives iterations their own copies of stack buffers, which would otherwise keep them in order.

use indexmap::IndexSet;
use xopt_affine::{For, Load, Store, ValueMap};
use xopt_arith::{AddI, CmpI, IntPredicate, MaxSI, MinSI, MulI, SubI, index};
use xopt_ir::prelude::*;
use xopt_loops::Nest;
use xopt_memref::{Alloc, Alloca, Dealloc, Dim};
use xopt_pass::SideEffect;
use xopt_presburger::{Budget, Linear};
use xopt_scf as scf;

use super::windows::last_subscript;
use super::{Run, runs};
use crate::model::pieces_of;
use crate::polyhedra::project;
use crate::{Attempt, generate, guard, require};

/// A temporary gets a dimension for at most this many of the loops around it, the innermost.
const MAX_DIMENSIONS: usize = 2;

/// The expanded temporaries together may take this many bytes, or else as many as the largest
/// buffer of the loops has. Past that, the original loops run.
const FREE_BYTES: i64 = 1 << 20;
/// Sizes are capped at this, so that their products and sums cannot overflow.
const MAX_BYTES: i64 = 1 << 30;

/// The subscripts of a plain load or store of `buffer`.
fn subscripts(ir: &Ir, op: Op, buffer: Value) -> Option<ValueMap> {
    let access =
        ir.interface::<dyn xopt_memref::Access>(op).filter(|it| it.buffer(ir) == buffer)?;
    let is_plain = ir.is::<Load>(op)
        || ir.is::<Store>(op)
        || ir.is::<xopt_memref::Load>(op)
        || ir.is::<xopt_memref::Store>(op);
    let (map, operands) = access.subscripts(ir);
    (is_plain && access.stored(ir) != Some(buffer)).then_some(ValueMap { map, operands })
}

fn stored(ir: &Ir, op: Op) -> Option<Value> {
    ir.interface::<dyn xopt_memref::Access>(op)?.stored(ir)
}

/// The elements of a stack buffer that is only loaded and stored.
fn private_size(ir: &Ir, buffer: Value) -> Option<usize> {
    let is_plain = ir.defined_by::<Alloca>(buffer).is_some() && ir.ty(buffer).layout().is_none();
    ir.ty(buffer)
        .element_count()
        .filter(|_| is_plain && ir.users(buffer).all(|user| subscripts(ir, user, buffer).is_some()))
}

/// Returns the conditions under which the new buffers are small enough.
pub(super) fn privatize(
    ir: &mut Ir,
    holder: scf::If,
    roots: &[Op],
    slots: &mut Vec<Op>,
    budget: &Budget,
) -> Attempt<Values> {
    let used = IndexSet::<Value>::from_iter(ir.walk(holder).flat_map(|op| ir.operands(op)));
    let cells = Vec::from_iter(
        used.iter()
            .copied()
            .filter(|&it| !ir.is_defined_inside(it, holder) && private_size(ir, it) == Some(1)),
    );
    let is_dense = |ty: Type| ty.is_memref() && ty.rank().is_some() && ty.layout().is_none();
    let is_data = |&it: &Value| is_dense(ir.ty(it)) && !ir.is_defined_inside(it, holder);
    let buffers = Values::from_iter(used.into_iter().filter(is_data));
    cells.into_iter().for_each(|cell| sink(ir, holder.into(), cell));

    let mut temporaries = Vec::new();
    for run in runs(ir, roots)? {
        for alloca in run
            .ops
            .iter()
            .filter_map(|&op| ir.contains(op).then(|| ir.cast::<Alloca>(op))?)
            .collect::<Vec<_>>()
        {
            require!(
                private_size(ir, alloca.memref(ir)).is_some(),
                "a stack buffer in it is more than loaded and stored"
            );
            if !forward(ir, &run, alloca) && lodge(ir, holder.into(), &run, alloca).is_none() {
                temporaries.push((alloca, run.block, run.counters.clone()));
            }
        }
    }
    for slot in ir.ops(holder.then_block(ir)).filter(|&op| ir.is::<Alloca>(op)).collect::<Vec<_>>()
    {
        ir.move_op(slot, Point::before(holder));
        slots.push(slot);
    }
    if temporaries.is_empty() {
        return Ok(Values::new());
    }
    let nest = Nest::of_all(ir, roots)?;
    require!(
        !nest.params().iter().any(|&it| ir.is_defined_inside(it, holder)),
        "a bound or a subscript is computed in the loops"
    );
    let each = |(alloca, block, counters): (Alloca, Block, Vec<Value>)| {
        let dims = counters.len().saturating_sub(MAX_DIMENSIONS)..counters.len();
        ir.focus(holder);
        let ranges =
            dims.map(|dim| Ok((counters[dim], counter_range(ir, &nest, block, dim, budget)?)));
        let mut ranges = ranges.collect::<Attempt<Vec<_>>>()?;
        // It is laid out as the arrays beside it are.
        ranges.sort_by_cached_key(|(counter, _)| {
            let beside = ir.ops(block).flat_map(|op| ir.walk(op));
            beside.filter_map(|op| last_subscript(ir, op)).filter(|it| it.contains(counter)).count()
        });
        Ok(expand(ir, holder, alloca, &ranges))
    };
    let sizes: Values = temporaries.into_iter().map(each).collect::<Attempt<_>>()?;
    ir.focus(holder);
    let mut needed = index(ir, 0);
    for size in sizes {
        needed = AddI::build(ir, needed, size).result(ir);
    }
    let mut allowed = index(ir, FREE_BYTES);
    for buffer in buffers {
        let rank = ir.ty(buffer).rank().unwrap_or(0);
        let dims = Values::from_iter((0..rank as i64).map(|dim| {
            let dim = index(ir, dim);
            Dim::build(ir, buffer, dim).result(ir)
        }));
        let size = capped_bytes(ir, ir.ty(buffer).element(), &dims);
        allowed = MaxSI::build(ir, allowed, size).result(ir);
    }
    let cap = index(ir, MAX_BYTES - 1);
    let allowed = MinSI::build(ir, allowed, cap);
    Ok(smallvec![CmpI::build(ir, IntPredicate::Sle, needed, allowed).result(ir)])
}

/// The bytes in a buffer of these sizes, or [`MAX_BYTES`] if that is less.
fn capped_bytes(ir: &mut Ir, element: Type, sizes: &[Value]) -> Value {
    let each = element.element_bytes().and_then(|it| i64::try_from(it).ok()).unwrap_or(8);
    let cap = index(ir, MAX_BYTES);
    let mut bytes = index(ir, each.min(MAX_BYTES));
    for &size in sizes {
        let size = MinSI::build(ir, size, cap);
        let product = MulI::build(ir, bytes, size);
        bytes = MinSI::build(ir, product, cap).result(ir);
    }
    bytes
}

/// Gives a loop its own cell if each iteration writes that first, and nothing reads what a loop has
/// left in it.
fn sink(ir: &mut Ir, holder: Op, cell: Value) {
    let users = Vec::from_iter(ir.users(cell));
    let writes_first = |each: For| {
        let inside = users
            .iter()
            .filter_map(|&user| Some((user, ir.ancestor_in(ir.region(each, 0), user)?)));
        let first = inside.reduce(|a, b| if b.1 != a.1 && ir.is_before(b.1, a.1) { b } else { a });
        first.is_some_and(|(user, top)| user == top && stored(ir, user).is_some())
    };
    let owner = |user: Op| {
        ir.ancestors(user)
            .filter_map(|op| ir.cast::<For>(op))
            .filter(|&each| writes_first(each))
            .last()
    };
    let Some(owners) =
        (users.len() <= 256).then(|| Vec::from_iter(users.iter().map(|&user| owner(user))))
    else {
        return;
    };
    if users.iter().zip(&owners).any(|(&user, owner)| owner.is_none() && stored(ir, user).is_none())
    {
        return;
    }
    let owners = IndexSet::<For>::from_iter(
        owners.into_iter().flatten().filter(|&each| ir.encloses(holder, each)),
    );
    for each in owners {
        let own = ir.at(Point::Start(each.body(ir)), |ir| {
            Alloca::build(ir, &[], &[], ir.ty(cell)).memref(ir)
        });
        ir.replace_uses_if(cell, own, |ir, it| ir.encloses(each, it.op));
    }
}

/// Removes a cell that only one run touches, and returns whether it was one.
fn forward(ir: &mut Ir, run: &Run, alloca: Alloca) -> bool {
    let cell = alloca.memref(ir);
    let users = Vec::from_iter(
        run.ops
            .iter()
            .copied()
            .filter(|&op| ir.contains(op) && ir.operands(op).any(|it| it == cell)),
    );
    let starts_written = users.first().is_none_or(|&first| stored(ir, first).is_some());
    if ir.ty(cell).element_count() != Some(1)
        || users.len() != ir.users(cell).count()
        || !starts_written
    {
        return false;
    }
    let mut current = None;
    for user in users {
        let written = stored(ir, user);
        current = written.or(current);
        ir.replace_op(user, current.filter(|_| written.is_none()).as_slice());
    }
    ir.erase_op(alloca);
    true
}

/// Keeps a cell in the element of an array that is overwritten after the cell's last use, if nothing
/// touches that array meanwhile. A sum is then made where it will end up.
fn lodge(ir: &mut Ir, holder: Op, run: &Run, alloca: Alloca) -> Option<()> {
    let cell = alloca.memref(ir);
    let region = ir.block_region(run.block);
    let tops = ir.users(cell).filter_map(|user| ir.ancestor_in(region, user));
    let last = tops.reduce(|a, b| if ir.is_before(a, b) { b } else { a })?;
    let target = std::iter::successors(ir.next_op(last), |&op| ir.next_op(op))
        .find_map(|op| ir.cast::<Store>(op))?;
    let (array, place) = (target.memref(ir), target.value_map(ir));
    let is_early = |value: Value| ir.defining_op(value).is_none_or(|op| !ir.encloses(holder, op));
    let suits = ir.ty(cell).element_count() == Some(1)
        && ir.ty(array).element() == ir.ty(cell).element()
        && is_early(array)
        && place.operands.contains(run.counters.last()?)
        && place.operands.iter().all(|&it| is_early(it));
    let between = std::iter::successors(Some(alloca.into()), |&op| ir.next_op(op))
        .take_while(|&op| op != target.into());
    let mut touches = between.flat_map(|op| ir.walk(op)).flat_map(|op| SideEffect::all_of(ir, op));
    // The model will have the two tested at run time.
    let is_apart = |touch: SideEffect| match touch {
        SideEffect::Read(other) | SideEffect::Write(other) => {
            !guard::may_overlap(ir, other, array)
                || guard::can_tell_apart(ir, holder, [other, array])
        }
        _ => true,
    };
    if !suits || !touches.all(is_apart) {
        return None;
    }
    drop(touches);
    let is_copy =
        ir.defining_op(target.value(ir)) == Some(last) && subscripts(ir, last, cell).is_some();
    relocate(ir, alloca, array, |_| place.clone());
    if is_copy {
        ir.erase_op(target);
    }
    Some(())
}

/// Turns the loads and stores of a stack buffer to another buffer, and erases it.
fn relocate(ir: &mut Ir, alloca: Alloca, new: Value, place: impl Fn(ValueMap) -> ValueMap) {
    let old = alloca.memref(ir);
    for user in Vec::from_iter(ir.users(old)) {
        let ValueMap { map, operands } =
            place(subscripts(ir, user, old).expect("it is only loaded and stored"));
        ir.focus(user);
        let replacement: Op = match stored(ir, user) {
            Some(value) => Store::build(ir, value, new, map, &operands).into(),
            None => Load::build(ir, new, map, &operands).into(),
        };
        ir.replace_op(user, replacement);
    }
    ir.erase_op(alloca);
}

/// A lower bound on a counter, and how many values it may have from there, built at the cursor.
fn counter_range(
    ir: &mut Ir,
    nest: &Nest,
    block: Block,
    dim: usize,
    budget: &Budget,
) -> Attempt<(Value, Value)> {
    let params = nest.params();
    let var = nest.params().len() + dim;
    let (mut lowest, mut end) = (None, None);
    for piece in pieces_of(nest, block, budget)? {
        let walls: Vec<Linear> = project(&piece, |it| it < params.len() || it == var, budget)?;
        let [lower, upper] = generate::bounds(ir, &walls, var, &|var| params[var])?;
        lowest = Some(lowest.map_or(lower, |it| MinSI::build(ir, it, lower).result(ir)));
        end = Some(end.map_or(upper, |it| MaxSI::build(ir, it, upper).result(ir)));
    }
    let zero = index(ir, 0);
    let (lowest, end) = (lowest.unwrap_or(zero), end.unwrap_or(zero));
    let size = SubI::build(ir, end, lowest);
    Ok((lowest, MaxSI::build(ir, size, zero).result(ir)))
}

/// Replaces a stack buffer by one on the heap, with a dimension for each counter and its range.
/// Returns its [`capped_bytes`].
fn expand(
    ir: &mut Ir,
    holder: scf::If,
    alloca: Alloca,
    ranges: &[(Value, (Value, Value))],
) -> Value {
    let old = alloca.memref(ir);
    let sizes = Values::from_iter(ranges.iter().map(|it| it.1.1));
    // A cell needs no dimension of its own, so the last counter gets the unit stride.
    let own =
        ir.ty(old).shape().filter(|_| ir.ty(old).element_count() != Some(1)).unwrap_or_default();
    let shape = [&vec![DYNAMIC; ranges.len()][..], own].concat();
    let ty = Type::memref(&shape, ir.ty(old).element());
    let new = ir
        .at(Point::Start(holder.then_block(ir)), |ir| Alloc::build(ir, &sizes, &[], ty).memref(ir));
    let end = ir.last_op(holder.then_block(ir)).expect("a branch ends in a yield");
    ir.at(Point::Before(end), |ir| Dealloc::build(ir, new));

    relocate(ir, alloca, new, |ValueMap { map, operands }| {
        let (dims, symbols) = operands.split_at(map.dims());
        let mut dims = Values::from(dims);
        let mut symbols = Values::from(symbols);
        let mut results = Vec::new();
        for &(counter, (lowest, _)) in ranges {
            results.push(AffineExpr::dim(dims.len()) - AffineExpr::symbol(symbols.len()));
            dims.push(counter);
            symbols.push(lowest);
        }
        results.extend(&map.results()[..own.len()]);
        ValueMap::new(
            AffineMap::new(dims.len(), symbols.len(), &results),
            &[dims, symbols].concat(),
        )
    });

    ir.focus(holder);
    let own = Values::from_iter(own.iter().map(|&size| index(ir, size)));
    capped_bytes(ir, ty.element(), &[sizes, own].concat())
}
