//! Memrefs as MLIR's descriptors. A ranked one is
//!
//! ```text
//! struct { T *allocated; T *aligned; index offset; index sizes[rank]; index strides[rank]; }
//! ```
//!
//! and an unranked one is `struct { index rank; void *ranked; }`. Element `(i, j)` is at
//! `aligned[offset + i * strides[0] + j * strides[1]]`.
//!
//! Invariant: a descriptor holds every number, even those that its type states.

use xopt_ir::Mixed::{self, Constant};
use xopt_ir::prelude::*;
use xopt_llvm_dialect::{self as llvm, intrinsics as intr};

use crate::builder::Builder;
use crate::types::pointer_into;

pub(crate) const ALLOCATED: i64 = 0;
pub(crate) const ALIGNED: i64 = 1;
pub(crate) const OFFSET: i64 = 2;
const SIZES: i64 = 3;
const STRIDES: i64 = 4;

/// A lowered memref. What its type states is read from there, and the rest from its descriptor.
#[derive(Clone, Copy, Debug)]
pub struct MemRef {
    /// The type that it had.
    pub ty: Type,
    /// What it has become.
    pub descriptor: Value,
}

/// All that is in a ranked descriptor.
#[derive(Clone, Debug)]
pub struct View {
    /// What `free` takes.
    pub allocated: Value,
    /// What the offset counts from.
    pub aligned: Value,
    /// In elements, as are the strides.
    pub offset: Mixed,
    /// One for each dimension.
    pub sizes: Vec<Mixed>,
    /// One for each dimension.
    pub strides: Vec<Mixed>,
}

impl Builder<'_, '_> {
    /// What a memref has become.
    pub fn memref(&mut self, value: Value) -> MemRef {
        MemRef { ty: self.ty(value), descriptor: self.lowered(value) }
    }

    /// The strides of a dense buffer of these sizes.
    pub fn dense_strides(&mut self, sizes: &[Mixed]) -> Vec<Mixed> {
        let mut strides = vec![Constant(1); sizes.len()];
        for dim in (1..sizes.len()).rev() {
            strides[dim - 1] = self.product(strides[dim], sizes[dim]);
        }
        strides
    }
}

/// Where the scalars of a descriptor are, in the order that they are passed to a function.
pub(crate) fn positions(memref: Type) -> Vec<Vec<i64>> {
    let Some(rank) = memref.rank() else { return vec![vec![0], vec![1]] };
    let list = |field| (0..rank as i64).map(move |dim| vec![field, dim]);
    [ALLOCATED, ALIGNED, OFFSET]
        .map(|it| vec![it])
        .into_iter()
        .chain(list(SIZES))
        .chain(list(STRIDES))
        .collect()
}

fn stated_or(stated: i64, otherwise: impl FnOnce() -> Mixed) -> Mixed {
    if stated == DYNAMIC { otherwise() } else { Constant(stated) }
}

impl View {
    /// The view that a pointer stands for, if its type states all the rest.
    pub fn at(pointer: Value, ty: Type) -> View {
        let layout = ty.strides().expect("a lowered memref is strided");
        let constants = |list: &[i64]| list.iter().copied().map(Constant).collect();
        let offset = Constant(layout.offset);
        View {
            allocated: pointer,
            aligned: pointer,
            offset,
            sizes: constants(ty.dims()),
            strides: constants(&layout.strides),
        }
    }

    /// The descriptor of a ranked memref of type `ty`, whose own numbers take precedence.
    pub fn pack(&self, b: &mut Builder, ty: Type) -> Value {
        let layout = ty.strides().expect("a lowered memref is strided");
        let stated = [&[layout.offset], ty.dims(), &layout.strides].concat();
        let given = [&[self.offset], &self.sizes[..], &self.strides].concat();
        let mut scalars = vec![self.allocated, self.aligned];
        for (stated, given) in stated.into_iter().zip(given) {
            scalars.push(b.index_value(stated_or(stated, || given)));
        }
        MemRef::of_scalars(b, ty, &scalars).descriptor
    }
}

impl MemRef {
    /// One from the scalars of its descriptor.
    pub(crate) fn of_scalars(b: &mut Builder, ty: Type, scalars: &[Value]) -> MemRef {
        let mut descriptor = b.emit::<llvm::Poison>(&[], b.lowered_type(ty));
        for (position, &scalar) in positions(ty).iter().zip(scalars) {
            descriptor = b.insert(descriptor, position, scalar);
        }
        MemRef { ty, descriptor }
    }

    pub(crate) fn pointer_type(self) -> Type {
        pointer_into(self.ty).expect("a lowered memref has an address space")
    }

    /// What its elements have become.
    pub fn element(self, b: &Builder) -> Type {
        b.lowered_type(self.ty.element())
    }

    /// How many dimensions it has.
    pub fn rank(self, b: &mut Builder) -> Mixed {
        match self.ty.rank() {
            Some(rank) => Constant(rank as i64),
            None => Mixed::Value(b.extract(self.descriptor, &[0])),
        }
    }

    /// The pointer that `free` takes.
    pub fn allocated(self, b: &mut Builder) -> Value {
        self.field(b, ALLOCATED, self.pointer_type())
    }

    /// The pointer that the offset counts from.
    pub fn aligned(self, b: &mut Builder) -> Value {
        self.field(b, ALIGNED, self.pointer_type())
    }

    /// How many elements lie before the first.
    pub fn offset(self, b: &mut Builder) -> Mixed {
        stated_or(self.ty.strides().map_or(DYNAMIC, |it| it.offset), || {
            Mixed::Value(self.field(b, OFFSET, b.index))
        })
    }

    /// The size of a dimension of a ranked one.
    pub fn size(self, b: &mut Builder, dim: usize) -> Mixed {
        stated_or(self.ty.dims()[dim], || {
            Mixed::Value(b.extract(self.descriptor, &[SIZES, dim as i64]))
        })
    }

    /// The stride of a dimension of a ranked one.
    pub fn stride(self, b: &mut Builder, dim: usize) -> Mixed {
        let stated = self.ty.strides().map_or(DYNAMIC, |it| it.strides[dim]);
        stated_or(stated, || Mixed::Value(b.extract(self.descriptor, &[STRIDES, dim as i64])))
    }

    /// The sizes of a ranked one.
    pub fn sizes(self, b: &mut Builder) -> Vec<Mixed> {
        (0..self.ty.dims().len()).map(|dim| self.size(b, dim)).collect()
    }

    /// All that is known of a ranked one.
    pub fn view(self, b: &mut Builder) -> View {
        View {
            allocated: self.allocated(b),
            aligned: self.aligned(b),
            offset: self.offset(b),
            sizes: self.sizes(b),
            strides: (0..self.ty.dims().len()).map(|dim| self.stride(b, dim)).collect(),
        }
    }

    /// The address of its first element.
    pub fn start(self, b: &mut Builder) -> Value {
        let aligned = self.aligned(b);
        match self.offset(b) {
            Constant(0) => aligned,
            offset => b.gep(aligned, self.element(b), &[offset]),
        }
    }

    /// The address of an element of a ranked one.
    pub fn address(self, b: &mut Builder, indices: &[Mixed]) -> Value {
        let start = self.start(b);
        let mut position = Constant(0);
        for (dim, &index) in indices.iter().enumerate() {
            let stride = self.stride(b, dim);
            let step = b.product(index, stride);
            position = b.sum(position, step);
        }
        if position == Constant(0) { start } else { b.gep(start, self.element(b), &[position]) }
    }

    fn field(self, b: &mut Builder, field: i64, ty: Type) -> Value {
        if self.ty.rank().is_some() {
            return b.extract(self.descriptor, &[field]);
        }
        let address = self.field_address(b, field);
        b.load(address, ty)
    }

    /// A ranked descriptor of any rank: its last field stands for the sizes and then the strides.
    fn any_rank(self, b: &Builder) -> Type {
        llvm::structure(&[
            self.pointer_type(),
            self.pointer_type(),
            b.index,
            llvm::array(0, b.index),
        ])
    }

    /// Where a field of an unranked one is.
    pub(crate) fn field_address(self, b: &mut Builder, field: i64) -> Value {
        let ranked = b.extract(self.descriptor, &[1]);
        if field == 0 {
            ranked
        } else {
            b.gep(ranked, self.any_rank(b), &[Constant(0), Constant(field)])
        }
    }

    /// Where an item of the sizes and then the strides of an unranked one is.
    pub(crate) fn number_address(self, b: &mut Builder, item: Mixed) -> Value {
        let ranked = b.extract(self.descriptor, &[1]);
        b.gep(ranked, self.any_rank(b), &[Constant(0), Constant(SIZES), item])
    }

    /// The bytes in a ranked descriptor of some rank, in the same address space.
    pub(crate) fn ranked_bytes(self, b: &mut Builder, rank: Mixed) -> Value {
        let numbers = b.sum(rank, rank);
        b.byte_offset(self.any_rank(b), &[Constant(0), Constant(SIZES), numbers])
    }

    /// An unranked descriptor of it. That of a ranked one points to a copy on the stack.
    pub(crate) fn unranked(self, b: &mut Builder) -> Value {
        let Some(rank) = self.ty.rank() else { return self.descriptor };
        let ranked = b.spill(self.descriptor);
        let rank = b.index_value(Constant(rank as i64));
        b.structure(&[rank, ranked])
    }
}

/// Room on the stack for a ranked descriptor.
pub(crate) fn stack_bytes(b: &mut Builder, bytes: Value) -> Value {
    llvm::Alloca::build(b, bytes, Type::I8).set_alignment(b, Some(8)).result(b)
}

pub(crate) fn copy_bytes(b: &mut Builder, to: Value, from: Value, bytes: Value) {
    intr::Memcpy::build(b, to, from, bytes, false);
}
