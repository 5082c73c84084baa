//! Chains: a fill, a reduction into it, and the elementwise op that uses the result become one nest of loops, in
//! which the running value never touches memory.
//!
//! [`line_up`] puts the three side by side while they are on tensors, and [`lower_all`] takes them once they are on
//! buffers. The reduction's own loops keep their order.

use xopt_affine::{self as affine, ValueMap};
use xopt_arith::index;
use xopt_ir::Mixed;
use xopt_ir::prelude::*;
use xopt_memref as memref;
use xopt_pass::Base;
use xopt_tensor::Empty;

use super::loops::{Loops, upper_bound};
use crate::generic::Generic;
use crate::named::Fill;
use crate::structured::{IteratorType, StructuredOp, as_dim, sizes};

/// Gives each structured op inits of its own, and moves a reduction down to its only user.
pub(super) fn line_up(ir: &mut Ir, root: Op) {
    for op in Vec::from_iter(ir.walk(root).skip_isolated().filter(|&op| ir.is::<Generic>(op))) {
        let Some(view) = StructuredOp::of(ir, op).filter(|it| it.is_on_tensors(ir)) else {
            continue;
        };
        let is_ordered = ir.parent_region(op).is_some_and(|region| !ir.is_graph(region));
        if let &[result] = &Values::from_iter(ir.results(op))[..]
            && is_ordered
            && !view.is_parallel()
            && view.has_pure_body(ir)
            && ir.has_one_use(result)
            && let Some(user) = Vec::from_iter(ir.users(result))
                .into_iter()
                .find(|&it| ir.is::<Generic>(it) && ir.parent_block(it) == ir.parent_block(op))
        {
            ir.move_op(op, Point::Before(user));
        }
        for init in view.input_count..view.operands.len() {
            copy_init(ir, op, init);
        }
    }
    for op in Vec::from_iter(ir.walk(root).skip_isolated()).into_iter().rev() {
        if (ir.is::<Empty>(op) || ir.is::<Fill>(op))
            && ir.results(op).len() == 1
            && !ir.is_used(ir.result(op, 0))
        {
            ir.erase_op(op);
        }
    }
}

fn copy_init(ir: &mut Ir, user: Op, operand: usize) {
    let Some(maker) = ir
        .defining_op(ir.operand(user, operand))
        .filter(|&it| ir.is::<Empty>(it) || ir.is::<Fill>(it))
    else {
        return;
    };
    let copy = ir.at(Point::Before(user), |ir| ir.clone_op(maker, &mut Mapping::new()));
    ir.set_operand(user, operand, ir.result(copy, 0));
    if ir.is::<Fill>(copy) && ir.defined_by::<Empty>(ir.operand(copy, 1)).is_some() {
        copy_init(ir, copy, 1);
    }
}

/// Lowers each chain, and each copy between two buffers, to affine loops.
pub(super) fn lower_all(ir: &mut Ir, root: Op) {
    for op in Vec::from_iter(ir.walk(root)) {
        if !ir.contains(op) {
            continue;
        } else if let Some(copy) = ir.cast::<memref::CopyOp>(op) {
            let [from, to] = [copy.source(ir), copy.target(ir)];
            if !may_alias(ir, from, to)
                && [from, to]
                    .iter()
                    .all(|&it| ir.ty(it).rank().is_some() && ir.ty(it).element().width().is_some())
            {
                ir.focus(op);
                Generic::elementwise(ir, &[from], &[to], |_, args| smallvec![args[0]]);
                ir.erase_op(op);
            }
        } else if let Some(chain) = StructuredOp::of(ir, op).and_then(|it| Chain::around(ir, it)) {
            chain.lower(ir);
        }
    }
}

fn may_alias(ir: &Ir, a: Value, b: Value) -> bool {
    ir.ty(a).is_memref() && ir.ty(b).is_memref() && Base::of(ir, a).may_alias(Base::of(ir, b))
}

/// For each loop of an op, the dimension of an operand that it indexes. `None` unless each is indexed by a loop of its
/// own, or has one element.
fn dims_of_loops(ir: &Ir, op: &StructuredOp, operand: usize) -> Option<Vec<Option<usize>>> {
    let mut dims = vec![None; op.iterators.len()];
    for (dim, (&expr, &size)) in
        op.maps[operand].results().iter().zip(ir.ty(op.operands[operand]).dims()).enumerate()
    {
        match as_dim(expr) {
            Some(own) if dims[own].is_none() => dims[own] = Some(dim),
            None if size == 1 && expr.as_constant() == Some(0) => {}
            _ => return None,
        }
    }
    Some(dims)
}

/// An op of a chain, and for each of its loops, the dimension of the running values that it indexes.
struct Link {
    op: StructuredOp,
    dims: Vec<Option<usize>>,
}

struct Chain {
    fill: Op,
    reduction: Link,
    user: Option<Link>,
}

impl Chain {
    fn around(ir: &Ir, op: StructuredOp) -> Option<Chain> {
        let &[buffer] = op.inits() else { return None };
        let is_plain = |it: &StructuredOp| it.is_on_buffers(ir) && it.has_pure_body(ir);
        let acts = |&it: &Op| !ir.has_no_effects(it) && !ir.is::<memref::Alloc>(it);
        let fill = std::iter::successors(ir.prev_op(op.op), |&it| ir.prev_op(it)).find(acts)?;
        let suits = !op.is_parallel()
            && is_plain(&op)
            && ir.is::<Fill>(fill)
            && ir.operand(fill, 1) == buffer
            && ir.ty(ir.operand(fill, 0)) == ir.ty(buffer).element()
            && ir.defined_by::<memref::Alloc>(buffer).is_some()
            && !op.inputs().iter().any(|&it| may_alias(ir, it, buffer));
        let dims = dims_of_loops(ir, &op, op.input_count).filter(|_| suits)?;
        let next = std::iter::successors(ir.next_op(op.op), |&it| ir.next_op(it)).find(acts);
        let user = next.and_then(|it| StructuredOp::of(ir, it)).and_then(|user| {
            let dims =
                dims_of_loops(ir, &user, user.inputs().iter().position(|&it| it == buffer)?)?;
            let uses_each_once = dims
                .iter()
                .zip(user.static_sizes(ir))
                .all(|(dim, size)| dim.is_some() || size == 1);
            let is_apart = |&init: &Value| {
                op.operands
                    .iter()
                    .chain(&user.operands)
                    .filter(|&&it| may_alias(ir, it, init))
                    .count()
                    == 1
            };
            let suits = user.is_parallel()
                && is_plain(&user)
                && uses_each_once
                && ir.users(buffer).count() == 3;
            let is_whole = (user.input_count..user.operands.len())
                .all(|init| user.maps[init].as_permutation().is_some());
            (suits && is_whole && user.inits().iter().all(is_apart))
                .then_some(Link { op: user, dims })
        });
        Some(Chain { fill, reduction: Link { op, dims }, user })
    }

    fn lower(&self, ir: &mut Ir) {
        let Link { op, dims } = &self.reduction;
        let buffer = op.inits()[0];
        ir.focus(self.user.as_ref().map_or(op.op, |it| it.op.op));
        ir.set_cursor_loc(ir.loc(op.op));
        let (outer, own) = (sizes(ir, buffer), op.loop_sizes(ir));
        if Loops::Affine.for_sizes(ir, op.op, &[&outer[..], &own].concat()) != Loops::Affine {
            return;
        }
        Loops::Affine.nest(
            ir,
            &outer,
            &vec![IteratorType::Parallel; outer.len()],
            &[],
            &mut |ir, point| {
                let known = Vec::from_iter(dims.iter().map(|dim| dim.map(|dim| point[dim])));
                let result = reduce(ir, op, &own, known, ir.operand(self.fill, 0));
                let Some(Link { op: user, dims }) = &self.user else {
                    return Loops::Affine.store(
                        ir,
                        result,
                        buffer,
                        AffineMap::identity(point.len()),
                        point,
                    );
                };
                let ivs = Values::from_iter(
                    dims.iter().map(|dim| dim.map_or_else(|| index(ir, 0), |dim| point[dim])),
                );
                for (init, value) in
                    (user.input_count..).zip(compute(ir, user, &ivs, (buffer, result)))
                {
                    Loops::Affine.store(ir, value, user.operands[init], user.maps[init], &ivs);
                }
            },
        );
        ir.erase_op(self.fill);
        ir.erase_op(op.op);
        if let Some(user) = &self.user {
            ir.erase_op(user.op.op);
        }
    }
}

/// Builds the loops that `ivs` has no value for, and gives what they make of `running`.
fn reduce(
    ir: &mut Ir,
    op: &StructuredOp,
    sizes: &[Mixed],
    mut ivs: Vec<Option<Value>>,
    running: Value,
) -> Value {
    let Some(next) = ivs.iter().position(Option::is_none) else {
        return compute(
            ir,
            op,
            &Values::from_iter(ivs.into_iter().flatten()),
            (op.inits()[0], running),
        )[0];
    };
    let upper: ValueMap = upper_bound(sizes[next]);
    let each = affine::For::build(ir, 0, upper, 1, &[running], |ir, iv, carried| {
        ivs[next] = Some(iv);
        smallvec![reduce(ir, op, sizes, ivs, carried[0])]
    });
    ir.result(each, 0)
}

/// Builds the body at one point, where the element of one buffer is at hand.
fn compute(
    ir: &mut Ir,
    op: &StructuredOp,
    ivs: &[Value],
    (buffer, value): (Value, Value),
) -> Values {
    let element = |(index, &operand): (usize, &Value)| match operand {
        _ if operand == buffer => value,
        _ if ir.ty(operand).is_memref() && op.reads(ir, index) => {
            Loops::Affine.load(ir, operand, op.maps[index], ivs)
        }
        _ => operand,
    };
    let elements = Values::from_iter(op.operands.iter().enumerate().map(element));
    op.inline_copy(ir, &elements, |_, dim| ivs[dim])
}
