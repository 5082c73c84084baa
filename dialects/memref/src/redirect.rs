//! Accesses that can go past a view, to the memref behind it.

use xopt_ir::ValueMap;
use xopt_ir::prelude::*;

use crate::{Load, Store};

/// The memref that a view is of, as an access through the view needs to know it.
#[derive(Clone, Debug)]
pub struct Viewed {
    /// The memref.
    pub memref: Value,
    /// For each dimension of the view, the one of the memref in which its neighbours are neighbours
    /// too, if there is one. They are in order.
    pub dims: Vec<Option<usize>>,
}

impl Viewed {
    /// Whether a vector that lies along the last dimensions of the view does so in the memref too.
    pub fn keeps_rows(&self, ir: &Ir, vector: Type) -> bool {
        let ty = ir.ty(self.memref);
        let rank = ty.rank().unwrap_or(0);
        let shape = vector.dims();
        if shape.len() > rank {
            return false;
        }
        if !vector.is_scalable() && vector.lane_count() == 1 {
            return true;
        }
        let is_dense = ty.strides().is_some_and(|it| it.strides.last() == Some(&1));
        let stays = |back: usize| {
            let dim = shape.len() - back;
            let is_single = shape[dim] == 1 && !vector.scalable_dims()[dim];
            let own = self.dims.len().checked_sub(back).and_then(|dim| self.dims[dim]);
            is_single || own == Some(rank - back)
        };
        is_dense && (ty.element().is_vector() || (1..=shape.len()).all(stays))
    }
}

/// An access that `--fold-memref-alias-ops` may send to the memref behind a view.
pub trait Redirect {
    /// The memref that it reads or writes, and the subscripts at which it begins.
    fn place(&self, ir: &Ir) -> (Value, ValueMap);

    /// Whether it reaches just the element at those subscripts, and always does.
    fn is_scalar(&self) -> bool {
        false
    }

    /// Whether it can reach the same elements in that memref.
    fn can_redirect(&self, _ir: &Ir, _to: &Viewed) -> bool {
        self.is_scalar()
    }

    /// Makes it begin at these subscripts of that memref.
    fn redirect(&self, ir: &mut Ir, to: &Viewed, subscripts: &[Value]);
}

#[interface(ops(Load, Store))]
impl Redirect for _ {
    fn place(&self, ir: &Ir) -> (Value, ValueMap) {
        let indices = self.indices(ir);
        (self.memref(ir), ValueMap::new(AffineMap::identity(indices.len()), &indices))
    }

    fn is_scalar(&self) -> bool {
        true
    }

    fn redirect(&self, ir: &mut Ir, to: &Viewed, subscripts: &[Value]) {
        self.set_memref(ir, to.memref).set_indices(ir, subscripts);
    }
}
