//! Reading and writing vectors.

use xopt_arith::{Builder, IntPredicate};
use xopt_ir::prelude::*;
use xopt_ir::{Mixed, points};
use xopt_llvm_dialect::intrinsics::{MaskedLoad, MaskedStore};
use xopt_pass::prelude::*;
use xopt_scf as scf;
use xopt_vector as vector;

use crate::Bounds;
use crate::build::{
    add, alignment, concatenate, from_storage, gather, load, mixed, shuffle, split, store,
    to_storage,
};
use crate::layout::row;
use crate::view::{self, Access, View};
use crate::words::to_index;

pub(crate) fn add_rules(conversion: Conversion<'_>, bounds: Bounds) -> Conversion<'_> {
    conversion
        .rule(move |op: vector::Load, ir, cx| {
            let at =
                VectorAccess::new(ir, cx, op, op.base(ir), &op.indices(ir), op.result(ir), bounds)?;
            Ok(at.load(ir, cx))
        })
        .rule(move |op: vector::Store, ir, cx| {
            let at =
                VectorAccess::new(ir, cx, op, op.base(ir), &op.indices(ir), op.value(ir), bounds)?;
            let value = cx.value(ir, op.value(ir));
            at.store(ir, value);
            Ok(())
        })
        .rule(move |op: vector::MaskedLoad, ir, cx| {
            let at =
                VectorAccess::new(ir, cx, op, op.base(ir), &op.indices(ir), op.result(ir), bounds)?;
            let (mask, others) = (cx.value(ir, op.mask(ir)), cx.value(ir, op.pass_thru(ir)));
            let Some(address) = at.masked_address(ir, op.mask(ir), Access::Read(1)) else {
                let subscripts = at.lane_subscripts(ir);
                return Ok(at.load_lanes(ir, cx, &subscripts, mask, others));
            };
            let ty = ir.ty(others);
            let others = to_storage(ir, others);
            let stored = MaskedLoad::build(
                ir,
                address,
                mask,
                Some(others),
                alignment(ty) as i32,
                ir.ty(others),
            )
            .result(ir);
            Ok(from_storage(ir, stored, ty))
        })
        .rule(move |op: vector::MaskedStore, ir, cx| {
            let at =
                VectorAccess::new(ir, cx, op, op.base(ir), &op.indices(ir), op.value(ir), bounds)?;
            let (mask, value) = (cx.value(ir, op.mask(ir)), cx.value(ir, op.value(ir)));
            if let Some(address) = at.masked_address(ir, op.mask(ir), Access::Write(1)) {
                let stored = to_storage(ir, value);
                MaskedStore::build(ir, stored, address, mask, alignment(ir.ty(value)) as i32);
            } else {
                let subscripts = at.lane_subscripts(ir);
                at.store_lanes(ir, &subscripts, mask, value);
            }
            Ok(())
        })
        .rule(move |op: vector::Gather, ir, cx| {
            let at = VectorAccess::scattered(
                ir,
                cx,
                op.base(ir),
                &op.offsets(ir),
                op.result(ir),
                bounds,
            )?;
            let [distances, mask, others] =
                [op.indices(ir), op.mask(ir), op.pass_thru(ir)].map(|it| cx.value(ir, it));
            let subscripts = at.subscripts_at(ir, distances);
            Ok(at.load_lanes(ir, cx, &subscripts, mask, others))
        })
        .rule(move |op: vector::Scatter, ir, cx| {
            let at = VectorAccess::scattered(
                ir,
                cx,
                op.base(ir),
                &op.offsets(ir),
                op.value(ir),
                bounds,
            )?;
            let [distances, mask, value] =
                [op.indices(ir), op.mask(ir), op.value(ir)].map(|it| cx.value(ir, it));
            let subscripts = at.subscripts_at(ir, distances);
            at.store_lanes(ir, &subscripts, mask, value);
            Ok(())
        })
}

/// The first lane of a mask that is on and how many are, if it is plain that they lie together.
fn run_of_lanes(ir: &mut Ir, mask: Value, lanes: i64) -> Option<[Mixed; 2]> {
    let Some(difference) = ir.defined_by::<xopt_arith::XOrI>(mask) else {
        return Some([Mixed::Constant(0), leading_lanes(ir, mask, lanes)?]);
    };
    let [one, other] = [0, 1].map(|index| leading_lanes(ir, ir.operand(difference, index), lanes));
    let [one, other] = [one?, other?].map(|it| xopt_arith::index_value(ir, it));
    let b = Builder::new(ir);
    let [one, other] = [one, other].map(|it| b.max(it, 0, Sign::Signed));
    let first = b.min(one, other, Sign::Signed);
    Some([first.into(), b.sub(b.max(one, other, Sign::Signed), first).into()])
}

/// How many lanes of a mask are on, if it is plain that those are the first.
fn leading_lanes(ir: &mut Ir, mask: Value, lanes: i64) -> Option<Mixed> {
    if let Some(constant) = ir.defined_by::<vector::ConstantMask>(mask) {
        let &[count] = constant.bounds(ir) else { return None };
        return Some(Mixed::Constant(count));
    }
    let [count] = ir.defined_by::<vector::CreateMask>(mask)?.bounds(ir)[..] else { return None };
    Some(Builder::new(ir).min(count, lanes, Sign::Signed).into())
}

/// Where a vector lies: along the last dimensions of a memref, from `start`.
struct VectorAccess {
    view: View,
    start: Vec<Mixed>,
    /// Empty if the vector is one element of the memref.
    shape: &'static [i64],
    flat: Type,
    bounds: Bounds,
}

impl VectorAccess {
    fn new(
        ir: &mut Ir,
        cx: &mut Converter,
        op: impl Into<Op>,
        base: Value,
        start: &[Value],
        vector: Value,
        bounds: Bounds,
    ) -> Result<VectorAccess, String> {
        let element = ir.ty(base).element();
        let ty = ir.ty(vector);
        let shape = if element == ty { &[] } else { ty.dims() };
        let outer = &shape[..shape.len().saturating_sub(start.len())];
        if element != ty && element != ty.element() || outer.iter().any(|&size| size != 1) {
            return Err(format!("'{ty}' does not lie along the memref"));
        }
        let view = View::for_access(ir, cx, op, base);
        let shape = &shape[outer.len()..];
        Ok(VectorAccess { view, start: mixed(start), shape, flat: cx.ty(ty), bounds })
    }

    fn scattered(
        ir: &mut Ir,
        cx: &mut Converter,
        base: Value,
        start: &[Value],
        vector: Value,
        bounds: Bounds,
    ) -> Result<VectorAccess, String> {
        if ir.ty(base).element() != ir.ty(vector).element() {
            return Err("its elements are not those of the memref".into());
        }
        let view = View::of(ir, cx, base);
        let flat = cx.ty(ir.ty(vector));
        Ok(VectorAccess { view, start: mixed(start), shape: &[], flat, bounds })
    }

    /// `start`, with its last dimensions moved on by `steps`.
    fn moved(&self, ir: &mut Ir, steps: impl DoubleEndedIterator<Item = Mixed>) -> Vec<Mixed> {
        let mut subscripts = self.start.clone();
        for (subscript, step) in subscripts.iter_mut().rev().zip(steps.rev()) {
            *subscript = add(ir, *subscript, step);
        }
        subscripts
    }

    fn lane_subscripts(&self, ir: &mut Ir) -> Vec<Vec<Mixed>> {
        points(self.shape)
            .map(|point| self.moved(ir, point.into_iter().map(Mixed::Constant)))
            .collect()
    }

    fn subscripts_at(&self, ir: &mut Ir, distances: Value) -> Vec<Vec<Mixed>> {
        let distances = split(ir, distances);
        let subscripts = |distance| {
            let distance = Mixed::Value(to_index(ir, distance));
            self.moved(ir, [distance].into_iter())
        };
        distances.into_iter().map(subscripts).collect()
    }

    fn is_contiguous(&self) -> bool {
        self.view.strides.last().is_none_or(|&stride| stride == Mixed::Constant(1))
    }

    /// The address of each run of lanes that lie side by side, and the type of a run.
    fn runs(&self, ir: &mut Ir, access: fn(i64) -> Access) -> (Values, Type) {
        let mut outer = self.shape.to_vec();
        let length = match outer.last_mut() {
            Some(last) if self.is_contiguous() => std::mem::replace(last, 1),
            _ => 1,
        };
        let address = |point: xopt_ir::Indices| {
            let subscripts = self.moved(ir, point.into_iter().map(Mixed::Constant));
            self.view.address(ir, &subscripts, access(length), self.bounds)
        };
        let addresses: Values = points(&outer).map(address).collect();
        let run = row(self.flat.lane_count() / addresses.len(), self.flat.element());
        (addresses, run)
    }

    fn load(&self, ir: &mut Ir, cx: &Converter) -> Value {
        if self.view.element.is_vector() {
            return view::read(ir, cx, &self.view, &self.start, self.bounds)[0];
        }
        let (addresses, run) = self.runs(ir, Access::Read);
        let parts = addresses.into_iter().map(|address| load(ir, address, run)).collect();
        concatenate(ir, parts)
    }

    fn store(&self, ir: &mut Ir, value: Value) {
        if self.view.element.is_vector() {
            return view::write(ir, &[value], &self.view, &self.start, self.bounds);
        }
        let (addresses, run) = self.runs(ir, Access::Write);
        let length = run.lane_count() as i64;
        for (first, address) in (0..).step_by(run.lane_count()).zip(addresses) {
            let part = if run == self.flat {
                value
            } else {
                shuffle(ir, value, value, first..first + length)
            };
            store(ir, part, address);
        }
    }

    /// Where the lanes start, if one masked access can reach them all.
    fn masked_address(&self, ir: &mut Ir, mask: Value, access: Access) -> Option<Value> {
        if !self.view.element.is_vector() {
            let &[lanes] = self.shape else { return None };
            if !self.is_contiguous() {
                return None;
            } else if self.bounds == Bounds::Checked {
                let run = run_of_lanes(ir, mask, lanes)?;
                self.check_lanes(ir, run, access);
            }
        }
        Some(self.view.loose_address(ir, &self.start))
    }

    /// Checks the first of some lanes, and the last.
    fn check_lanes(&self, ir: &mut Ir, [first, count]: [Mixed; 2], access: Access) {
        let check = |ir: &mut Ir| {
            let end = add(ir, first, count);
            for lane in [first, add(ir, end, Mixed::Constant(-1))] {
                let subscripts = self.moved(ir, [lane].into_iter());
                self.view.address(ir, &subscripts, access, self.bounds);
            }
            Values::new()
        };
        match count {
            Mixed::Constant(..=0) => {}
            Mixed::Constant(_) => _ = check(ir),
            Mixed::Value(count) => {
                let has_any = Builder::new(ir).cmp(IntPredicate::Sgt, count, 0);
                scf::If::build(ir, has_any, &[], check);
            }
        }
    }

    fn load_lanes(
        &self,
        ir: &mut Ir,
        cx: &Converter,
        subscripts: &[Vec<Mixed>],
        mask: Value,
        others: Value,
    ) -> Value {
        let (bits, others) = (split(ir, mask), split(ir, others));
        let lane = |((subscripts, bit), other): ((&Vec<Mixed>, Value), Value)| {
            let read = |ir: &mut Ir| view::read(ir, cx, &self.view, subscripts, self.bounds);
            scf::If::build(ir, bit, &[ir.ty(other)], read)
                .otherwise(ir, |_| smallvec![other])
                .into_value(ir)
        };
        let lanes: Values = subscripts.iter().zip(bits).zip(others).map(lane).collect();
        gather(ir, &lanes)
    }

    fn store_lanes(&self, ir: &mut Ir, subscripts: &[Vec<Mixed>], mask: Value, value: Value) {
        for ((subscripts, bit), lane) in
            subscripts.iter().zip(split(ir, mask)).zip(split(ir, value))
        {
            scf::If::build(ir, bit, &[], |ir| {
                view::write(ir, &[lane], &self.view, subscripts, self.bounds);
                Values::new()
            });
        }
    }
}
