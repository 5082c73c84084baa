//! The ranges of integer values.

mod domain;
mod loops;
mod operators;

use xopt_ir::prelude::*;

pub use domain::{InferRanges, IntRanges};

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

    /// The sizes that a shape may have in the dimensions that are `asked` for.
    pub fn of_size(shape: &[i64], asked: &IntRange) -> IntRange {
        let end = |index: &Int| index.to_i64().map_or(0, |it| usize::try_from(it).unwrap_or(0));
        let asked = end(asked.min(Sign::Signed))..=end(asked.max(Sign::Signed));
        let sizes = shape.iter().enumerate().filter(|it| asked.contains(&it.0));
        let any = (0, i64::MAX);
        let ends = sizes.map(|(_, &size)| if size == DYNAMIC { any } else { (size, size) });
        let (min, max) = ends.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or(any);
        IntRange::new(Int::new(64, min), Int::new(64, max), Sign::Signed)
    }

    /// The values from `min` to `max`, both included, under one reading. If `max` is the lesser,
    /// as after a wrap, it is every value.
    pub fn new(min: Int, max: Int, sign: Sign) -> IntRange {
        let mut range = IntRange::full(min.width());
        if min.compare(&max, sign).is_gt() {
            return range;
        }
        let keeps_order = min.is_negative() == max.is_negative();
        let bounds = (min, max);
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
            let min = self.min(sign).max(other.min(sign), sign);
            let max = self.max(sign).min(other.max(sign), sign);
            if min.compare(&max, sign).is_le() { (min, max) } else { self.bounds(sign).clone() }
        };
        IntRange { signed: overlap(Sign::Signed), unsigned: overlap(Sign::Unsigned) }
    }
}
