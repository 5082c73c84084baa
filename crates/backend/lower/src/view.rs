//! A memref as a pointer, an offset, sizes and strides, and the elements that it leads to.

use xopt_arith::{Builder, IntPredicate, index, index_value};
use xopt_ir::Mixed::{self, Constant};
use xopt_ir::UnrealizedCast;
use xopt_ir::prelude::*;
use xopt_llvm_dialect::ptr;
use xopt_memref as memref;
use xopt_pass::prelude::*;

use crate::Bounds;
use crate::build::{
    self, concatenate, load, load_words, offset, packed_strides, position, shuffle, stack_buffer,
    store, store_words,
};
use crate::checks::require_pointer;
use crate::layout::{byte_size, is_unranked, row};
use crate::services::Service;
use crate::words::word;

/// What is done at an address.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    /// This many elements are read, of which all but the first may be out of bounds.
    Read(i64),
    /// This many elements are written.
    Write(i64),
}

#[derive(Clone)]
pub(crate) struct View {
    pub(crate) element: Type,
    /// What to free.
    pub(crate) allocated: Value,
    /// The address of position zero.
    pub(crate) base: Value,
    pub(crate) offset: Mixed,
    pub(crate) sizes: Vec<Mixed>,
    pub(crate) strides: Vec<Mixed>,
    /// Whether it is known to be all of a buffer that is live and may be written.
    pub(crate) is_safe: bool,
    /// Whether its elements are packed, and the access at hand is known to reach only those.
    pub(crate) is_in_bounds: bool,
}

impl View {
    /// The view of a ranked memref.
    pub(crate) fn of(ir: &mut Ir, cx: &mut Converter, memref: Value) -> View {
        // The name of a stack buffer is only in scope while the buffer lasts.
        let global = ir.defined_by::<memref::GetGlobal>(memref).and_then(|it| it.global(ir));
        let is_live = ir.defined_by::<memref::Alloca>(memref).is_some()
            || global.is_some_and(|it| !it.constant(ir));
        let is_safe = is_live && ir.ty(memref).layout().is_none();
        View { is_safe, ..View::from_parts(ir.ty(memref), &cx.values(ir, &[memref])) }
    }

    /// As [`View::of`], for an op that loads from it or stores to it.
    pub(crate) fn for_access(
        ir: &mut Ir,
        cx: &mut Converter,
        op: impl Into<Op>,
        memref: Value,
    ) -> View {
        let is_in_bounds =
            ir.attr(op, memref::IN_BOUNDS).is_some() && ir.ty(memref).layout().is_none();
        View { is_in_bounds, ..View::of(ir, cx, memref) }
    }

    /// As [`View::of`]. Of an unranked memref, only the pointers and the offset are known.
    pub(crate) fn of_any(ir: &mut Ir, cx: &mut Converter, memref: Value, bounds: Bounds) -> View {
        let ty = ir.ty(memref);
        if !is_unranked(ty) {
            return View::of(ir, cx, memref);
        }
        let [_, address] = unranked_parts(ir, cx, memref, bounds);
        View::from_parts(ty, &load_words(ir, address, &[ptr(), ptr(), Type::INDEX]))
    }

    pub(crate) fn from_parts(ty: Type, parts: &[Value]) -> View {
        let shape = ty.dims();
        let layout = ty.strides();
        let (offset, strides) =
            layout.as_ref().map_or((DYNAMIC, &[][..]), |it| (it.offset, &it.strides));
        let numbers = std::iter::once(&offset).chain(shape).chain(strides).enumerate();
        // Only a bare memref with no elements can have a stride that is neither fixed nor passed.
        let mut numbers = numbers.map(|(at, &fixed)| match (fixed, parts.get(2 + at)) {
            (DYNAMIC, Some(&value)) => Mixed::Value(value),
            (DYNAMIC, None) => Constant(0),
            _ => Constant(fixed),
        });
        View {
            element: ty.element(),
            allocated: parts[0],
            base: *parts.get(1).unwrap_or(&parts[0]),
            offset: numbers.next().unwrap_or(Constant(0)),
            sizes: numbers.by_ref().take(shape.len()).collect(),
            strides: numbers.collect(),
            is_safe: false,
            is_in_bounds: false,
        }
    }

    /// All of a buffer of static shape, whose elements are packed.
    pub(crate) fn whole(ir: &mut Ir, ty: Type, [allocated, base]: [Value; 2]) -> View {
        let sizes = Mixed::join(ty.dims(), &[]).to_vec();
        let element = ty.element();
        let strides = packed_strides(ir, &sizes);
        View {
            element,
            allocated,
            base,
            offset: Constant(0),
            sizes,
            strides,
            is_safe: false,
            is_in_bounds: false,
        }
    }

    pub(crate) fn descriptor(&self, ir: &mut Ir) -> Values {
        let numbers =
            [self.offset].into_iter().chain(self.sizes.iter().chain(&self.strides).copied());
        let mut parts: Values = smallvec![self.allocated, self.base];
        parts.extend(numbers.map(|number| index_value(ir, number)));
        parts
    }

    /// The values that stand for it, as a memref of type `ty`. For no rank, those of any rank.
    pub(crate) fn parts(&self, ir: &mut Ir, cx: &Converter, ty: Type) -> Values {
        if cx.types(&[ty]).len() == 1 { smallvec![self.base] } else { self.descriptor(ir) }
    }

    /// What the result of `op` becomes, if it is this view.
    pub(crate) fn as_result(&self, ir: &mut Ir, cx: &Converter, op: Op) -> Values {
        let ty = ir.ty(ir.result(op, 0));
        let parts = self.parts(ir, cx, ty);
        if !is_unranked(ty) {
            return parts;
        }
        let point = shared_slot(ir, op).unwrap_or(ir.cursor());
        let buffer = ir.at(point, |ir| stack_buffer(ir, 8 * parts.len(), 8));
        store_words(ir, &parts, buffer);
        smallvec![index(ir, self.sizes.len() as i64), buffer]
    }

    /// The address of an element that is about to be read or written.
    pub(crate) fn address(
        &self,
        ir: &mut Ir,
        indices: &[Mixed],
        access: Access,
        bounds: Bounds,
    ) -> Value {
        let position = position(ir, self.offset, indices, &self.strides);
        let size = byte_size(self.element);
        let address = offset(ir, self.base, position, size, true);
        if bounds == Bounds::Trusted {
            return address;
        }
        if self.is_in_bounds {
            self.check_is_live(ir, address, access);
            return address;
        }
        for (dim, &index) in indices.iter().enumerate() {
            self.check(ir, dim, index);
        }
        let (needed, reached) = match access {
            Access::Read(count) => (1, count),
            Access::Write(count) => (count, count),
        };
        if let Some(&first) = indices.last()
            && needed > 1
        {
            let last = build::add(ir, first, Constant(needed - 1));
            self.check(ir, indices.len() - 1, last);
        }
        if !self.is_safe || reached > needed {
            let is_write = word(ir, matches!(access, Access::Write(_)).into());
            let [bytes, reach] = [needed, reached].map(|count| word(ir, count * size as i64));
            let start = Service::Start.value(ir, &[self.allocated]);
            let count = Service::Extent.value(ir, &[self.allocated, bytes, reach, is_write]);
            Service::CheckAddress.call(ir, &[address, start, count, self.allocated, is_write]);
        }
        address
    }

    /// Checks the ends of an access that is in bounds. They pass if those of the whole view do.
    fn check_is_live(&self, ir: &mut Ir, address: Value, access: Access) {
        if self.is_safe {
            return;
        }
        let size = byte_size(self.element);
        let b = Builder::new(ir);
        let length = self.sizes.iter().fold(Constant(1), |product, &it| b.product(product, it));
        let last = b.sum(length, Constant(-1));
        // With so small a sum, the product of the sizes cannot wrap around.
        let open = Vec::from_iter(self.sizes.iter().filter(|it| matches!(it, Mixed::Value(_))));
        let fixed = self.sizes.iter().filter_map(|it| {
            if let Constant(size) = *it { Some(size.max(1).ilog2() + 1) } else { None }
        });
        let limit = 1 << (48u32.saturating_sub(fixed.sum()) / open.len().max(1) as u32);
        let sum = open.into_iter().fold(Constant(0), |sum, &it| b.sum(sum, it));
        let [sum, limit] = [index_value(ir, sum), word(ir, limit)];
        let last = offset(ir, self.base, last, size, false);

        let (Access::Read(count) | Access::Write(count)) = access;
        let [bytes, is_write] =
            [size as i64, matches!(access, Access::Write(_)).into()].map(|it| word(ir, it));
        let start = Service::Start.value(ir, &[self.allocated]);
        let extent = Service::Extent.value(ir, &[self.allocated, bytes, bytes, is_write]);
        for lane in [0, count - 1].into_iter().take(count as usize) {
            let at = offset(ir, address, Constant(lane), size, false);
            Service::CheckAddressBetween.call(
                ir,
                &[at, start, extent, self.allocated, is_write, self.base, last, sum, limit],
            );
        }
    }

    /// The lowest address that it reaches, and the bytes from there to the end of the highest element.
    pub(crate) fn span(&self, ir: &mut Ir) -> [Value; 2] {
        let size = byte_size(self.element);
        let b = Builder::new(ir);
        let mut lowest = b.value(self.offset, Type::INDEX);
        let mut length = b.index(1);
        let mut is_empty = b.value(0, Type::I1);
        for (&count, &stride) in self.sizes.iter().zip(&self.strides) {
            let count = b.value(count, Type::INDEX);
            let reach = b.mul(b.sub(count, 1), stride);
            lowest = b.add(lowest, b.min(reach, 0, Sign::Signed));
            length = b.add(length, b.max(reach, b.sub(0, reach), Sign::Signed));
            is_empty = b.or(is_empty, b.cmp(IntPredicate::Sle, count, 0));
        }
        let bytes = b.select(is_empty, 0, b.mul(length, size as i64));
        [offset(ir, self.base, lowest.into(), size, false), bytes]
    }

    /// Whether it has the sizes, strides and offset that a ranked type fixes.
    pub(crate) fn suits(&self, ir: &mut Ir, ty: Type) -> Value {
        let layout = ty.strides().expect("it is strided");
        let strides = match ty.layout() {
            Some(_) => layout.strides.into_iter().map(Constant).collect(),
            None => packed_strides(ir, &self.sizes),
        };
        let b = Builder::new(ir);
        let agree = |fixed: Mixed, actual: Mixed| {
            b.cmp(IntPredicate::Eq, if fixed == Constant(DYNAMIC) { actual } else { fixed }, actual)
        };
        let [mut is_empty, mut has_sizes] = [0, 1].map(|it| b.value(it, Type::I1));
        let mut is_laid_out = agree(Constant(layout.offset), self.offset);
        for (dim, &size) in self.sizes.iter().enumerate() {
            has_sizes = b.and(has_sizes, agree(Constant(ty.dims()[dim]), size));
            is_empty = b.or(is_empty, agree(Constant(0), size));
            let steps_well = b.or(agree(Constant(1), size), agree(strides[dim], self.strides[dim]));
            is_laid_out = b.and(is_laid_out, steps_well);
        }
        b.and(has_sizes, b.or(is_empty, is_laid_out))
    }

    /// The address that subscripts lead to, in bounds or not.
    pub(crate) fn loose_address(&self, ir: &mut Ir, indices: &[Mixed]) -> Value {
        let position = position(ir, self.offset, indices, &self.strides);
        offset(ir, self.base, position, byte_size(self.element), false)
    }

    fn check(&self, ir: &mut Ir, dim: usize, index: Mixed) {
        if !matches!((index, self.sizes[dim]), (Constant(at), Constant(size)) if (0..size).contains(&at))
        {
            let index = index_value(ir, index);
            let size = index_value(ir, self.sizes[dim]);
            Service::CheckIndex.call(ir, &[index, size]);
        }
    }
}

/// The rank, and the address of the descriptor.
pub(crate) fn unranked_parts(
    ir: &mut Ir,
    cx: &mut Converter,
    memref: Value,
    bounds: Bounds,
) -> [Value; 2] {
    let parts = cx.values(ir, &[memref]);
    if bounds == Bounds::Checked {
        require_pointer(ir, parts[1]);
    }
    [parts[0], parts[1]]
}

/// Where to make one descriptor for all the times that `op` runs, so that a loop takes no more and
/// more stack. That needs each result to be done with before the next is made.
fn shared_slot(ir: &Ir, op: Op) -> Option<Point> {
    let passes_on = |user: Op| {
        ir.has_trait(user, Trait::Terminator)
            || ir.is::<UnrealizedCast>(user)
            || !ir.regions(user).is_empty()
            || ir.result_types(user).into_iter().any(is_unranked)
    };
    if ir.users(ir.result(op, 0)).any(passes_on) {
        return None;
    }
    let is_home = |&it: &Op| ir.is::<xopt_scf::Parallel>(it) || ir.is::<xopt_func::Func>(it);
    let home = ir.ancestors(op).find(is_home)?;
    Some(Point::Start(ir.entry_block(ir.region(home, 0))?))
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
