//! A buffer seen as one row, in which any element is at a linear position.

use xopt_arith::{Builder, IntPredicate};
use xopt_ir::Mixed::{self, Constant};
use xopt_ir::prelude::*;
use xopt_loops::{Attempt, require};
use xopt_memref::{self as memref, ExtractStridedMetadata, ReinterpretCast};

use crate::statement::fills_bytes;

/// Longer loops and rows than this stay as they are. No position or count of tiles can then overflow.
pub(super) const MAX_SIZE: i64 = 1 << 40;

/// Unreachable code may have a cycle of views.
const MAX_VIEWS: usize = 256;

pub(super) struct Flat {
    pub(super) row: Value,
    pub(super) offset: Mixed,
    pub(super) sizes: Vec<Mixed>,
    pub(super) strides: Vec<Mixed>,
    length: Mixed,
}

pub(super) fn is_native(ty: Type) -> bool {
    ty == Type::F32 || ty == Type::F64 || matches!(ty.int_width(), Some(1 | 8 | 16 | 32 | 64))
}

/// Whether two elements of a buffer that has a [`Flat`] may be in one place.
pub(super) fn may_repeat(ty: Type) -> bool {
    let Some(layout) = ty.strides().filter(|_| ty.layout().is_some()) else { return false };
    let mut dims = Vec::from_iter(
        layout.strides.iter().copied().zip(ty.dims().iter().copied()).filter(|it| it.1 != 1),
    );
    dims.sort_unstable();
    let is_clear = |it: &[(i64, i64)]| {
        it[0].1 != DYNAMIC && it[0].0.checked_mul(it[0].1).is_some_and(|end| end <= it[1].0)
    };
    !dims.windows(2).all(is_clear)
}

/// The nearest `memref.reinterpret_cast` that a buffer is a view of. No other view can reach past its source.
fn reinterpreted(ir: &Ir, buffer: Value) -> Option<ReinterpretCast> {
    let source =
        |&view: &Value| ir.operands(ir.defining_op(view)?).find(|&it| ir.ty(it).is_memref());
    std::iter::successors(Some(buffer), source).take(MAX_VIEWS).find_map(|it| ir.defined_by(it))
}

impl Flat {
    /// `None` unless its numbers are plain, and it has no layout or one with constant, positive strides. Adds the
    /// conditions under which its length is right.
    pub(super) fn of(ir: &mut Ir, buffer: Value, conditions: &mut Values) -> Option<Flat> {
        let ty = ir.ty(buffer);
        let layout = ty.strides()?;
        let is_forward = ty.layout().is_none()
            || layout.strides.iter().all(|&stride| stride > 0)
                && (layout.offset >= 0 || layout.offset == DYNAMIC);
        let element = ty.element();
        if !is_forward
            || !is_native(element)
            || !fills_bytes(element)
            || ty.memory_space().is_some()
        {
            return None;
        }
        let sizes = memref::sizes(ir, buffer);
        let offset = if layout.offset == DYNAMIC {
            let each = vec![Type::INDEX; sizes.len()];
            let offset =
                ExtractStridedMetadata::build(ir, buffer, Type::memref(&[], element), &each, &each)
                    .offset(ir);
            conditions.push(Builder::new(ir).cmp(IntPredicate::Ult, offset, MAX_SIZE));
            offset.into()
        } else {
            Constant(layout.offset)
        };
        let may_wrap = reinterpreted(ir, buffer).is_some();
        let b = Builder::new(ir);
        let mut strides = Vec::from_iter(layout.strides.iter().map(|&stride| Constant(stride)));
        let mut length = b.sum(offset, Constant(1));
        for dim in (0..sizes.len()).rev() {
            if ty.layout().is_none() {
                strides[dim] = length;
                length = b.product(length, sizes[dim]);
            } else {
                length = b.sum(length, b.product(b.sum(sizes[dim], Constant(-1)), strides[dim]));
            }
            if may_wrap && let Mixed::Value(_) = length {
                let [size, stride] = [sizes[dim], strides[dim]].map(|it| b.value(it, Type::INDEX));
                let most = b.div(
                    b.value(MAX_SIZE, Type::INDEX),
                    b.max(stride, 1, Sign::Unsigned),
                    Sign::Unsigned,
                );
                conditions.push(b.cmp(IntPredicate::Ule, size, most));
            }
        }
        let (shape, open) = Mixed::split(&[length]);
        if open.is_empty() && shape[0] <= 0 {
            return None;
        }
        let ty = Type::memref(&shape, element);
        let row =
            ReinterpretCast::build(ir, buffer, &[], &open, &[], &[0], &shape, &[1], ty).result(ir);
        Some(Flat { row, offset, sizes: sizes.to_vec(), strides, length })
    }

    /// The condition, if one is needed, under which every element of `buffer` may be read. A program need not read
    /// those of a view that is larger than its source.
    pub(super) fn lies_in_memory(&self, ir: &mut Ir, buffer: Value) -> Attempt<Option<Value>> {
        let Some(view) = reinterpreted(ir, buffer) else { return Ok(None) };
        let source = view.source(ir);
        let is_whole = ir.ty(source).rank().is_some() && ir.ty(source).layout().is_none();
        require!(
            is_whole && reinterpreted(ir, source).is_none(),
            "a view may reach past its buffer"
        );
        let sizes = memref::sizes(ir, source);
        let b = Builder::new(ir);
        let room = sizes.iter().fold(Constant(1), |all, &size| b.product(all, size));
        Ok(Some(b.cmp(IntPredicate::Ule, b.value(self.length, Type::INDEX), room)))
    }
}
