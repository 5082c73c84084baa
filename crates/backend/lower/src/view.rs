//! A memref as a pointer, an offset, sizes and strides, and the ops that only rearrange those.

use xopt_arith::{CmpI, IntPredicate, Select, index, index_value};
use xopt_ir::Mixed::{self, Constant};
use xopt_ir::UnrealizedCast;
use xopt_ir::prelude::*;
use xopt_memref::{self as memref, Slice};
use xopt_pass::prelude::*;

use crate::build::{self, load, load_words, mul, offset, packed_strides, position};
use crate::checks::{all, any, equal, require, require_pointer};
use crate::layout::{byte_size, descriptor_parts, is_unranked};
use crate::ops::{AddressToIndex, CheckAddress, CheckIndex, Extent, StackAllocate, pointer};
use crate::{Bounds, access};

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

    /// As [`View::of`]. Of an unranked memref, only the pointers and the offset are known.
    pub(crate) fn of_any(ir: &mut Ir, cx: &mut Converter, memref: Value, bounds: Bounds) -> View {
        let ty = ir.ty(memref);
        if !is_unranked(ty) {
            return View::of(ir, cx, memref);
        }
        let [_, address] = unranked_parts(ir, cx, memref, bounds);
        View::from_parts(ty, &load_words(ir, address, &[pointer(), pointer(), Type::INDEX]))
    }

    fn from_parts(ty: Type, parts: &[Value]) -> View {
        let shape = ty.shape().unwrap_or_default();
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
        }
    }

    /// All of a buffer of static shape, whose elements are packed.
    pub(crate) fn whole(ir: &mut Ir, ty: Type, [allocated, base]: [Value; 2]) -> View {
        let sizes = Mixed::join(ty.shape().unwrap_or_default(), &[]).to_vec();
        let element = ty.element();
        let strides = packed_strides(ir, &sizes);
        View { element, allocated, base, offset: Constant(0), sizes, strides, is_safe: false }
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
    fn as_result(&self, ir: &mut Ir, cx: &Converter, op: Op) -> Values {
        let ty = ir.ty(ir.result(op, 0));
        let parts = self.parts(ir, cx, ty);
        if !is_unranked(ty) {
            return parts;
        }
        let room = ir.at(shared_room(ir, op).unwrap_or(ir.cursor()), |ir| {
            let bytes = index(ir, 8 * parts.len() as i64);
            StackAllocate::build(ir, bytes, 8, pointer(), pointer()).address(ir)
        });
        build::store_words(ir, &parts, room);
        smallvec![index(ir, self.sizes.len() as i64), room]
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
        for (dim, &index) in indices.iter().enumerate() {
            self.check(ir, dim, index);
        }
        let (needed, reached) = match access {
            Access::Read(count) => (1, count),
            Access::Write(count) => (count, count),
        };
        if let Some(&first) = indices.last().filter(|_| needed > 1) {
            let last = build::add(ir, first, Constant(needed - 1));
            self.check(ir, indices.len() - 1, last);
        }
        if !self.is_safe || reached > needed {
            let is_write = matches!(access, Access::Write(_));
            let [bytes, reach] = [needed, reached].map(|count| count * size as i64);
            let extent = Extent::build(ir, self.allocated, bytes, reach, is_write, pointer());
            CheckAddress::build(
                ir,
                address,
                extent.start(ir),
                extent.count(ir),
                self.allocated,
                is_write,
            );
        }
        address
    }

    /// Whether it has the sizes, strides and offset that a ranked type fixes.
    fn suits(&self, ir: &mut Ir, ty: Type) -> Value {
        let shape = ty.shape().unwrap_or_default();
        let layout = ty.strides().expect("it is strided");
        let agree = |ir: &mut Ir, fixed: Mixed, actual: Mixed| {
            equal(ir, if fixed == Constant(DYNAMIC) { actual } else { fixed }, actual)
        };
        let strides = match ty.layout() {
            Some(_) => layout.strides.into_iter().map(Constant).collect(),
            None => packed_strides(ir, &self.sizes),
        };
        let (mut fits, mut excuses) = (Values::new(), Values::new());
        let mut is_laid_out: Values = smallvec![agree(ir, Constant(layout.offset), self.offset)];
        for (dim, &size) in self.sizes.iter().enumerate() {
            fits.push(agree(ir, Constant(shape[dim]), size));
            excuses.push(equal(ir, size, Constant(0)));
            let ways =
                smallvec![equal(ir, size, Constant(1)), agree(ir, strides[dim], self.strides[dim])];
            is_laid_out.push(any(ir, ways));
        }
        excuses.push(all(ir, is_laid_out));
        fits.push(any(ir, excuses));
        all(ir, fits)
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
            CheckIndex::build(ir, index, size);
        }
    }
}

/// The rank, and the address of the descriptor.
fn unranked_parts(ir: &mut Ir, cx: &mut Converter, memref: Value, bounds: Bounds) -> [Value; 2] {
    let parts = cx.values(ir, &[memref]);
    if bounds == Bounds::Checked {
        require_pointer(ir, parts[1]);
    }
    [parts[0], parts[1]]
}

/// Where to make one descriptor for all the times that `op` runs, so that a loop takes no more and
/// more stack. That needs each result to be done with before the next is made.
fn shared_room(ir: &Ir, op: Op) -> Option<Point> {
    let passes_on = |user: Op| {
        ir.has_trait(user, Trait::Terminator)
            || ir.is::<UnrealizedCast>(user)
            || ir.regions(user).len()
                + ir.results(user).filter(|&it| is_unranked(ir.ty(it))).count()
                > 0
    };
    (!ir.users(ir.result(op, 0)).any(passes_on)).then_some(())?;
    let is_home = |&it: &Op| ir.is::<xopt_scf::Parallel>(it) || ir.is::<xopt_func::Func>(it);
    let home = ir.ancestors(op).find(is_home)?;
    Some(Point::Start(ir.entry_block(ir.region(home, 0))?))
}

/// The rule for an op whose result is a changed view of its first operand.
fn reshaping<O: OpKind>(
    bounds: Bounds,
    change: impl Fn(O, &mut Ir, &mut Converter, &mut View) + Sync,
) -> impl Fn(O, &mut Ir, &mut Converter) -> Result<Values, String> + Sync {
    move |op, ir, cx| {
        let mut view = View::of_any(ir, cx, ir.operand(op, 0), bounds);
        change(op, ir, cx, &mut view);
        Ok(view.as_result(ir, cx, op.into()))
    }
}

pub(crate) fn add_rules(conversion: Conversion<'_>, bounds: Bounds) -> Conversion<'_> {
    let casts =
        [memref::Cast::name(), memref::MemorySpaceCast::name(), memref::AssumeAlignment::name()];
    conversion
        .rule_for(&casts, move |op, ir, cx| Ok(cast(op, ir, cx, bounds)))
        .rule(|op: memref::DistinctObjects, ir, _| Ok(op.operands(ir)))
        .rule(move |op: memref::SubView, ir, cx| {
            let kept = op.kept_dims(ir).ok_or("its dropped dimensions are unclear")?;
            reshaping(bounds, |op, ir, _, view| subview(op, ir, view, &kept))(op, ir, cx)
        })
        .rule(reshaping(bounds, |op: memref::ReinterpretCast, ir, _, view| {
            let Slice { offsets, sizes, strides } = op.slice(ir);
            (view.offset, view.sizes, view.strides) =
                (offsets[0], sizes.to_vec(), strides.to_vec());
        }))
        .rule(reshaping(bounds, |op: memref::View, ir, _, view| {
            let shape = ir.ty(op.result(ir)).shape().unwrap_or_default();
            view.base = offset(ir, view.base, Mixed::Value(op.byte_shift(ir)), 1, false);
            view.sizes = Mixed::join(shape, &op.sizes(ir)).to_vec();
            view.strides = packed_strides(ir, &view.sizes);
        }))
        .rule(reshaping(bounds, |op: memref::Transpose, ir, _, view| {
            let order = op.permutation(ir).as_permutation().unwrap_or_default();
            let permuted = |list: &[Mixed]| order.iter().map(|&dim| list[dim]).collect();
            (view.sizes, view.strides) = (permuted(&view.sizes), permuted(&view.strides));
        }))
        .rule(move |op: memref::Reshape, ir, cx| {
            let rank = ir.ty(op.shape(ir)).element_count().ok_or("its rank is not known")?;
            reshaping(bounds, |op, ir, cx, view| reshape(op, ir, cx, view, rank, bounds))(
                op, ir, cx,
            )
        })
        .rule(reshaping(bounds, expand_shape))
        .rule(reshaping(bounds, collapse_shape))
        .rule(move |op, ir, cx| Ok(dim(op, ir, cx, bounds)))
        .rule(|op: memref::Rank, ir, cx| {
            Ok(match ir.ty(op.memref(ir)).rank() {
                Some(rank) => index(ir, rank as i64),
                None => cx.values(ir, &[op.memref(ir)])[0],
            })
        })
        .rule(move |op: memref::ExtractAlignedPointerAsIndex, ir, cx| {
            let base = View::of_any(ir, cx, op.source(ir), bounds).base;
            Ok(AddressToIndex::build(ir, base))
        })
        .rule(|op: memref::ExtractStridedMetadata, ir, cx| {
            let View { allocated, base, offset, sizes, strides, .. } =
                View::of(ir, cx, op.source(ir));
            let ty = ir.ty(ir.result(op, 0));
            let mut results = View::whole(ir, ty, [allocated, base]).parts(ir, cx, ty);
            let numbers = [offset].into_iter().chain(sizes).chain(strides);
            results.extend(numbers.map(|it| index_value(ir, it)));
            Ok(results)
        })
}

fn cast(op: Op, ir: &mut Ir, cx: &mut Converter, bounds: Bounds) -> Values {
    let source = ir.operand(op, 0);
    let to = ir.ty(ir.result(op, 0));
    let is_checked =
        bounds == Bounds::Checked && ir.cast::<memref::Cast>(op).is_some_and(|it| it.may_fail(ir));
    let view = match (ir.ty(source).rank(), to.rank()) {
        (Some(_), _) => View::of(ir, cx, source),
        (None, None) => return cx.values(ir, &[source]),
        (None, Some(wanted)) => {
            let [rank, address] = unranked_parts(ir, cx, source, bounds);
            if is_checked {
                let fits = equal(ir, Mixed::Value(rank), Constant(wanted as i64));
                require(ir, fits, &format!("the memref does not have the rank of '{to}'"));
            }
            let open = vec![DYNAMIC; wanted];
            let layout = xopt_ir::Strides { offset: DYNAMIC, strides: open.clone() }.to_attr();
            let shape = Some(&open[..]);
            let element = to.element();
            let any =
                Type::new(TypeKind::MemRef { shape, element, layout: Some(layout), space: None });
            View::from_parts(any, &load_words(ir, address, &descriptor_parts(to)))
        }
    };
    if is_checked {
        let fits = view.suits(ir, to);
        require(ir, fits, &format!("the memref does not have the sizes and strides of '{to}'"));
    }
    view.as_result(ir, cx, op)
}

fn subview(op: memref::SubView, ir: &mut Ir, view: &mut View, kept: &[usize]) {
    let Slice { offsets, sizes, strides } = op.slice(ir);
    view.offset = position(ir, view.offset, &offsets, &view.strides);
    view.sizes = kept.iter().map(|&dim| sizes[dim]).collect();
    view.strides = kept.iter().map(|&dim| mul(ir, view.strides[dim], strides[dim])).collect();
}

fn reshape(
    op: memref::Reshape,
    ir: &mut Ir,
    cx: &mut Converter,
    view: &mut View,
    rank: usize,
    bounds: Bounds,
) {
    let shape = View::of(ir, cx, op.shape(ir));
    let size = |dim| {
        let size = access::read(ir, cx, &shape, &[Constant(dim)], bounds)[0];
        Mixed::Value(access::to_index(ir, size))
    };
    view.sizes = (0..rank as i64).map(size).collect();
    view.strides = packed_strides(ir, &view.sizes);
}

fn expand_shape(op: memref::ExpandShape, ir: &mut Ir, _: &mut Converter, view: &mut View) {
    let sizes = op.sizes(ir).to_vec();
    let mut strides = vec![Constant(1); sizes.len()];
    for (group, &innermost) in op.reassociation(ir).iter().zip(&view.strides) {
        let mut stride = innermost;
        for &dim in group.iter().rev() {
            strides[dim as usize] = stride;
            stride = mul(ir, stride, sizes[dim as usize]);
        }
    }
    (view.sizes, view.strides) = (sizes, strides);
}

/// A group steps as its innermost dimension does, leaving aside those of size one.
fn collapse_shape(op: memref::CollapseShape, ir: &mut Ir, _: &mut Converter, view: &mut View) {
    let merge = |ir: &mut Ir,
                 (outer_size, outer_stride): (Mixed, Mixed),
                 (size, stride): (Mixed, Mixed)| {
        let stride = match size {
            Constant(1) => outer_stride,
            Constant(_) => stride,
            Mixed::Value(size) => {
                let [one, outer, own] =
                    [Constant(1), outer_stride, stride].map(|it| index_value(ir, it));
                let is_unit = CmpI::build(ir, IntPredicate::Eq, size, one);
                Mixed::Value(Select::build(ir, is_unit, outer, own).result(ir))
            }
        };
        (mul(ir, outer_size, size), stride)
    };
    let groups = op.reassociation(ir);
    let merged = groups.iter().filter_map(|group| {
        let dims = group.iter().map(|&dim| (view.sizes[dim as usize], view.strides[dim as usize]));
        dims.reduce(|outer, inner| merge(ir, outer, inner))
    });
    (view.sizes, view.strides) = merged.unzip();
}

fn dim(op: memref::Dim, ir: &mut Ir, cx: &mut Converter, bounds: Bounds) -> Value {
    let (source, dim) = (op.source(ir), op.index(ir));
    if ir.ty(source).rank().is_none() {
        let [rank, descriptor] = unranked_parts(ir, cx, source, bounds);
        if bounds == Bounds::Checked {
            CheckIndex::build(ir, dim, rank);
        }
        let word = build::add(ir, Mixed::Value(dim), Constant(3));
        let address = offset(ir, descriptor, word, 8, true);
        return load(ir, address, Type::INDEX);
    }
    let sizes = View::of(ir, cx, source).sizes;
    if let Some(size) = op.constant_index(ir).and_then(|dim| sizes.get(dim)) {
        return index_value(ir, *size);
    }
    if bounds == Bounds::Checked {
        let rank = index(ir, sizes.len() as i64);
        CheckIndex::build(ir, dim, rank);
    }
    let mut chosen = index(ir, 0);
    for (number, size) in (0..).zip(sizes) {
        let number = index(ir, number);
        let size = index_value(ir, size);
        let is_it = CmpI::build(ir, IntPredicate::Eq, dim, number);
        chosen = Select::build(ir, is_it, size, chosen).result(ir);
    }
    chosen
}
