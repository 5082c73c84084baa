//! Transfers among the ops on tensors: as subsets, beside slices, and on their way to buffers.

use std::ops::Range;

use xopt_affine::folded_apply;
use xopt_arith::index_value;
use xopt_bufferization::{Access, Bufferize, Buffers};
use xopt_ir::prelude::*;
use xopt_ir::{Mixed, MixedList};
use xopt_tensor::{
    DestinationStyle, ExtractSlice, InsertSlice, Part, Slice, Subset, SubsetFolding,
};
use xopt_vector::support::is_masked;

use crate::transfer::Transfer;
use crate::{Mask, TransferRead, TransferWrite, lower};

#[interface]
impl DestinationStyle for TransferWrite {
    fn inits(&self, _: &Ir) -> Range<usize> {
        1..2
    }

    /// In a mask, it has no room for the cast of its result.
    fn accepts(&self, ir: &Ir, _: &[Type]) -> bool {
        !is_masked(ir, (*self).into())
    }
}

/// Whether a transfer reaches every element of its box.
fn is_whole(ir: &Ir, op: Op, transfer: &Transfer) -> bool {
    transfer.mask.is_none() && !is_masked(ir, op) && transfer.is_in_bounds()
}

#[interface(ops(TransferRead, TransferWrite))]
impl Subset for _ {
    fn part(&self, ir: &Ir) -> Option<Part> {
        let transfer = self.transfer(ir);
        let is_plain = !transfer.vector.is_scalable() && transfer.has_same_elements(ir);
        if !ir.ty(transfer.base).is_tensor()
            || !is_plain
            || !is_whole(ir, (*self).into(), &transfer)
        {
            return None;
        }
        let offsets = MixedList::from_iter(
            transfer.indices.iter().map(|&it| Mixed::Value(it).resolved(ir, 0)),
        );
        let sizes =
            MixedList::from_iter(transfer.footprint().iter().map(|it| Mixed::Constant(it.size)));
        let is_write = ir.is::<TransferWrite>(*self);
        Some(Part {
            whole: usize::from(is_write),
            inserted: is_write.then_some(0),
            slice: Slice::new(&offsets, &sizes),
            order: Some(self.permutation_map(ir)),
        })
    }
}

/// A transfer in a slice that has the dimensions `kept`, as one in the whole tensor.
fn in_whole(
    ir: &mut Ir,
    transfer: Transfer,
    whole: Value,
    slice: &Slice,
    kept: &[usize],
) -> Transfer {
    let sum = AffineExpr::symbol(0) + AffineExpr::symbol(1);
    let mut start = slice.offsets.clone();
    for (&dim, &index) in kept.iter().zip(&transfer.indices) {
        start[dim] = folded_apply(ir, sum, &[start[dim], Mixed::Value(index)]);
    }
    Transfer {
        base: whole,
        indices: start.into_iter().map(|index| index_value(ir, index)).collect(),
        axes: transfer.axes.iter().map(|&axis| Some(kept[axis?])).collect(),
        ..transfer
    }
}

#[interface]
impl SubsetFolding for TransferRead {
    /// What is past the end of the slice need not be past the end of its source.
    fn read_through(&self, ir: &mut Ir, op: ExtractSlice) -> Option<Rewritten> {
        let transfer = self.transfer(ir);
        let slice = op.slice(ir).resolved(ir);
        if !transfer.is_in_bounds() || !slice.has_unit_strides() {
            return None;
        }
        ir.focus(ir.enclosing::<Mask>(*self).map_or((*self).into(), Op::from));
        let moved = in_whole(ir, transfer, op.source(ir), &slice, &op.kept_dims(ir));
        self.set_base(ir, moved.base)
            .set_indices(ir, &moved.indices)
            .set_permutation_map(ir, moved.map());
        Some(Rewritten)
    }
}

#[interface]
impl SubsetFolding for TransferWrite {
    /// The write must replace all that is inserted, or the rest of its own base would be lost.
    fn write_through(&self, ir: &mut Ir, op: InsertSlice) -> Option<Rewritten> {
        let transfer = self.transfer(ir);
        let slice = op.slice(ir).resolved(ir);
        let covers = is_whole(ir, (*self).into(), &transfer) && transfer.has_shape_of_base(ir);
        if !covers || !slice.has_unit_strides() {
            return None;
        }
        let moved = in_whole(ir, transfer, op.dest(ir), &slice, &op.kept_dims(ir));
        let write = moved.write(ir, self.value(ir));
        Some(ir.replace_op(op, write))
    }
}

#[interface]
impl Bufferize for TransferRead {
    fn bufferize(&self, ir: &mut Ir, _: &mut Buffers) -> Result<Values, String> {
        Ok(ir.clone_op(*self, &mut Mapping::new()).into_values(ir))
    }
}

#[interface]
impl Bufferize for TransferWrite {
    fn access(&self, ir: &Ir, _: usize) -> Access {
        let transfer = self.transfer(ir);
        let covers = is_whole(ir, (*self).into(), &transfer) && transfer.has_shape_of_base(ir);
        if covers { Access::OVERWRITE } else { Access::UPDATE }
    }

    fn bufferize(&self, ir: &mut Ir, _: &mut Buffers) -> Result<Values, String> {
        ir.rebuild(*self, &[]);
        Ok(smallvec![self.base(ir)])
    }
}

#[interface]
impl Bufferize for Mask {
    /// A copy could not stand in the region, so the mask becomes an operand of the op.
    fn prepare(&self, ir: &mut Ir) {
        let inner = self.masked_op(ir).into_iter().flat_map(|op| ir.operands(op));
        let has_tensors = inner.chain(self.yielded(ir)).any(|it| ir.ty(it).is_tensor());
        if has_tensors && let Ok(results) = lower::mask_into_operand(*self, ir) {
            ir.replace_op(*self, results);
        }
    }

    fn bufferize(&self, _: &mut Ir, _: &mut Buffers) -> Result<Values, String> {
        Err("masks an op that takes no mask as an operand".into())
    }
}
