//! Transfers: reads and writes of a box of a memref or a tensor, which may reach past its end.

mod syntax;
mod verify;

use xopt_ir::prelude::*;
use xopt_ir::{Effect, EffectKind, Effects, MemoryEffects, Speculation};
use xopt_vector::support::{BoolLanes, RankedTensor};

use crate::shapes::{Extent, Extents, extents, picked, result_dims, vector_of};

constraint! {
    Shaped = "shaped of any type values", |ty| ty.is_shaped();
}

/// Reads a box, with `padding` in the lanes that are masked off or past the end:
/// `%v = vector.transfer_read %m[%i, %j], %zero : memref<?x?xf32>, vector<2x4xf32>`.
///
/// A lane may be past the end only along a dimension of the vector that is not `in_bounds`.
#[op(
    name = "vector.transfer_read",
    parse = syntax::parse_read,
    print = syntax::print_read,
    verify = verify::read
)]
pub struct TransferRead {
    base: Operand<Shaped>,
    indices: Operands<Index>,
    /// The dimension of `base` that each of the vector runs along, or 0 where it repeats.
    permutation_map: AffineMap,
    padding: Operand<AnyType>,
    /// It has the dimensions that the vector runs along, in the order of `base`.
    mask: Option<Operand<BoolLanes>>,
    in_bounds: Vec<bool>,
    #[name = "vector"]
    result: Output<AnyVector>,
}

/// Writes the lanes that are neither masked off nor past the end. On a tensor, it gives the new one:
/// `vector.transfer_write %v, %m[%i, %j] : vector<2x4xf32>, memref<?x?xf32>`.
#[op(
    name = "vector.transfer_write",
    parse = syntax::parse_write,
    print = syntax::print_write,
    verify = verify::write
)]
pub struct TransferWrite {
    #[name = "valueToStore"]
    value: Operand<AnyVector>,
    base: Operand<Shaped>,
    indices: Operands<Index>,
    /// The dimension of `base` that each of the vector runs along.
    permutation_map: AffineMap,
    /// It has the dimensions that the vector runs along, in the order of `base`.
    mask: Option<Operand<BoolLanes>>,
    in_bounds: Vec<bool>,
    result: Option<Output<RankedTensor>>,
}

/// What a read and a write have in common: which elements they reach.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Transfer {
    pub(crate) base: Value,
    pub(crate) indices: Values,
    /// For each leading dimension of the vector, the one of `base` that it runs along, if any.
    /// The rest lie within an element.
    pub(crate) axes: SmallVec<[Option<usize>; 4]>,
    pub(crate) in_bounds: Vec<bool>,
    pub(crate) mask: Option<Value>,
    pub(crate) vector: Type,
}

macro_rules! transfers {
    ($($op:ident: $vector:ident, $effect:ident;)*) => {$(
        impl $op {
            pub(crate) fn transfer(self, ir: &Ir) -> Transfer {
                Transfer {
                    base: self.base(ir),
                    indices: self.indices(ir),
                    axes: result_dims(self.permutation_map(ir)),
                    in_bounds: self.in_bounds(ir),
                    mask: self.mask(ir),
                    vector: ir.ty(self.$vector(ir)),
                }
            }
        }

        #[interface]
        impl MemoryEffects for $op {
            fn effects(&self, ir: &Ir) -> Effects {
                let base = self.base(ir);
                if ir.ty(base).is_tensor() {
                    return Effects::new();
                }
                smallvec![Effect::on(EffectKind::$effect, base)]
            }
        }

        #[interface]
        impl Speculation for $op {
            fn is_speculatable(&self, ir: &Ir) -> bool {
                ir.ty(self.base(ir)).is_tensor() && self.transfer(ir).is_always_defined(ir)
            }
        }
    )*};
}

transfers! {
    TransferRead: result, Read;
    TransferWrite: value, Write;
}

/// The dimensions of a vector that run along the base, in the order of the base.
fn memory_order(axes: &[Option<usize>]) -> Vec<usize> {
    let mut order = Vec::from_iter((0..axes.len()).filter(|&dim| axes[dim].is_some()));
    order.sort_by_key(|&dim| axes[dim]);
    order
}

/// A mask has at least one dimension.
fn mask_type(vector: Type, axes: &[Option<usize>]) -> Type {
    let shape = picked(&extents(vector), &memory_order(axes));
    vector_of(if shape.is_empty() { &[Extent::UNIT] } else { &shape }, Type::I1)
}

impl Transfer {
    /// That of a read or a write.
    pub(crate) fn of(ir: &Ir, op: Op) -> Option<Transfer> {
        match ir.cast::<TransferRead>(op) {
            Some(read) => Some(read.transfer(ir)),
            None => Some(ir.cast::<TransferWrite>(op)?.transfer(ir)),
        }
    }

    pub(crate) fn memory_order(&self) -> Vec<usize> {
        memory_order(&self.axes)
    }

    pub(crate) fn mask_type(&self) -> Type {
        mask_type(self.vector, &self.axes)
    }

    /// The size of the box in each dimension of the base.
    pub(crate) fn footprint(&self) -> Extents {
        let mut sizes = smallvec![Extent::UNIT; self.indices.len()];
        for (axis, extent) in self.axes.iter().zip(extents(self.vector)) {
            if let Some(axis) = *axis {
                sizes[axis] = extent;
            }
        }
        sizes
    }

    /// Whether no lane may be past the end.
    pub(crate) fn is_in_bounds(&self) -> bool {
        self.axes.iter().zip(&self.in_bounds).all(|(axis, &holds)| holds || axis.is_none())
    }

    /// Whether the vector is made of elements of the base. MLIR allows others, with no meaning.
    pub(crate) fn has_same_elements(&self, ir: &Ir) -> bool {
        let element = ir.ty(self.base).element();
        element.element() == self.vector.element()
            && extents(element)[..] == extents(self.vector)[self.axes.len()..]
    }

    /// Whether constants show that the box ends within a dimension of the base.
    pub(crate) fn fits_along(&self, ir: &Ir, axis: usize) -> bool {
        let extent = self.footprint()[axis];
        let size = ir.ty(self.base).dims()[axis];
        let fits = |start| (0..=size - extent.size).contains(&start);
        size != DYNAMIC && !extent.is_scalable && ir.const_i64(self.indices[axis]).is_some_and(fits)
    }

    /// Whether constants show that the box is all of the base.
    pub(crate) fn has_shape_of_base(&self, ir: &Ir) -> bool {
        let sizes = self.footprint().into_iter().map(|extent| extent.size);
        sizes.eq(ir.ty(self.base).dims().iter().copied())
            && (0..self.indices.len()).all(|axis| self.fits_along(ir, axis))
            && self.has_same_elements(ir)
    }

    fn is_always_defined(&self, ir: &Ir) -> bool {
        let is_checked =
            |axis| self.axes.iter().zip(&self.in_bounds).any(|it| it == (&Some(axis), &false));
        let is_safe = |axis: usize| {
            let starts_inside = ir.const_i64(self.indices[axis]).is_some_and(|start| start >= 0);
            self.fits_along(ir, axis) || starts_inside && is_checked(axis)
        };
        // Poison of a dynamic shape has no sizes to check against.
        let is_sized = ir.ty(self.base).has_static_shape();
        is_sized && self.mask.is_none() && (0..self.indices.len()).all(is_safe)
    }

    pub(crate) fn map(&self) -> AffineMap {
        let result = |axis: &Option<usize>| axis.map_or(AffineExpr::constant(0), AffineExpr::dim);
        AffineMap::new(self.indices.len(), 0, &Vec::from_iter(self.axes.iter().map(result)))
    }

    /// Builds the read at the cursor.
    pub(crate) fn read(&self, ir: &mut Ir, padding: Value) -> TransferRead {
        let Transfer { base, indices, in_bounds, mask, vector, .. } = self.clone();
        TransferRead::build(ir, base, &indices, self.map(), padding, mask, in_bounds, vector)
    }

    /// Builds the write at the cursor.
    pub(crate) fn write(&self, ir: &mut Ir, value: Value) -> TransferWrite {
        let Transfer { base, indices, in_bounds, mask, .. } = self.clone();
        let result = Some(ir.ty(base)).filter(|ty| ty.is_tensor());
        TransferWrite::build(ir, value, base, &indices, self.map(), mask, in_bounds, result)
    }
}
