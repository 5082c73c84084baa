//! Reading and writing single elements.

use xopt_arith::{Builder, IntPredicate, index, index_value};
use xopt_ir::Mixed;
use xopt_ir::prelude::*;
use xopt_llvm_dialect::{self as llvm, AtomicOrdering, intrinsics as intr};
use xopt_memref as memref;
use xopt_pass::prelude::*;

use crate::Bounds;
use crate::build::{do_while, mixed};
use crate::checks::require_equal;
use crate::layout::storage_type;
use crate::view::{Access, View, read, write};

pub(crate) fn add_rules(conversion: Conversion<'_>, bounds: Bounds) -> Conversion<'_> {
    conversion
        .rule(move |op: memref::Load, ir, cx| {
            let view = View::for_access(ir, cx, op, op.memref(ir));
            Ok(read(ir, cx, &view, &mixed(&op.indices(ir)), bounds))
        })
        .rule(move |op: memref::Store, ir, cx| {
            let view = View::for_access(ir, cx, op, op.memref(ir));
            let parts = cx.values(ir, &[op.value(ir)]);
            write(ir, &parts, &view, &mixed(&op.indices(ir)), bounds);
            Ok(())
        })
        .rule(|op: memref::Prefetch, ir, cx| {
            let address =
                View::of(ir, cx, op.memref(ir)).loose_address(ir, &mixed(&op.indices(ir)));
            let [rw, locality, cache] =
                [op.is_write(ir).into(), op.locality_hint(ir), op.is_data_cache(ir).into()];
            Ok(intr::Prefetch::build(ir, address, rw, locality, cache))
        })
        .rule(move |op: memref::CopyOp, ir, cx| {
            if ir.operand_types(op).iter().any(|ty| ty.rank().is_none()) {
                return Err("its rank is not known".into());
            }
            let [from, to] = [op.source(ir), op.target(ir)].map(|it| View::of(ir, cx, it));
            for (&a, &b) in from.sizes.iter().zip(&to.sizes) {
                if bounds == Bounds::Checked {
                    require_equal(ir, a, b, "the sizes of the two memrefs differ");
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
    if ty.width() <= Some(64) { Ok(ty) } else { Err(format!("'{ty}' is wider than 64 bits")) }
}

/// In one step, reads an integer and, if it is `expected`, writes `new`. Gives what it read.
fn compare_exchange(ir: &mut Ir, address: Value, expected: Value, new: Value) -> Value {
    let both = llvm::CmpXchg::build(
        ir,
        address,
        expected,
        new,
        AtomicOrdering::AcqRel,
        AtomicOrdering::Monotonic,
    );
    llvm::ExtractValue::build(ir, both, &[0]).result(ir)
}

/// Replaces a number in memory by what `change` makes of it, in one step, and returns the old one.
fn update(
    ir: &mut Ir,
    address: Value,
    ty: Type,
    change: impl FnOnce(&mut Ir, Value) -> Value,
) -> Value {
    let bits = Type::int(ty.width().unwrap_or(64));
    let decode = |ir: &mut Ir, word: Value| {
        let b = Builder::new(ir);
        b.bitcast(b.cast(word, bits, Sign::Unsigned), ty)
    };
    // Exchanging zero for zero is a read that cannot race.
    let zero = xopt_arith::constant(ir, storage_type(bits), 0);
    let first = compare_exchange(ir, address, zero, zero);
    let last = do_while(ir, &[first], |ir, seen| {
        let old = decode(ir, seen[0]);
        let new = change(ir, old);
        let b = Builder::new(ir);
        let new = b.cast(b.bitcast(new, bits), storage_type(bits), Sign::Unsigned);
        let found = compare_exchange(ir, address, seen[0], new);
        (Builder::new(ir).cmp(IntPredicate::Ne, found, seen[0]), smallvec![found])
    });
    decode(ir, last[0])
}
