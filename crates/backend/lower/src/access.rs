//! Reading and writing single elements.

use xopt_arith::{Bitcast, CmpI, IndexCast, IntPredicate, index, index_value};
use xopt_ir::Mixed;
use xopt_ir::prelude::*;
use xopt_memref::{self as memref};
use xopt_pass::prelude::*;

use crate::Bounds;
use crate::build::{
    concatenate, do_while, from_storage, load, load_words, offset, shuffle, store, store_words,
    to_storage,
};
use crate::checks::{equal, require};
use crate::layout::{row, storage_type};
use crate::ops::{CompareExchange, Prefetch};
use crate::view::{Access, View};

pub(crate) fn add_rules(conversion: Conversion<'_>, bounds: Bounds) -> Conversion<'_> {
    conversion
        .rule(move |op: memref::Load, ir, cx| {
            let view = View::of(ir, cx, op.memref(ir));
            Ok(read(ir, cx, &view, &mixed(&op.indices(ir)), bounds))
        })
        .rule(move |op: memref::Store, ir, cx| {
            let view = View::of(ir, cx, op.memref(ir));
            let parts = cx.values(ir, &[op.value(ir)]);
            write(ir, &parts, &view, &mixed(&op.indices(ir)), bounds);
            Ok(())
        })
        .rule(|op: memref::Prefetch, ir, cx| {
            let address =
                View::of(ir, cx, op.memref(ir)).loose_address(ir, &mixed(&op.indices(ir)));
            Ok(Prefetch::build(
                ir,
                address,
                op.is_write(ir),
                op.locality_hint(ir),
                op.is_data_cache(ir),
            ))
        })
        .rule(move |op: memref::CopyOp, ir, cx| {
            if ir.operand_types(op).iter().any(|ty| ty.rank().is_none()) {
                return Err("its rank is not known".into());
            }
            let (from, to) = (View::of(ir, cx, op.source(ir)), View::of(ir, cx, op.target(ir)));
            for (&a, &b) in from.sizes.iter().zip(&to.sizes) {
                if bounds == Bounds::Checked && a != b {
                    let agree = equal(ir, a, b);
                    require(ir, agree, "the sizes of the two memrefs differ");
                }
            }
            copy(ir, cx, [&from, &to], bounds);
            Ok(())
        })
        .rule(move |op: memref::AtomicRmw, ir, cx| {
            let (kind, value) = (op.kind(ir), op.value(ir));
            check_atomic(ir.ty(value))?;
            let view = View::of(ir, cx, op.memref(ir));
            let address = view.address(ir, &mixed(&op.indices(ir)), Access::Write(1), bounds);
            Ok(update(ir, address, ir.ty(value), |ir, old| {
                kind.combine(ir, old, value).unwrap_or(value)
            }))
        })
        .rule(move |op: memref::GenericAtomicRmw, ir, cx| {
            let ty = check_atomic(ir.ty(op.result(ir)))?;
            let body = ir.only_block(op.atomic_body(ir)).ok_or("its body is not one block")?;
            let view = View::of(ir, cx, op.memref(ir));
            let address = view.address(ir, &mixed(&op.indices(ir)), Access::Write(1), bounds);
            Ok(update(ir, address, ty, |ir, old| cx.inline(ir, body, &[old])[0]))
        })
}

pub(crate) fn mixed(indices: &[Value]) -> Vec<Mixed> {
    indices.iter().copied().map(Mixed::Value).collect()
}

pub(crate) fn to_index(ir: &mut Ir, int: Value) -> Value {
    if ir.ty(int) == Type::INDEX { int } else { IndexCast::build(ir, int, Type::INDEX).result(ir) }
}

/// The parts of an element.
pub(crate) fn read(
    ir: &mut Ir,
    cx: &Converter,
    view: &View,
    indices: &[Mixed],
    bounds: Bounds,
) -> Values {
    let address = view.address(ir, indices, Access::Read(1), bounds);
    let Some((lanes, rows)) = padded_rows(ir, view.element, address) else {
        return load_words(ir, address, &cx.types(&[view.element]));
    };
    let ty = row(lanes, cx.ty(view.element).element());
    let rows = rows.into_iter().map(|address| load(ir, address, ty)).collect();
    smallvec![concatenate(ir, rows)]
}

/// For a vector element with gaps between its rows: their length, and where each is.
fn padded_rows(ir: &mut Ir, element: Type, address: Value) -> Option<(usize, Values)> {
    let (lanes, bytes) = element.row_layout()?;
    let count = element.lane_count() / lanes;
    if count == 1 || lanes.is_power_of_two() {
        return None;
    }
    let start = |row| offset(ir, address, Mixed::Constant(row), bytes, true);
    Some((lanes, (0..count as i64).map(start).collect()))
}

pub(crate) fn write(ir: &mut Ir, parts: &[Value], view: &View, indices: &[Mixed], bounds: Bounds) {
    let address = view.address(ir, indices, Access::Write(1), bounds);
    let Some((lanes, rows)) = padded_rows(ir, view.element, address) else {
        return store_words(ir, parts, address);
    };
    for (first, address) in (0..).step_by(lanes).zip(rows) {
        let row = shuffle(ir, parts[0], parts[0], first..first + lanes as i64);
        store(ir, row, address);
    }
}

/// Copies the elements that the first view has to the second.
pub(crate) fn copy(ir: &mut Ir, cx: &Converter, [from, to]: [&View; 2], bounds: Bounds) {
    ir.at(ir.cursor(), |ir| {
        let zero = index(ir, 0);
        let one = index(ir, 1);
        let mut point = Vec::new();
        for size in &from.sizes {
            let size = index_value(ir, *size);
            let each = xopt_scf::For::build(ir, zero, size, one, &[], |_, _, _| Values::new());
            point.push(Mixed::Value(each.induction_var(ir)));
            ir.set_cursor(Point::Start(each.body(ir)));
        }
        let parts = read(ir, cx, from, &point, bounds);
        write(ir, &parts, to, &point, bounds);
    });
}

fn check_atomic(ty: Type) -> Result<Type, String> {
    ty.width()
        .filter(|&width| width <= 64)
        .map(|_| ty)
        .ok_or(format!("'{ty}' is wider than 64 bits"))
}

/// Replaces a number in memory by what `change` makes of it, in one step, and returns the old one.
fn update(
    ir: &mut Ir,
    address: Value,
    ty: Type,
    change: impl FnOnce(&mut Ir, Value) -> Value,
) -> Value {
    let bits = Type::int(ty.width().unwrap_or(64));
    let reinterpret = |ir: &mut Ir, value: Value, to: Type| {
        if ir.ty(value) == to { value } else { Bitcast::build(ir, value, to).result(ir) }
    };
    let decode = |ir: &mut Ir, word: Value| {
        let narrow = from_storage(ir, word, bits);
        reinterpret(ir, narrow, ty)
    };
    // Exchanging zero for zero is a read that cannot race.
    let zero = xopt_arith::constant(ir, storage_type(bits), 0);
    let first = CompareExchange::build(ir, address, zero, zero).found(ir);
    let last = do_while(ir, &[first], |ir, seen| {
        let old = decode(ir, seen[0]);
        let new = change(ir, old);
        let new = reinterpret(ir, new, bits);
        let new = to_storage(ir, new);
        let found = CompareExchange::build(ir, address, seen[0], new).found(ir);
        (CmpI::build(ir, IntPredicate::Ne, found, seen[0]).result(ir), smallvec![found])
    });
    decode(ir, last[0])
}
