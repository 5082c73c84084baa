//! Vectors to and from memory, a row at a time.

use xopt_ir::prelude::*;
use xopt_ir::{Mixed, points};
use xopt_llvm_dialect::{self as llvm, intrinsics as intr};
use xopt_pass::Conversion;
use xopt_vector::{Gather, Load, MaskedLoad, MaskedStore, Scatter, Store, TypeCast};

use crate::builder::{Builder, rule};
use crate::descriptor::{MemRef, View};
use crate::memref::set_hints;
use crate::rows::rows_of;
use crate::types::is_fully_static;

pub(super) fn rules(conversion: Conversion, is_aligned: bool) -> Conversion {
    conversion
        .rule(rule(type_cast))
        .rule(rule(move |op: Load, b| {
            let access = Access::of_rows(op.base(b), &op.indices(b), op.result(b), is_aligned, b)?;
            Ok(b.of_rows(b.result_type(), |b, position, ty| {
                let address = access.row_address(position, b);
                let load = llvm::Load::build(b, address, ty);
                access.align(load.into(), position, b);
                load.result(b)
            }))
        }))
        .rule(rule(move |op: Store, b| {
            let access = Access::of_rows(op.base(b), &op.indices(b), op.value(b), is_aligned, b)?;
            for_each_row([op.value(b)], b, |b, position, [row]| {
                let address = access.row_address(position, b);
                let store = llvm::Store::build(b, row, address);
                access.align(store.into(), position, b);
            });
            Ok(())
        }))
        .rule(rule(move |op: MaskedLoad, b| {
            let access = Access::of_rows(op.base(b), &op.indices(b), op.result(b), is_aligned, b)?;
            let operands = [op.mask(b), op.pass_thru(b)].map(|it| b.lowered(it));
            Ok(b.of_rows(b.result_type(), |b, position, ty| {
                let [mask, rest] = operands.map(|it| b.extract(it, position));
                let address = access.row_address(position, b);
                intr::MaskedLoad::build(
                    b,
                    address,
                    mask,
                    Some(rest),
                    access.alignment_at(position),
                    ty,
                )
                .result(b)
            }))
        }))
        .rule(rule(move |op: MaskedStore, b| {
            let access = Access::of_rows(op.base(b), &op.indices(b), op.value(b), is_aligned, b)?;
            for_each_row([op.value(b), op.mask(b)], b, |b, position, [row, mask]| {
                let address = access.row_address(position, b);
                intr::MaskedStore::build(b, row, address, mask, access.alignment_at(position));
            });
            Ok(())
        }))
        .rule(rule(|op: Gather, b| {
            let access = Access::new(op.base(b), &op.offsets(b), b)?;
            let start = access.memref.address(b, &access.indices);
            let operands = [op.indices(b), op.mask(b), op.pass_thru(b)].map(|it| b.lowered(it));
            Ok(b.of_rows(b.result_type(), |b, position, ty| {
                let [indices, mask, rest] = operands.map(|it| b.extract(it, position));
                let addresses = access.lane_addresses(start, indices, b);
                intr::MaskedGather::build(b, addresses, mask, &[rest], access.alignment, ty)
                    .result(b)
            }))
        }))
        .rule(rule(|op: Scatter, b| {
            let access = Access::new(op.base(b), &op.offsets(b), b)?;
            let start = access.memref.address(b, &access.indices);
            for_each_row(
                [op.value(b), op.indices(b), op.mask(b)],
                b,
                |b, _, [row, indices, mask]| {
                    let addresses = access.lane_addresses(start, indices, b);
                    intr::MaskedScatter::build(b, row, addresses, mask, access.alignment);
                },
            );
            Ok(())
        }))
}

fn type_cast(op: TypeCast, b: &mut Builder) -> Result<Value, String> {
    let ty = b.ty(op.result(b));
    let source = b.memref(op.memref(b));
    if !is_fully_static(ty) {
        return Err("its result has a dynamic layout".into());
    }
    let start = source.start(b);
    Ok(View { allocated: source.allocated(b), ..View::at(start, ty) }.pack(b, ty))
}

/// Visits the rows of some vectors of one shape.
fn for_each_row<const N: usize>(
    vectors: [Value; N],
    b: &mut Builder,
    mut visit: impl FnMut(&mut Builder, &[i64], [Value; N]),
) {
    let vectors = vectors.map(|it| b.lowered(it));
    for position in points(&rows_of(b.ty(vectors[0])).0) {
        let rows = vectors.map(|it| b.extract(it, &position));
        visit(b, &position, rows);
    }
}

/// Where an access begins.
struct Access {
    memref: MemRef,
    indices: Vec<Mixed>,
    /// Of the first row.
    alignment: i32,
    /// Of any element.
    element_alignment: i32,
}

impl Access {
    fn new(base: Value, indices: &[Value], b: &mut Builder) -> Result<Access, String> {
        let memref = b.memref(base);
        let element = rows_of(memref.element(b)).1;
        let element_alignment = alignment_of(element, b);
        let given = b.attr(b.op, "alignment").and_then(Attr::as_i64);
        let alignment = given.map_or(element_alignment, |it| it.min(1 << 30) as i32);
        Ok(Access { memref, indices: b.lowered_indices(indices), alignment, element_alignment })
    }

    /// An access to lanes that lie side by side.
    fn of_rows(
        base: Value,
        indices: &[Value],
        vector: Value,
        is_aligned: bool,
        b: &mut Builder,
    ) -> Result<Access, String> {
        let ty = b.ty(base);
        let vector = b.ty(vector);
        let row = rows_of(b.lowered_type(vector)).1;
        if !ty.element().is_vector() && vector.lane_count() > 1 {
            if !row.element().width().is_none_or(|width| width >= 8 && width.is_power_of_two()) {
                return Err("LLVM packs such lanes closer than the elements of a buffer".into());
            }
            if vector.dims().len() > ty.dims().len() {
                return Err("the vector has more dimensions than the memref".into());
            }
            if row.dims() != [1] && ty.strides().is_none_or(|it| it.strides.last() != Some(&1)) {
                return Err("the innermost stride is not 1".into());
            }
        }
        let mut access = Access::new(base, indices, b)?;
        if is_aligned && b.attr(b.op, "alignment").is_none() {
            access.alignment = alignment_of(row, b);
        }
        Ok(access)
    }

    fn row_address(&self, position: &[i64], b: &mut Builder) -> Value {
        if self.memref.ty.element().is_vector() && !position.is_empty() {
            let element = self.memref.address(b, &self.indices);
            let path = Vec::from_iter([&[0], position].concat().into_iter().map(Mixed::Constant));
            return b.gep(element, self.memref.element(b), &path);
        }
        let mut indices = self.indices.clone();
        for (index, &row) in indices.iter_mut().rev().skip(1).zip(position.iter().rev()) {
            *index = b.sum(*index, Mixed::Constant(row));
        }
        self.memref.address(b, &indices)
    }

    fn alignment_at(&self, position: &[i64]) -> i32 {
        if position.iter().all(|&it| it == 0) {
            self.alignment
        } else {
            self.alignment.min(self.element_alignment)
        }
    }

    fn align(&self, access: Op, position: &[i64], b: &mut Builder) {
        set_hints(access, b);
        b.set_attr(access, "alignment", i64::to_attr(self.alignment_at(position).into()));
    }

    /// The address of each element that lies so many steps from `start`, in the innermost dimension.
    fn lane_addresses(&self, start: Value, mut steps: Value, b: &mut Builder) -> Value {
        let stride = match self.indices.len() {
            0 => Mixed::Constant(1),
            rank => self.memref.stride(b, rank - 1),
        };
        if stride != Mixed::Constant(1) {
            let ty = b.ty(steps).with_element(b.index);
            let wide = b.resize(steps, ty, Sign::Signed);
            let stride = b.index_value(stride);
            let strides = b.splat(stride, ty);
            steps = b.binary::<llvm::Mul>(wide, strides);
        }
        let addresses = b.gep(start, self.memref.element(b), &[Mixed::Value(steps)]);
        let ty = b.ty(steps).with_element(b.ty(start));
        b.set_type(addresses, ty);
        addresses
    }
}

fn alignment_of(ty: Type, b: &Builder) -> i32 {
    llvm::DataLayout::at(b, b.op).align_of(ty).unwrap_or(1).min(1 << 30) as i32
}
