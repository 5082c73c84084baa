//! `linalg-specialize-generic-ops`: finds the named op that a `linalg.generic` is.
//!
//! Each candidate is built beside the op and compared with it, so a name is given only for the very same
//! maps and arithmetic.

use xopt_ir::prelude::*;
use xopt_pass::prelude::*;

use crate::bodies::Expression;
use crate::generic::Generic;
use crate::layout_ops::{Broadcast, Transpose};
use crate::named::{BatchMatmul, BatchReduceMatmul, Fill, Matmul, Named, ROWS, Row};
use crate::structured::{IteratorType, StructuredOp, as_dim, is_array, projected_dims};

/// For each loop of `new`, the loop of `old` that indexes the same dimension.
fn match_loops(old: &[AffineMap], new: &[AffineMap], count: usize) -> Option<Vec<usize>> {
    let mut loops = vec![None; count];
    for (old, new) in old.iter().zip(new) {
        if old.results().len() != new.results().len() {
            return None;
        }
        for (from, to) in new
            .results()
            .iter()
            .zip(old.results())
            .filter_map(|(&new, &old)| as_dim(new).zip(as_dim(old)))
        {
            loops[from].get_or_insert(to);
        }
    }
    let loops: Vec<usize> = loops.into_iter().collect::<Option<_>>()?;
    (old.first()?.dims() == count && (0..count).all(|dim| loops.contains(&dim))).then_some(loops)
}

/// Whether `new` does what `old` does with its operands in this order. Only parallel loops may trade places.
fn is_same_op(ir: &Ir, old: &StructuredOp, order: &[usize], new: &StructuredOp) -> bool {
    let maps = Vec::from_iter(order.iter().map(|&it| old.maps[it]));
    let Some(loops) = match_loops(&maps, &new.maps, new.iterators.len()) else { return false };
    let dims = Vec::from_iter(loops.iter().copied().map(AffineExpr::dim));
    let flat = |expr: AffineExpr| xopt_affine::simplify(expr);
    let has_maps = maps.iter().zip(&new.maps).all(|(old, new)| {
        old.results()
            .iter()
            .map(|&it| flat(it))
            .eq(new.results().iter().map(|it| flat(it.substitute(&dims, &[]))))
    });
    let has_loops = loops.iter().map(|&it| old.iterators[it]).eq(new.iterators.iter().copied())
        && loops.iter().filter(|&&it| old.iterators[it] == IteratorType::Reduction).is_sorted();
    let args = Values::from_iter(order.iter().map(|&it| ir.args(old.body)[it]));
    has_maps
        && has_loops
        && Expression { ir, value: old.yielded(ir)[0], args: &args }.matches(Expression {
            ir,
            value: new.yielded(ir)[0],
            args: ir.args(new.body),
        })
}

/// The strides and dilations that make a row's input map that of `op`, if any do.
fn window_attrs(row: &Row, loops: &[usize], input: AffineMap) -> Vec<(&'static str, Attr)> {
    let coefficient = |dim: usize| {
        let unit = Vec::from_iter((0..loops.len()).map(|it| i64::from(it == loops[dim])));
        input.evaluate(&unit).map_or(1, |all| all.into_iter().sum())
    };
    let windows = row.windows();
    let ty = Type::tensor(&[windows.len() as i64], Type::I64);
    let list = |side: usize| {
        Dense::new(ty, windows.iter().map(|it| Int::new(64, coefficient(it[side])).into())).into()
    };
    if windows.is_empty() || row.name.len() <= "linalg.conv_1d".len() {
        Vec::new()
    } else {
        vec![("strides", list(0)), ("dilations", list(1))]
    }
}

fn try_row(
    ir: &mut Ir,
    op: &StructuredOp,
    row: &Row,
    order: &[usize],
    extra: &[(&'static str, Attr)],
) -> Option<Op> {
    let operands = Values::from_iter(order.iter().map(|&it| op.operands[it]));
    let maps = Vec::from_iter(order.iter().map(|&it| op.maps[it]));
    let mut attrs = extra.to_vec();
    if !extra.iter().any(|it| it.0 == "indexing_maps") {
        let usual = row.maps(&ir.types_of(&operands), &[]);
        let loops = match_loops(&maps, &usual, usual.first()?.dims())?;
        attrs.extend(window_attrs(row, &loops, maps[0]));
    }
    let (&init, inputs) = operands.split_last()?;
    let new = row.build(ir, inputs, init, &attrs).ok()?;
    let is_valid = ir.name(new).def().verify.is_none_or(|verify| verify(new, ir).is_ok());
    if is_valid && StructuredOp::of(ir, new).is_some_and(|new| is_same_op(ir, op, order, &new)) {
        return Some(new);
    }
    ir.erase_op(new);
    None
}

/// The ops whose body gives one of its inputs, or a value from outside.
fn moving_op(ir: &mut Ir, op: &StructuredOp) -> Option<Op> {
    let (yielded, init) = (op.yielded(ir)[0], op.inits()[0]);
    let written = op.maps[op.input_count].as_permutation().filter(|_| op.is_parallel())?;
    let Some(input) = ir.args(op.body)[..op.input_count].iter().position(|&it| it == yielded)
    else {
        return Fill::build_named(
            ir,
            &[Some(yielded).filter(|&it| !ir.is_defined_inside(it, op.op))?],
            init,
        )
        .ok()
        .map(Op::from);
    };
    let (source, read) = (op.operands[input], projected_dims(op.maps[input])?);
    let agrees = read
        .iter()
        .zip(ir.ty(source).dims())
        .all(|(dim, size)| written.iter().zip(ir.ty(init).dims()).any(|it| it == (dim, size)));
    if !is_array(ir.ty(source)) || !agrees || read == written {
        return None;
    }
    if read.len() == written.len() {
        let order = Vec::from_iter(
            written.iter().filter_map(|dim| Some(read.iter().position(|it| it == dim)? as i64)),
        );
        return Some(Transpose::build(ir, source, init, &order).into());
    }
    let added =
        Vec::from_iter((0..).zip(&written).filter(|it| !read.contains(it.1)).map(|it| it.0));
    written
        .iter()
        .filter(|it| read.contains(it))
        .eq(&read)
        .then(|| Broadcast::build(ir, source, init, &added).into())
}

fn specialize(ir: &mut Ir, op: &StructuredOp) -> Option<Op> {
    let count = op.operands.len();
    let mut orders = vec![Vec::from_iter(0..count)];
    orders.extend((count == 3).then(|| vec![1, 0, 2]));
    let unsigned = [("cast", crate::TypeFn::to_attr(crate::TypeFn::CastUnsigned))];
    let products = [Matmul::ROW, BatchMatmul::ROW, BatchReduceMatmul::ROW];
    for order in &orders {
        for row in products.iter().chain(ROWS).filter(|row| row.operand_count() == count) {
            let has_cast =
                ir.dialects().op(row.name)?.def().props.iter().any(|it| it.name == "cast");
            let found = try_row(ir, op, row, order, &[])
                .or_else(|| if has_cast { try_row(ir, op, row, order, &unsigned) } else { None });
            if found.is_some() {
                return found;
            }
        }
    }
    let maps = [("indexing_maps", Vec::<AffineMap>::to_attr(op.maps.clone()))];
    let with_maps = products
        .iter()
        .filter(|_| count == 3)
        .find_map(|row| try_row(ir, op, row, &orders[0], &maps));
    with_maps.or_else(|| moving_op(ir, op))
}

/// Gives each `linalg.generic` the name that it has, if it has one.
#[pass(name = "linalg-specialize-generic-ops", per_scope)]
fn specialize_all(root: Op, ir: &mut Ir, _: &mut PassCx) -> Result {
    for op in Vec::<Generic>::from_iter(ir.walk_post(root).skip_isolated().of_kind()) {
        let is_plain = |it: &StructuredOp| {
            it.inits().len() == 1 && it.has_pure_body(ir) && it.index_ops(ir).is_empty()
        };
        let Some(view) = StructuredOp::of(ir, op).filter(is_plain) else { continue };
        ir.focus(op);
        if let Some(new) = specialize(ir, &view) {
            ir.replace_op(op, new);
        }
    }
    Ok(())
}
