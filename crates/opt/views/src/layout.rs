//! The offset, sizes and strides of a view, from those of its source.

use xopt_arith::{Builder, IntPredicate};
use xopt_ir::prelude::*;
use xopt_ir::{Mixed, MixedList};
use xopt_memref::{CollapseShape, ExpandShape, ExtractStridedMetadata, ReinterpretCast, SubView};

use crate::formula::{product, sum_of_products};

/// A memref in parts.
pub(crate) struct Layout {
    /// The buffer, as a memref of rank 0.
    pub(crate) base: Value,
    pub(crate) offset: Mixed,
    pub(crate) sizes: MixedList,
    pub(crate) strides: MixedList,
}

/// The type of the buffer of a memref.
pub(crate) fn base_type(memref: Type) -> Type {
    let element = memref.element();
    Type::new(TypeKind::MemRef {
        shape: Some(&[]),
        element,
        layout: None,
        space: memref.memory_space(),
    })
}

impl Layout {
    /// That of `length` neighbouring elements.
    pub(crate) fn row(base: Value, offset: Mixed, length: Mixed) -> Layout {
        Layout { base, offset, sizes: smallvec![length], strides: smallvec![Mixed::Constant(1)] }
    }

    /// Takes a strided memref apart, at the cursor.
    pub(crate) fn of(ir: &mut Ir, memref: Value) -> Layout {
        let ty = ir.ty(memref);
        let indices = vec![Type::INDEX; ty.rank().unwrap_or(0)];
        let parts = ExtractStridedMetadata::build(ir, memref, base_type(ty), &indices, &indices);
        let layout = Layout {
            base: parts.base_buffer(ir),
            offset: Mixed::Value(parts.offset(ir)),
            sizes: parts.sizes(ir).into_iter().map(Mixed::Value).collect(),
            strides: parts.strides(ir).into_iter().map(Mixed::Value).collect(),
        };
        layout.stated_by(ty)
    }

    /// The same, with each number that a type states as a constant.
    pub(crate) fn stated_by(mut self, ty: Type) -> Layout {
        let Some((shape, stated)) = ty.shape().zip(ty.strides()) else { return self };
        let known = [&[stated.offset], shape, &stated.strides].concat();
        let numbers =
            [&mut self.offset].into_iter().chain(&mut self.sizes).chain(&mut self.strides);
        for (number, known) in numbers.zip(known).filter(|it| it.1 != DYNAMIC) {
            *number = Mixed::Constant(known);
        }
        self
    }

    /// Builds the memref of type `ty` that has these parts.
    pub(crate) fn assemble(self, ir: &mut Ir, ty: Type) -> ReinterpretCast {
        let Layout { base, offset, sizes, strides } = self.stated_by(ty);
        let [offsets, sizes, strides] = [&[offset][..], &sizes, &strides].map(Mixed::split);
        ReinterpretCast::build(
            ir, base, &offsets.1, &sizes.1, &strides.1, &offsets.0, &sizes.0, &strides.0, ty,
        )
    }

    /// That of a subview, an expansion or a collapse, built at the cursor.
    pub(crate) fn of_view(ir: &mut Ir, op: Op) -> Option<Layout> {
        if let Some(view) = ir.cast::<SubView>(op) {
            return Layout::of_subview(ir, view);
        }
        match ir.cast::<ExpandShape>(op) {
            Some(view) => Some(Layout::of_expansion(ir, view)),
            None => Some(Layout::of_collapse(ir, ir.cast(op)?)),
        }
    }

    fn of_subview(ir: &mut Ir, op: SubView) -> Option<Layout> {
        let kept = op.kept_dims(ir)?;
        let slice = op.slice(ir);
        let source = Layout::of(ir, op.source(ir));
        let stride =
            |&dim: &usize| product(ir, op.into(), &[slice.strides[dim], source.strides[dim]]);
        let strides = kept.iter().map(stride).collect();
        let steps =
            Vec::from_iter(slice.offsets.iter().zip(&source.strides).map(|(&a, &b)| [a, b]));
        let start = [source.offset];
        let terms = Vec::from_iter([&start[..]].into_iter().chain(steps.iter().map(|it| &it[..])));
        let offset = sum_of_products(ir, op.into(), &terms);
        let sizes = kept.iter().map(|&dim| slice.sizes[dim]).collect();
        Some(Layout { base: source.base, offset, sizes, strides })
    }

    fn of_expansion(ir: &mut Ir, op: ExpandShape) -> Layout {
        let source = Layout::of(ir, op.src(ir));
        let sizes = op.sizes(ir);
        let mut strides: MixedList = smallvec![Mixed::Constant(1); sizes.len()];
        for (group, &stride) in op.reassociation(ir).iter().zip(&source.strides) {
            for (place, &dim) in group.iter().enumerate() {
                let inner = group[place + 1..].iter().map(|&dim| sizes[dim as usize]);
                strides[dim as usize] =
                    product(ir, op.into(), &Vec::from_iter(inner.chain([stride])));
            }
        }
        Layout { sizes, strides, ..source }
    }

    fn of_collapse(ir: &mut Ir, op: CollapseShape) -> Layout {
        let source = Layout::of(ir, op.src(ir));
        let is_packed = ir.ty(op.src(ir)).layout().is_none();
        let mut sizes = MixedList::new();
        let mut strides = MixedList::new();
        for group in op.reassociation(ir) {
            let dims = Vec::from_iter(group.into_iter().map(|dim| dim as usize));
            let factors = Vec::from_iter(dims.iter().map(|&dim| source.sizes[dim]));
            sizes.push(product(ir, op.into(), &factors));
            let last = dims.last().map_or(Mixed::Constant(1), |&dim| source.strides[dim]);
            strides.push(if is_packed { last } else { source.moving_stride(ir, &dims, last) });
        }
        Layout { sizes, strides, ..source }
    }

    /// The stride of the last of `dims` whose size is not one, or else `otherwise`. That of a
    /// dimension of size one means nothing, so a dynamic size is tested.
    fn moving_stride(&self, ir: &mut Ir, dims: &[usize], otherwise: Mixed) -> Mixed {
        let b = Builder::new(ir);
        dims.iter().fold(otherwise, |outer, &dim| match self.sizes[dim] {
            Mixed::Constant(1) => outer,
            Mixed::Value(size) if outer != self.strides[dim] => {
                Mixed::Value(b.select(b.cmp(IntPredicate::Eq, size, 1), outer, self.strides[dim]))
            }
            _ => self.strides[dim],
        })
    }
}
