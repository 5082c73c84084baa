//! What the ops that make and measure views do when they run.
//!
//! Only a cast can fail. Any other view that breaks its op's rules is noted as unspecified, and an
//! access through it is still held to its sizes and to its buffer.

use xopt_interp::{Datum, Execute, Machine, MemRef, Stop};
use xopt_ir::Indices;
use xopt_ir::prelude::*;

use crate::{
    AssumeAlignment, Cast, CollapseShape, Dim, DistinctObjects, ExpandShape,
    ExtractAlignedPointerAsIndex, ExtractStridedMetadata, MemorySpaceCast, Rank, ReinterpretCast,
    Reshape, SubView, Transpose, View,
};

/// Sets an op's result to a view, which is sound if it `keeps_rules` and suits the result's type.
fn set_view(
    op: impl Into<Op>,
    ir: &Ir,
    m: &mut Machine,
    view: MemRef,
    keeps_rules: bool,
) -> Result<(), Stop> {
    let result = ir.result(op, 0);
    if ir.ty(result).rank().is_some_and(|rank| rank != view.sizes.len()) {
        return m.set(result, Datum::POISON);
    }
    if !keeps_rules || !view.suits(ir.ty(result)) || view.sizes.iter().any(|&size| size < 0) {
        m.unspecified("a view does not fit its source or its type");
    }
    m.set(result, view)
}

#[interface(ops(AssumeAlignment, Cast, MemorySpaceCast))]
impl Execute for _ {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let source = m.memref(ir.operand(*self, 0))?;
        let ty = ir.ty(ir.result(*self, 0));
        if ir.cast::<Cast>(*self).is_some_and(|it| it.may_fail(ir)) && !source.suits(ty) {
            return Err(Stop::undefined(format_args!(
                "the memref does not have the sizes and strides of '{ty}'"
            )));
        }
        set_view(*self, ir, m, MemRef::clone(&source), true)
    }
}

#[interface]
impl Execute for DistinctObjects {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let all: Vec<_> = ir.operands(*self).filter_map(|it| m.memref(it).ok()).collect();
        if (0..all.len()).any(|last| all[..last].iter().any(|it| it.shares_buffer(&all[last]))) {
            m.unspecified("distinct objects share a buffer");
        }
        m.set_results(*self, m.get_all(&self.operands(ir)))
    }
}

macro_rules! slice {
    ($op:expr, $ir:expr, $m:expr) => {
        (
            $m.mixed_indices($op.static_offsets($ir), &$op.offsets($ir))?,
            $m.mixed_indices($op.static_sizes($ir), &$op.sizes($ir))?,
            $m.mixed_indices($op.static_strides($ir), &$op.strides($ir))?,
        )
    };
}

#[interface]
impl Execute for SubView {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let source = m.memref(self.source(ir))?;
        let (offsets, sizes, steps) = slice!(self, ir, m);
        let kept = self
            .kept_dims(ir)
            .ok_or_else(|| Stop::unsupported("its dropped dimensions are unclear"))?;
        let fits = (0..sizes.len()).all(|dim| {
            let first = i128::from(offsets[dim]);
            let limit = i128::from(source.sizes[dim]);
            let last = first + (i128::from(sizes[dim]) - 1) * i128::from(steps[dim]);
            sizes[dim] == 0 || (0..limit).contains(&first) && (0..limit).contains(&last)
        });
        let view = source.with_layout(
            source.unchecked_position(&offsets),
            kept.iter().map(|&dim| sizes[dim]).collect(),
            kept.iter().map(|&dim| source.strides[dim].wrapping_mul(steps[dim])).collect(),
        );
        set_view(*self, ir, m, view, fits)
    }
}

#[interface]
impl Execute for ReinterpretCast {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let source = m.memref(self.source(ir))?;
        let (offsets, sizes, strides) = slice!(self, ir, m);
        set_view(*self, ir, m, source.with_layout(offsets[0], sizes, strides), true)
    }
}

#[interface]
impl Execute for View {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let source = m.memref(self.source(ir))?;
        let result = self.result(ir);
        let mut view = source.reshaped(m.mixed_indices(ir.ty(result).dims(), &self.sizes(ir))?);
        view.base = view.base.wrapping_add(m.index(self.byte_shift(ir))?);
        view.element = ir.ty(result).element();
        set_view(*self, ir, m, view, true)
    }
}

#[interface]
impl Execute for Reshape {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let (source, shape) = (m.memref(self.source(ir))?, m.memref(self.shape(ir))?);
        m.charge(shape.element_count())?;
        let size = |dim| {
            let size = m.memory().load(&shape, shape.position(&[dim])?)?.int(0)?;
            size.to_i64().ok_or_else(|| Stop::undefined("a size does not fit an index"))
        };
        let view = source.reshaped((0..shape.sizes[0]).map(size).collect::<Result<_, _>>()?);
        let fits = view.element_count() == source.element_count();
        set_view(*self, ir, m, view, fits)
    }
}

#[interface]
impl Execute for Transpose {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let source = m.memref(self.source(ir))?;
        let order = self.permutation(ir).as_permutation().unwrap_or_default();
        let permuted = |list: &[i64]| order.iter().map(|&dim| list[dim]).collect();
        let view =
            source.with_layout(source.offset, permuted(&source.sizes), permuted(&source.strides));
        set_view(*self, ir, m, view, true)
    }
}

#[interface]
impl Execute for ExpandShape {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let source = m.memref(self.src(ir))?;
        let sizes = m.mixed_indices(self.static_output_shape(ir), &self.output_shape(ir))?;
        let mut strides: Indices = smallvec![1; sizes.len()];
        let mut fits = true;
        for (from, group) in self.reassociation(ir).iter().enumerate() {
            let mut inner = 1i64;
            for &dim in group.iter().rev() {
                strides[dim as usize] = source.strides[from].wrapping_mul(inner);
                inner = inner.saturating_mul(sizes[dim as usize]);
            }
            fits &= inner == source.sizes[from];
        }
        set_view(*self, ir, m, source.with_layout(source.offset, sizes, strides), fits)
    }
}

#[interface]
impl Execute for CollapseShape {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let source = m.memref(self.src(ir))?;
        let mut sizes = Indices::new();
        let mut strides = Indices::new();
        let mut is_contiguous = true;
        for group in self.reassociation(ir) {
            let dims = group
                .iter()
                .rev()
                .map(|&dim| (source.sizes[dim as usize], source.strides[dim as usize]));
            let moving = dims.clone().filter(|&(size, _)| size != 1);
            let stride = moving.clone().chain(dims).next().map_or(1, |(_, stride)| stride);
            let mut inner = 1i64;
            for (size, step) in moving {
                is_contiguous &= step == stride.wrapping_mul(inner);
                inner = inner.wrapping_mul(size);
            }
            sizes.push(inner);
            strides.push(stride);
        }
        let view = source.with_layout(source.offset, sizes, strides);
        set_view(*self, ir, m, view, is_contiguous)
    }
}

#[interface]
impl Execute for Dim {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let source = m.memref(self.source(ir))?;
        let dim = m.index(self.index(ir))?;
        let size = usize::try_from(dim).ok().and_then(|dim| source.sizes.get(dim));
        let size =
            size.ok_or_else(|| Stop::undefined(format_args!("there is no dimension {dim}")))?;
        m.set(self.result(ir), Datum::index(*size))
    }
}

#[interface]
impl Execute for Rank {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        m.set(self.result(ir), Datum::index(m.memref(self.memref(ir))?.sizes.len() as i64))
    }
}

#[interface]
impl Execute for ExtractAlignedPointerAsIndex {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        m.unspecified("it takes the address of a buffer");
        let address = m.memory().address(&*m.memref(self.source(ir))?);
        m.set(self.aligned_pointer(ir), address.map_or(Datum::POISON, Datum::index))
    }
}

#[interface]
impl Execute for ExtractStridedMetadata {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let source = m.memref(self.source(ir))?;
        // Where a stride leads nowhere, the one in the type may differ from the one computed.
        let fixed = ir.ty(self.source(ir)).strides().map(|it| it.strides).unwrap_or_default();
        let stated = |(&actual, fixed)| if fixed == DYNAMIC { actual } else { fixed };
        let strides = source.strides.iter().zip(fixed).map(stated);
        let numbers =
            [source.offset].into_iter().chain(source.sizes.iter().copied()).chain(strides);
        if source.element_count() == 0 && self.strides(ir).iter().any(|&it| ir.is_used(it)) {
            m.unspecified("it takes the strides of an empty memref");
        }
        let base = source.with_layout(0, Indices::new(), Indices::new());
        m.set_results(*self, std::iter::once(base.into()).chain(numbers.map(Datum::index)))
    }
}
