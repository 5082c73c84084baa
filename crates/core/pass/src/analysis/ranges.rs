//! The ranges of integer values.

use xopt_ir::limits;
use xopt_ir::prelude::*;

use super::Domain;

/// Bounds on an integer, in every lane, under both of its readings. They hold unless it is poison.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IntRange {
    signed: (Int, Int),
    unsigned: (Int, Int),
}

fn whole(width: u32, sign: Sign) -> (Int, Int) {
    (Int::min_value(width, sign), Int::max_value(width, sign))
}

impl IntRange {
    /// Every value of a width.
    pub fn full(width: u32) -> IntRange {
        IntRange { signed: whole(width, Sign::Signed), unsigned: whole(width, Sign::Unsigned) }
    }

    /// One value.
    pub fn constant(value: Int) -> IntRange {
        IntRange::new(value.clone(), value, Sign::Signed)
    }

    /// The values from `min` to `max`, both included, under one reading. If `max` is the lesser,
    /// as after a wrap, it is every value.
    pub fn new(min: Int, max: Int, sign: Sign) -> IntRange {
        let mut range = IntRange::full(min.width());
        if min.compare(&max, sign).is_gt() {
            return range;
        }
        let (keeps_order, bounds) = (min.is_negative() == max.is_negative(), (min, max));
        if keeps_order || sign == Sign::Signed {
            range.signed = bounds.clone();
        }
        if keeps_order || sign == Sign::Unsigned {
            range.unsigned = bounds;
        }
        range
    }

    fn bounds(&self, sign: Sign) -> &(Int, Int) {
        if sign == Sign::Signed { &self.signed } else { &self.unsigned }
    }

    /// The number of bits.
    pub fn width(&self) -> u32 {
        self.signed.0.width()
    }

    /// The least value.
    pub fn min(&self, sign: Sign) -> &Int {
        &self.bounds(sign).0
    }

    /// The greatest value.
    pub fn max(&self, sign: Sign) -> &Int {
        &self.bounds(sign).1
    }

    /// The value, if there is only one.
    pub fn as_constant(&self) -> Option<&Int> {
        [&self.signed, &self.unsigned]
            .into_iter()
            .find(|(min, max)| min == max)
            .map(|bounds| &bounds.0)
    }

    /// Whether a value is within the bounds.
    pub fn contains(&self, value: &Int) -> bool {
        let within = |sign| {
            self.min(sign).compare(value, sign).is_le()
                && value.compare(self.max(sign), sign).is_le()
        };
        within(Sign::Signed) && within(Sign::Unsigned)
    }

    /// A range with the values of both.
    pub fn union(&self, other: &IntRange) -> IntRange {
        let hull = |sign| {
            (self.min(sign).min(other.min(sign), sign), self.max(sign).max(other.max(sign), sign))
        };
        IntRange { signed: hull(Sign::Signed), unsigned: hull(Sign::Unsigned) }
    }

    /// A range with the values that are in both. If there are none, it is `self`.
    pub fn intersection(&self, other: &IntRange) -> IntRange {
        let overlap = |sign| {
            let (min, max) = (
                self.min(sign).max(other.min(sign), sign),
                self.max(sign).min(other.max(sign), sign),
            );
            if min.compare(&max, sign).is_le() { (min, max) } else { self.bounds(sign).clone() }
        };
        IntRange { signed: overlap(Sign::Signed), unsigned: overlap(Sign::Unsigned) }
    }
}

/// An op that can bound its integer results. An operand that is no integer has no range.
pub trait InferRanges {
    /// The range of a result, if anything is known of it.
    fn result_range(
        &self,
        _ir: &Ir,
        _result: usize,
        _operands: &[Option<IntRange>],
    ) -> Option<IntRange> {
        None
    }

    /// The range of a region's argument that the op makes itself, such as a loop counter.
    fn argument_range(
        &self,
        _ir: &Ir,
        _arg: Value,
        _operands: &[Option<IntRange>],
    ) -> Option<IntRange> {
        None
    }

    /// An operand that the op's only result equals, given these ranges.
    fn equal_operand(&self, _ir: &Ir, _operands: &[Option<IntRange>]) -> Option<Value> {
        None
    }
}

/// The [`Domain`] of integer ranges. What is no integer, or vector or tensor of them, has none.
#[derive(Clone, Copy, Debug)]
pub struct IntRanges;

fn range_of_constant(value: Attr) -> Option<IntRange> {
    if let Some(splat) = value.as_splat() {
        return splat.into_int().map(IntRange::constant);
    }
    let dense = value.as_dense()?;
    let lanes = (0..dense.ty().element_count()?).map_while(|index| dense.get(index)?.into_int());
    lanes.map(IntRange::constant).reduce(|a, b| a.union(&b))
}

impl Domain for IntRanges {
    type Fact = Option<IntRange>;

    fn unknown(&self, ty: Type) -> Self::Fact {
        ty.lane()
            .int_width()
            .filter(|width| (1..=limits::CONSTANT_WIDTH).contains(width))
            .map(IntRange::full)
    }

    fn join(&self, a: &Self::Fact, b: &Self::Fact) -> Self::Fact {
        Some(a.as_ref()?.union(b.as_ref()?))
    }

    fn transfer(
        &self,
        ir: &Ir,
        op: Op,
        operands: &[Self::Fact],
    ) -> Option<SmallVec<[Self::Fact; 1]>> {
        if ir.depends_on_index_width(op) {
            return None;
        }
        let infer = ir.interface::<dyn InferRanges>(op);
        let range = |(index, result)| {
            let full = self.unknown(ir.ty(result))?;
            let inferred = || infer.as_ref()?.result_range(ir, index, operands);
            Some(ir.constant(result).map_or_else(inferred, range_of_constant).unwrap_or(full))
        };
        Some(ir.results(op).enumerate().map(range).collect())
    }

    fn argument(&self, ir: &Ir, op: Op, arg: Value, operands: &[Self::Fact]) -> Option<Self::Fact> {
        if ir.index_width(op) != 64 {
            return None;
        }
        ir.interface::<dyn InferRanges>(op)?.argument_range(ir, arg, operands).map(Some)
    }

    fn constant(&self, fact: &Self::Fact, ty: Type) -> Option<Attr> {
        let value =
            fact.as_ref()?.as_constant().filter(|_| !ty.is_shaped() || ty.has_static_shape())?;
        Some(Attr::splat(ty, value.clone()))
    }
}
