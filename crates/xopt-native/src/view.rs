//! A memref as a pointer, an offset, sizes and strides, and the ops that only rearrange those.

use xopt_arith::{CmpI, IntPredicate, Select, index};
use xopt_ir::UnrealizedCast;
use xopt_ir::prelude::*;
use xopt_memref::Mixed::{self, Constant};
use xopt_memref::{self as memref, Slice};
use xopt_pass::prelude::*;

use crate::build::{self, load, load_words, mul, offset, packed_strides, position};
use crate::layout::{Descriptor, byte_size, is_unranked};
use crate::ops::{AddressToIndex, CheckIndex, StackAllocate, pointer};
use crate::{Bounds, access};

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
}

impl View {
    /// Of an unranked memref, only the pointers and the offset are known.
    pub(crate) fn of(ir: &mut Ir, cx: &mut Converter, memref: Value) -> View {
        let (ty, mut parts) = (ir.ty(memref), cx.values(ir, &[memref]));
        if Descriptor::of(ty) == Descriptor::Unranked {
            parts = load_words(ir, parts[1], &Descriptor::Ranked(0).types());
        }
        View::from_parts(ty, &parts)
    }

    fn from_parts(ty: Type, parts: &[Value]) -> View {
        let (shape, layout) = (ty.shape().unwrap_or_default(), ty.strides());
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
        }
    }

    /// A new buffer, whose elements are packed.
    pub(crate) fn packed(ir: &mut Ir, element: Type, base: Value, sizes: Vec<Mixed>) -> View {
        let strides = packed_strides(ir, &sizes);
        View { element, allocated: base, base, offset: Constant(0), sizes, strides }
    }

    /// The values that stand for it, as a memref of type `ty`. For no rank, those of any rank.
    pub(crate) fn parts(&self, ir: &mut Ir, ty: Type) -> Values {
        if Descriptor::of(ty) == Descriptor::Bare {
            return smallvec![self.base];
        }
        let numbers =
            [self.offset].into_iter().chain(self.sizes.iter().chain(&self.strides).copied());
        let mut parts: Values = smallvec![self.allocated, self.base];
        parts.extend(numbers.map(|number| number.materialize(ir)));
        parts
    }

    /// What the result of `op` becomes, if it is this view.
    fn as_result(&self, ir: &mut Ir, op: Op) -> Values {
        let ty = ir.ty(ir.result(op, 0));
        let parts = self.parts(ir, ty);
        if !is_unranked(ty) {
            return parts;
        }
        let room = ir.at(shared_room(ir, op).unwrap_or(ir.cursor()), |ir| {
            let bytes = index(ir, 8 * parts.len() as i64);
            StackAllocate::build(ir, bytes, 8, pointer()).result(ir)
        });
        build::store_words(ir, &parts, room);
        smallvec![index(ir, self.sizes.len() as i64), room]
    }

    /// The address of an element that is about to be read or written.
    pub(crate) fn address(&self, ir: &mut Ir, indices: &[Mixed], bounds: Bounds) -> Value {
        if bounds == Bounds::Checked {
            indices.iter().enumerate().for_each(|(dim, &index)| self.check(ir, dim, index));
        }
        let position = position(ir, self.offset, indices, &self.strides);
        offset(ir, self.base, position, byte_size(self.element), true)
    }

    /// The address that subscripts lead to, in bounds or not.
    pub(crate) fn loose_address(&self, ir: &mut Ir, indices: &[Mixed]) -> Value {
        let position = position(ir, self.offset, indices, &self.strides);
        offset(ir, self.base, position, byte_size(self.element), false)
    }

    pub(crate) fn check(&self, ir: &mut Ir, dim: usize, index: Mixed) {
        if !matches!((index, self.sizes[dim]), (Constant(at), Constant(size)) if (0..size).contains(&at))
        {
            let (index, size) = (index.materialize(ir), self.sizes[dim].materialize(ir));
            CheckIndex::build(ir, index, size);
        }
    }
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
    change: impl Fn(O, &mut Ir, &mut Converter, &mut View) + Sync,
) -> impl Fn(O, &mut Ir, &mut Converter) -> Result<Values, String> + Sync {
    move |op, ir, cx| {
        let mut view = View::of(ir, cx, ir.operand(op, 0));
        change(op, ir, cx, &mut view);
        Ok(view.as_result(ir, op.into()))
    }
}

pub(crate) fn add_rules(conversion: Conversion<'_>) -> Conversion<'_> {
    let casts =
        [memref::Cast::name(), memref::MemorySpaceCast::name(), memref::AssumeAlignment::name()];
    conversion
        .rule_for(&casts, cast)
        .rule(|op: memref::DistinctObjects, ir, _| Ok(op.operands(ir)))
        .rule(|op: memref::SubView, ir, cx| {
            let kept = op.kept_dims(ir).ok_or("its dropped dimensions are unclear")?;
            reshaping(|op, ir, _, view| subview(op, ir, view, &kept))(op, ir, cx)
        })
        .rule(reshaping(|op: memref::ReinterpretCast, ir, _, view| {
            let Slice { offsets, sizes, strides } = op.slice(ir);
            (view.offset, view.sizes, view.strides) =
                (offsets[0], sizes.to_vec(), strides.to_vec());
        }))
        .rule(reshaping(|op: memref::View, ir, _, view| {
            let shape = ir.ty(op.result(ir)).shape().unwrap_or_default();
            view.base = offset(ir, view.base, Mixed::Value(op.byte_shift(ir)), 1, false);
            view.sizes = Mixed::join(shape, &op.sizes(ir)).to_vec();
            view.strides = packed_strides(ir, &view.sizes);
        }))
        .rule(reshaping(|op: memref::Transpose, ir, _, view| {
            let order = op.permutation(ir).as_permutation().unwrap_or_default();
            let permuted = |list: &[Mixed]| order.iter().map(|&dim| list[dim]).collect();
            (view.sizes, view.strides) = (permuted(&view.sizes), permuted(&view.strides));
        }))
        .rule(|op: memref::Reshape, ir, cx| {
            let rank = ir.ty(op.shape(ir)).element_count().ok_or("its rank is not known")?;
            reshaping(|op, ir, cx, view| reshape(op, ir, cx, view, rank))(op, ir, cx)
        })
        .rule(reshaping(expand_shape))
        .rule(reshaping(collapse_shape))
        .rule(dim)
        .rule(|op: memref::Rank, ir, cx| {
            Ok(match ir.ty(op.memref(ir)).rank() {
                Some(rank) => index(ir, rank as i64),
                None => cx.values(ir, &[op.memref(ir)])[0],
            })
        })
        .rule(|op: memref::ExtractAlignedPointerAsIndex, ir, cx| {
            let base = View::of(ir, cx, op.source(ir)).base;
            Ok(AddressToIndex::build(ir, base))
        })
        .rule(|op: memref::ExtractStridedMetadata, ir, cx| {
            let View { base, offset, sizes, strides, .. } = View::of(ir, cx, op.source(ir));
            let numbers = [offset].into_iter().chain(sizes).chain(strides);
            Ok(Values::from_iter([base].into_iter().chain(numbers.map(|it| it.materialize(ir)))))
        })
}

fn cast(op: Op, ir: &mut Ir, cx: &mut Converter) -> Result<Values, String> {
    let (source, to) = (ir.operand(op, 0), ir.ty(ir.result(op, 0)));
    let view = match (ir.ty(source).rank(), to.rank()) {
        (Some(_), _) => View::of(ir, cx, source),
        (None, None) => return Ok(cx.values(ir, &[source])),
        (None, Some(rank)) => {
            let descriptor = cx.values(ir, &[source])[1];
            View::from_parts(to, &load_words(ir, descriptor, &Descriptor::Ranked(rank).types()))
        }
    };
    Ok(view.as_result(ir, op))
}

fn subview(op: memref::SubView, ir: &mut Ir, view: &mut View, kept: &[usize]) {
    let Slice { offsets, sizes, strides } = op.slice(ir);
    view.offset = position(ir, view.offset, &offsets, &view.strides);
    view.sizes = kept.iter().map(|&dim| sizes[dim]).collect();
    view.strides = kept.iter().map(|&dim| mul(ir, view.strides[dim], strides[dim])).collect();
}

fn reshape(op: memref::Reshape, ir: &mut Ir, cx: &mut Converter, view: &mut View, rank: usize) {
    let shape = View::of(ir, cx, op.shape(ir));
    let size = |dim| {
        let size = access::read(ir, cx, &shape, &[Constant(dim)], Bounds::Trusted)[0];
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
                    [Constant(1), outer_stride, stride].map(|it| it.materialize(ir));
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

fn dim(op: memref::Dim, ir: &mut Ir, cx: &mut Converter) -> Result<Value, String> {
    let (source, dim) = (op.source(ir), op.index(ir));
    if ir.ty(source).rank().is_none() {
        let descriptor = cx.values(ir, &[source])[1];
        let word = build::add(ir, Mixed::Value(dim), Constant(3));
        let address = offset(ir, descriptor, word, 8, true);
        return Ok(load(ir, address, Type::INDEX));
    }
    let sizes = View::of(ir, cx, source).sizes;
    if let Some(size) = op.constant_index(ir).and_then(|dim| sizes.get(dim)) {
        return Ok(size.materialize(ir));
    }
    let mut chosen = index(ir, 0);
    for (number, size) in (0..).zip(sizes) {
        let (number, size) = (index(ir, number), size.materialize(ir));
        let is_it = CmpI::build(ir, IntPredicate::Eq, dim, number);
        chosen = Select::build(ir, is_it, size, chosen).result(ir);
    }
    Ok(chosen)
}
