//! Taking wide integers apart, and putting them together.

use std::ops::Deref;

use xopt_arith::{Builder, Constant};
use xopt_ir::prelude::*;
use xopt_vector::{Extract, Insert, ShapeCast};
use xopt_vector_nd::{ExtractStridedSlice, InsertStridedSlice};

/// The low half and the high one. Those of a vector are columns: they have a last dimension of size 1.
pub(super) type Pair = [Value; 2];

/// The type that stands for an integer of twice `half` bits, or for a vector of such.
pub(super) fn paired_type(ty: Type, half: u32) -> Option<Type> {
    let is_plain = !ty.is_shaped() || ty.is_vector() && !ty.is_scalable() && !ty.dims().is_empty();
    if !is_plain || ty.lane() != Type::int(2 * half) {
        return None;
    }
    Some(Type::vector(&[ty.dims(), &[2]].concat(), Type::int(half)))
}

/// The halves of a constant, unless they would be too many.
pub(super) fn paired_constant(ir: &Ir, op: Constant, half: u32) -> Option<Attr> {
    let wide = ir.ty(op.result(ir));
    let ty = paired_type(wide, half)?;
    let value = ir.constant(op.result(ir))?;
    if wide.lane_count() > xopt_ir::limits::FOLDED_ELEMENTS {
        return None;
    }
    let splat = value.as_splat();
    let dense = ir.elements(value);
    let mut halves = Vec::new();
    for index in 0..wide.lane_count() {
        let whole = splat.clone().or_else(|| dense.as_ref()?.get(index))?.into_int()?;
        let high = whole.shr(half, Sign::Unsigned);
        halves.extend([whole, high].map(|it| Scalar::from(it.resize(half, Sign::Unsigned))));
    }
    Some(ir.dense_attr(Dense::new(ty, halves)))
}

/// A builder that knows the width of a half.
pub(super) struct Halves<'a> {
    builder: Builder<'a>,
    pub(super) width: u32,
}

impl<'a> Deref for Halves<'a> {
    type Target = Builder<'a>;

    fn deref(&self) -> &Builder<'a> {
        &self.builder
    }
}

impl<'a> Halves<'a> {
    pub(super) fn new(ir: &'a mut Ir, width: u32) -> Halves<'a> {
        Halves { builder: Builder::new(ir), width }
    }

    pub(super) fn lane(&self) -> Type {
        Type::int(self.width)
    }

    pub(super) fn half(&self, paired: Value, which: i64) -> Value {
        let (_, rows) = self.ty(paired).dims().split_last().expect("a pair is a vector");
        if rows.is_empty() {
            let lane = self.lane();
            return self.with_ir(|ir| Extract::build(ir, paired, &[], &[which], lane).result(ir));
        }
        let offsets = [&vec![0; rows.len()][..], &[which]].concat();
        self.with_ir(|ir| {
            ExtractStridedSlice::build(ir, paired, &offsets, &[rows, &[1]].concat()).result(ir)
        })
    }

    pub(super) fn split(&self, paired: Value) -> Pair {
        [0, 1].map(|which| self.half(paired, which))
    }

    /// The pair of these halves. A high half that is left out is zero.
    pub(super) fn join(&self, halves: &[Value]) -> Value {
        let column = self.ty(halves[0]);
        let rows = column.dims().split_last().map_or(&[][..], |it| it.1);
        let mut paired = self.value(0, Type::vector(&[rows, &[2]].concat(), self.lane()));
        for (which, &half) in (0..).zip(halves) {
            let offsets = [&vec![0; rows.len()][..], &[which]].concat();
            paired = self.with_ir(|ir| {
                if rows.is_empty() {
                    Insert::build(ir, half, paired, &[], &offsets).result(ir)
                } else {
                    InsertStridedSlice::build(ir, half, paired, &offsets).result(ir)
                }
            });
        }
        paired
    }

    /// A vector with a last dimension of size 1 added; a scalar as it is.
    pub(super) fn column(&self, value: Value) -> Value {
        let ty = self.ty(value);
        if ty.is_vector() { self.reshaped(value, &[ty.dims(), &[1]].concat()) } else { value }
    }

    /// The reverse of [`Halves::column`].
    pub(super) fn flat(&self, column: Value) -> Value {
        self.ty(column).dims().split_last().map_or(column, |(_, rows)| self.reshaped(column, rows))
    }

    fn reshaped(&self, vector: Value, shape: &[i64]) -> Value {
        let ty = Type::vector(shape, self.ty(vector).element());
        self.with_ir(|ir| ShapeCast::build(ir, vector, ty).result(ir))
    }

    /// A number with lanes of type `to`, which is wider than a half, from both halves.
    pub(super) fn whole(&self, paired: Value, to: Type, sign: Sign) -> Value {
        let [low, high] = self.split(paired).map(|it| self.flat(it));
        let high = self.shl(self.cast(high, to, sign), i64::from(self.width));
        self.or(high, self.cast(low, to, Sign::Unsigned))
    }

    /// The reverse of [`Halves::whole`].
    pub(super) fn paired(&self, whole: Value, sign: Sign) -> Value {
        let high = self.shr(whole, i64::from(self.width), sign);
        self.join(&[whole, high].map(|it| self.column(self.cast(it, self.lane(), sign))))
    }

    /// A wide value as a pair, or a pair as a wide value.
    pub(super) fn convert(&self, value: Value, to: Type) -> Option<Value> {
        if paired_type(self.ty(value), self.width) == Some(to) {
            return Some(self.paired(value, Sign::Unsigned));
        }
        (paired_type(to, self.width) == Some(self.ty(value)))
            .then(|| self.whole(value, to, Sign::Unsigned))
    }
}
