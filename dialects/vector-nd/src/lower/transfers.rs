//! Transfers as loads and stores of rows.
//!
//! A transfer first takes the order of memory, with a broadcast and a transpose beside it. Then its
//! first dimension is peeled off, with a test around each row that may be past the end. A row with
//! no gaps ends as a load or a store, which is masked where it may be cut short. Other rows are
//! peeled again, down to elements.
//!
//! A subscript `start + i` is tested as `i < size - start`, which cannot overflow where the
//! transfer is defined.

use xopt_arith::{Builder, IntPredicate, index, index_value};
use xopt_ir::Mixed;
use xopt_ir::prelude::*;
use xopt_memref as memref;
use xopt_pass::prelude::*;
use xopt_scf::{For, If};
use xopt_vector::support::{has_unit_stride, subscripted};
use xopt_vector::{CreateMask, Load, MaskedLoad, MaskedStore, Store, TypeCast};

use super::{Lowered, MAX_LANES};
use crate::build::{both, broadcast, extract, insert, reshape, size_along, spread, transpose};
use crate::shapes::{extents, picked, vector_of};
use crate::transfer::Transfer;
use crate::{TransferRead, TransferWrite, VScale};

/// How far transfers are lowered, and how.
#[derive(Clone, Copy)]
pub(super) struct Unrolling {
    /// The most dimensions that a transfer keeps. With 0, none is left.
    pub(super) target_rank: usize,
    /// Whether code is repeated for each row, in place of a loop.
    pub(super) is_full: bool,
    pub(super) tensors: bool,
    pub(super) scalable: bool,
}

pub(super) fn add_rules(conversion: Conversion<'_>, how: Unrolling) -> Conversion<'_> {
    conversion
        .rule(move |op: TransferRead, ir, _| {
            let transfer = op.transfer(ir);
            let ordered = in_memory_order(&transfer);
            how.check(ir, &transfer, &ordered)?;
            let read = how.read(ir, &ordered, op.padding(ir));
            Ok(spread(ir, read, &transfer.memory_order(), &transfer))
        })
        .rule(move |op: TransferWrite, ir, _| {
            let transfer = op.transfer(ir);
            let ordered = in_memory_order(&transfer);
            how.check(ir, &transfer, &ordered)?;
            let value = transpose(ir, op.value(ir), &transfer.memory_order());
            Ok(how.write(ir, &ordered, value))
        })
}

/// The transfer of the same elements, each once and in the order of the base. Its mask is the same.
fn in_memory_order(transfer: &Transfer) -> Transfer {
    let order = transfer.memory_order();
    let shape = extents(transfer.vector);
    let shape = [&picked(&shape, &order), &shape[transfer.axes.len()..]].concat();
    Transfer {
        axes: picked(&transfer.axes, &order),
        in_bounds: picked(&transfer.in_bounds, &order).into_vec(),
        vector: vector_of(&shape, transfer.vector.element()),
        ..transfer.clone()
    }
}

/// Whether a transfer is of one row with no gaps.
fn is_row(ir: &Ir, transfer: &Transfer) -> bool {
    let base = ir.ty(transfer.base);
    let is_along_last = matches!(transfer.axes[..], [Some(axis)] if axis + 1 == base.dims().len());
    is_along_last && base.is_memref() && has_unit_stride(base) && !base.element().is_vector()
}

/// How many elements the base has from the start on, in the first dimension of the vector. `None`
/// if there are known to be enough.
fn room(ir: &mut Ir, transfer: &Transfer) -> Option<Value> {
    let axis = transfer.axes[0]?;
    if transfer.in_bounds[0] || transfer.fits_along(ir, axis) {
        return None;
    }
    let size = size_along(ir, transfer.base, axis);
    Some(Builder::new(ir).sub(size, transfer.indices[axis]))
}

/// The lanes of a row that are on and not past the end, unless that is all of them.
fn row_mask(ir: &mut Ir, transfer: &Transfer) -> Option<Value> {
    let Some(room) = room(ir, transfer) else { return transfer.mask };
    let inside = CreateMask::build(ir, &[room], transfer.mask_type()).result(ir);
    Some(both(ir, inside, transfer.mask))
}

/// `then` if there is no condition or it holds, and else `otherwise`.
fn guarded(
    ir: &mut Ir,
    condition: Option<Value>,
    otherwise: Values,
    then: impl FnOnce(&mut Ir) -> Values,
) -> Values {
    let Some(condition) = condition else { return then(ir) };
    let branch = If::build(ir, condition, &ir.types_of(&otherwise), then);
    if !otherwise.is_empty() {
        branch.otherwise(ir, |_| otherwise);
    }
    branch.results(ir)
}

/// The rows of a vector. Back ends and MLIR's lowering index only the last dimension of a value
/// quickly, so a loop reaches them through a stack buffer.
#[derive(Clone, Copy)]
enum Rows {
    Value(Value),
    Buffer { whole: Value, rows: Value },
}

impl Rows {
    fn new(ir: &mut Ir, vector: Value, is_looped: bool) -> Rows {
        let ty = ir.ty(vector);
        if !is_looped || ty.dims().len() == 1 {
            return Rows::Value(vector);
        }
        let Some(entry) = scope_entry(ir) else { return Rows::Value(vector) };
        let whole = ir.at(Point::Start(entry), |ir| {
            memref::Alloca::build(ir, &[], &[], Type::memref(&[], ty)).memref(ir)
        });
        memref::Store::build(ir, vector, whole, &[]);
        let rows = TypeCast::build(ir, whole, Type::memref(&ty.dims()[..1], subscripted(ty, 1)));
        Rows::Buffer { whole, rows: rows.result(ir) }
    }

    fn get(self, ir: &mut Ir, at: Mixed) -> Value {
        match self {
            Rows::Value(vector) => extract(ir, vector, at),
            Rows::Buffer { rows, .. } => {
                let at = index_value(ir, at);
                memref::Load::build(ir, rows, &[at]).result(ir)
            }
        }
    }
}

/// The block that the allocation scope around the cursor begins with.
fn scope_entry(ir: &Ir) -> Option<Block> {
    let mut block = ir.point_block(ir.cursor());
    while !ir.has_trait(ir.block_owner(block), Trait::AllocationScope) {
        block = ir.parent_block(ir.block_owner(block))?;
    }
    ir.entry_block(ir.block_region(block))
}

/// A transfer without its first dimension.
struct Peeled<'a> {
    transfer: &'a Transfer,
    room: Option<Value>,
    mask: Option<Rows>,
}

impl<'a> Peeled<'a> {
    fn new(ir: &mut Ir, transfer: &'a Transfer, is_looped: bool) -> Peeled<'a> {
        let mask = transfer.mask.map(|mask| Rows::new(ir, mask, is_looped));
        Peeled { transfer, room: room(ir, transfer), mask }
    }

    /// The transfer of one row, and when it happens.
    fn row(&self, ir: &mut Ir, at: Mixed) -> (Transfer, Option<Value>) {
        let mut row = self.transfer.clone();
        let axis = row.axes.remove(0).expect("it is in the order of memory");
        row.in_bounds.remove(0);
        row.vector = vector_of(&extents(row.vector)[1..], row.vector.element());
        row.mask = self.mask.map(|mask| mask.get(ir, at));
        let bit = row.mask.take_if(|mask| !ir.ty(*mask).is_vector());
        let b = Builder::new(ir);
        let moved = b.sum(Mixed::Value(row.indices[axis]), at);
        row.indices[axis] = b.value(moved, Type::INDEX);
        let is_inside = self.room.map(|room| b.cmp(IntPredicate::Slt, at, room));
        (row, b.all(is_inside.into_iter().chain(bit)))
    }
}

impl Unrolling {
    /// Declines what is lowered far enough, or cannot be.
    fn check(self, ir: &Ir, given: &Transfer, ordered: &Transfer) -> Lowered<()> {
        let base = ir.ty(given.base);
        if self.keeps(ir, given) {
            return Err("it is simple enough".into());
        }
        if !given.has_same_elements(ir) {
            return Err("its vector has other elements than its base".into());
        }
        if base.is_tensor() && !self.tensors {
            return Err("its base is a tensor".into());
        }
        let rank = ordered.axes.len();
        let peeled = rank.saturating_sub(self.target_rank.max(1));

        let shape = &extents(ordered.vector)[..rank];
        let last = Transfer { axes: ordered.axes[peeled..].into(), ..ordered.clone() };
        let stays_whole = self.keeps(ir, &last) || is_row(ir, &last);
        let looped = usize::from(self.scalable && !base.element().is_vector());
        let listed = if stays_whole { peeled } else { rank.saturating_sub(looped) };
        if shape[..listed].iter().any(|it| it.is_scalable) {
            return Err("a scalable dimension would have to be unrolled".into());
        }
        if ordered.vector.lane_count() > MAX_LANES {
            return Err(format!("it has over {MAX_LANES} lanes"));
        }
        Ok(())
    }

    /// Whether a transfer is as simple as is asked for.
    fn keeps(self, ir: &Ir, transfer: &Transfer) -> bool {
        let base = ir.ty(transfer.base);
        match transfer.axes.len() {
            _ if self.target_rank == 0 => false,
            1 if base.is_memref() && !base.element().is_vector() => is_row(ir, transfer),
            rank => rank <= self.target_rank,
        }
    }

    fn is_looped(self, transfer: &Transfer) -> bool {
        !self.is_full || extents(transfer.vector)[0].is_scalable
    }

    /// Runs `body` for each row, in a loop or one after another, and hands values on between them.
    fn each_row(
        self,
        ir: &mut Ir,
        transfer: &Transfer,
        mut carried: Values,
        body: impl Fn(&mut Ir, Mixed, &[Value]) -> Values,
    ) -> Values {
        let rows = extents(transfer.vector)[0];
        if !self.is_looped(transfer) {
            for at in 0..rows.size {
                carried = body(ir, Mixed::Constant(at), &carried);
            }
            return carried;
        }
        let [zero, one, mut end] = [0, 1, rows.size].map(|number| index(ir, number));
        if rows.is_scalable {
            let scale = VScale::build(ir).result(ir);
            end = Builder::new(ir).mul(scale, end);
        }
        let body = |ir: &mut Ir, at, carried: &[Value]| body(ir, Mixed::Value(at), carried);
        For::build(ir, zero, end, one, &carried, body).results(ir)
    }

    /// Reads in the order of memory. With no dimension to run along, it may give a scalar.
    fn read(self, ir: &mut Ir, transfer: &Transfer, padding: Value) -> Value {
        let Transfer { base, ref indices, vector, .. } = *transfer;
        if transfer.axes.is_empty() && ir.ty(base).is_memref() {
            let bit = transfer.mask.map(|mask| reshape(ir, mask, Type::I1));
            let load = |ir: &mut Ir| memref::Load::build(ir, base, indices).into_values(ir);
            return guarded(ir, bit, smallvec![padding], load)[0];
        }
        if self.keeps(ir, transfer) {
            return transfer.read(ir, padding).result(ir);
        }
        if is_row(ir, transfer) {
            let Some(mask) = row_mask(ir, transfer) else {
                return Load::build(ir, base, indices, vector).result(ir);
            };
            let others = broadcast(ir, padding, vector);
            return MaskedLoad::build(ir, base, indices, mask, others, vector).result(ir);
        }
        let is_looped = self.is_looped(transfer);
        let peeled = Peeled::new(ir, transfer, is_looped);
        let padded = broadcast(ir, padding, vector);
        let padded_row = broadcast(ir, padding, subscripted(vector, 1));
        let rows = Rows::new(ir, padded, is_looped);
        let carried = if let Rows::Value(_) = rows { smallvec![padded] } else { Values::new() };
        let results = self.each_row(ir, transfer, carried, |ir, at, carried| {
            let (row, condition) = peeled.row(ir, at);
            let read = |ir: &mut Ir| smallvec![self.read(ir, &row, padding)];
            let row = guarded(ir, condition, smallvec![padded_row], read)[0];
            let Rows::Buffer { rows, .. } = rows else {
                return smallvec![insert(ir, row, carried[0], at)];
            };
            let at = index_value(ir, at);
            memref::Store::build(ir, row, rows, &[at]);
            Values::new()
        });
        match rows {
            Rows::Value(_) => results[0],
            Rows::Buffer { whole, .. } => memref::Load::build(ir, whole, &[]).result(ir),
        }
    }

    /// Writes in the order of memory, and gives the new tensor if the base is one.
    fn write(self, ir: &mut Ir, transfer: &Transfer, value: Value) -> Values {
        let Transfer { base, ref indices, .. } = *transfer;
        if transfer.axes.is_empty() && ir.ty(base).is_memref() {
            let bit = transfer.mask.map(|mask| reshape(ir, mask, Type::I1));
            let element = reshape(ir, value, ir.ty(base).element());
            let store =
                |ir: &mut Ir| memref::Store::build(ir, element, base, indices).into_values(ir);
            return guarded(ir, bit, Values::new(), store);
        }
        if self.keeps(ir, transfer) {
            return transfer.write(ir, value).into_values(ir);
        }
        if is_row(ir, transfer) {
            return match row_mask(ir, transfer) {
                Some(mask) => MaskedStore::build(ir, base, indices, mask, value).into_values(ir),
                None => Store::build(ir, value, base, indices).into_values(ir),
            };
        }
        let is_looped = self.is_looped(transfer);
        let peeled = Peeled::new(ir, transfer, is_looped);
        let rows = Rows::new(ir, value, is_looped);
        let tensor = if ir.ty(base).is_tensor() { smallvec![base] } else { Values::new() };
        self.each_row(ir, transfer, tensor, |ir, at, tensor| {
            let (mut row, condition) = peeled.row(ir, at);
            row.base = tensor.first().copied().unwrap_or(base);
            guarded(ir, condition, tensor.into(), |ir| {
                let part = rows.get(ir, at);
                self.write(ir, &row, part)
            })
        })
    }
}
