//! The rules of transfers.

use xopt_ir::prelude::*;
use xopt_vector::support::element_bits;

use super::{Transfer, TransferRead, TransferWrite};
use crate::shapes::has_repeats;

pub(super) fn read(op: TransferRead, ir: &Ir) -> Result {
    shared(op.into(), ir, &op.transfer(ir), op.permutation_map(ir))?;
    let element = ir.ty(op.base(ir)).element();
    ensure!(
        ir,
        op,
        ir.ty(op.padding(ir)) == element,
        "requires formal padding and source of the same elemental type"
    );
    Ok(())
}

pub(super) fn write(op: TransferWrite, ir: &Ir) -> Result {
    let transfer = op.transfer(ir);
    shared(op.into(), ir, &transfer, op.permutation_map(ir))?;
    ensure!(ir, op, !transfer.axes.contains(&None), "should not have broadcast dimensions");
    let expected = Some(ir.ty(op.base(ir))).filter(|ty| ty.is_tensor());
    ensure!(
        ir,
        op,
        op.result(ir).map(|result| ir.ty(result)) == expected,
        "expected a result of the type of its base if that is a tensor, and none otherwise"
    );
    Ok(())
}

fn shared(op: Op, ir: &Ir, transfer: &Transfer, map: AffineMap) -> Result {
    let base = ir.ty(transfer.base);
    let rank = base.dims().len();
    ensure!(
        ir,
        op,
        base.rank().is_some() && !base.is_vector(),
        "requires source to be a memref or ranked tensor type"
    );
    ensure!(ir, op, transfer.indices.len() == rank, "requires {rank} indices");
    ensure!(
        ir,
        op,
        ir.attr(op, "masked").is_none(),
        "masked attribute has been removed. Use in_bounds instead."
    );
    elements(op, ir, transfer)?;
    ensure!(ir, op, map.symbols() == 0, "requires permutation_map without symbols");
    ensure!(
        ir,
        op,
        map.dims() == rank,
        "requires a permutation_map with input dims of the same rank as the source type"
    );
    let mut results = map.results().iter().zip(&transfer.axes);
    ensure!(
        ir,
        op,
        results.all(|(expr, axis)| axis.is_some() || expr.as_constant() == Some(0)),
        "requires a projected permutation_map (at most one dim or the zero constant can appear in each result)"
    );
    ensure!(
        ir,
        op,
        !has_repeats(transfer.axes.iter().flatten()),
        "requires a permutation_map that is a permutation (found one dim used more than once)"
    );
    if let Some(mask) = transfer.mask {
        let given = ir.ty(mask);
        let inferred = transfer.mask_type();
        ensure!(
            ir,
            op,
            given == inferred,
            "inferred mask type ('{inferred}') and mask operand type ('{given}') don't match"
        );
    }
    let flags = transfer.in_bounds.len();
    ensure!(
        ir,
        op,
        flags == transfer.axes.len(),
        "expects the in_bounds attr of same rank as permutation_map results: {} vs inBounds of size: {flags}",
        Attr::from(map)
    );
    Ok(())
}

fn elements(op: Op, ir: &Ir, transfer: &Transfer) -> Result {
    let element = ir.ty(transfer.base).element();
    let row_bits = |ty: Type| {
        let lanes = ty.dims().last().map_or(1, |&size| size as u128);
        Some(lanes * u128::from(element_bits(ir, op, ty.element())?))
    };
    if let Some((row, unit)) = row_bits(transfer.vector).zip(row_bits(element)) {
        let part = if element.is_vector() {
            "minor 1-D vector of the source"
        } else {
            "source element type"
        };
        ensure!(
            ir,
            op,
            row.is_multiple_of(unit),
            "requires the bitwidth of the minor 1-D vector to be an integral multiple of the bitwidth of the {part}"
        );
    }
    let Some(outer) = transfer.vector.dims().len().checked_sub(element.dims().len()) else {
        return Err(
            ir.error(op, "requires source vector element and vector result ranks to match.")
        );
    };
    ensure!(
        ir,
        op,
        transfer.axes.len() == outer,
        "requires a permutation_map with result dims of the same rank as the vector type"
    );
    let is_maskable = !element.is_vector() || transfer.mask.is_none();
    ensure!(ir, op, is_maskable, "does not support masks with vector element type");
    Ok(())
}
