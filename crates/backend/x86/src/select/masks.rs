//! Vectors of `i1`: comparisons, choices and logic.
//!
//! Under AVX-512 a mask is the low bits of a mask register. Under AVX2 it is a vector whose lanes are all ones or
//! all zeros, and as wide as fits 32 bytes, but at most 8 bytes.

use regalloc2::VReg;
use xopt_ir::prelude::{Op, Operator, Sign, Type, Value};
use xopt_ir::{FloatPredicate, IntPredicate};

use super::elementwise::{packed, suffix};
use super::steps::{Input, named};
use super::{Covered, Selector, Uncovered, bytes, is_mask, lane_bytes, letter, vector_size};
use crate::Level;

/// The bytes in a lane of a mask under AVX2.
fn mask_lane(count: usize) -> usize {
    (32 / count).min(8)
}

fn float_predicate(predicate: FloatPredicate) -> i32 {
    use FloatPredicate::*;
    match predicate {
        Oeq => 0x00,
        Olt => 0x11,
        Ole => 0x12,
        Uno => 0x03,
        Une => 0x04,
        Uge => 0x15,
        Ugt => 0x16,
        Ord => 0x07,
        Ueq => 0x08,
        Ult => 0x19,
        Ule => 0x1A,
        False => 0x0B,
        One => 0x0C,
        Oge => 0x1D,
        Ogt => 0x1E,
        True => 0x0F,
    }
}

impl Selector<'_> {
    /// A vector of `count` lanes of `lane` bytes, which are all ones where a mask is set.
    pub(super) fn mask_to_lanes(&mut self, mask: VReg, count: usize, lane: usize) -> Covered {
        match self.level {
            Level::Avx512 => self.compute(
                named(&["vpmovm2", letter(lane)], vector_size(count * lane)),
                &[mask.into()],
            ),
            Level::Avx2 => {
                self.resize_lanes(mask.into(), count, [mask_lane(count), lane], Sign::Signed)
            }
        }
    }

    /// The reverse of [`Selector::mask_to_lanes`].
    pub(super) fn lanes_to_mask(&mut self, lanes: VReg, count: usize, lane: usize) -> Covered {
        match self.level {
            Level::Avx512 => self.compute(
                named(&["vpmov", letter(lane), "2m"], vector_size(count * lane)),
                &[lanes.into()],
            ),
            Level::Avx2 => {
                self.resize_lanes(lanes.into(), count, [lane, mask_lane(count)], Sign::Signed)
            }
        }
    }

    /// The bytes in a lane, for work on a mask that needs it as a vector.
    pub(super) fn working_lane(&self, count: usize) -> usize {
        (self.level.vector_bytes() / count).min(8)
    }

    /// One from a byte for each lane.
    pub(super) fn constant_mask(&mut self, bits: &[u8]) -> Covered {
        if self.level == Level::Avx2 {
            let lanes =
                bits.iter().flat_map(|&bit| vec![bit.wrapping_neg(); mask_lane(bits.len())]);
            return self.constant_vector(&Vec::from_iter(lanes));
        }
        let number = self.number(bits.iter().rev().fold(0, |all, &bit| all << 1 | i64::from(bit)));
        self.compute(named(&["kmovq.in"], 16), &[number.into()])
    }

    pub(super) fn on_masks(&mut self, operator: Operator, x: &[Value], to: Type) -> Covered {
        let from = self.ir.ty(x[0]);
        let count = to.lane_count();
        let name = match operator {
            Operator::And => "and",
            Operator::Or => "or",
            Operator::Xor => "xor",
            Operator::Resize(sign) if is_mask(from) => {
                let mask = self.register(x[0])?;
                let lanes = self.mask_to_lanes(mask, count, lane_bytes(to))?;
                return if sign == Sign::Signed { Ok(lanes) } else { self.negated(lanes, to) };
            }
            Operator::Resize(_) => {
                let bits = self.with_bits("vand", x[0].into(), 1, from)?;
                let lanes = self.negated(bits, from)?;
                return self.lanes_to_mask(lanes, count, lane_bytes(from));
            }
            _ => return Err(Uncovered),
        };
        let inputs = [self.register(x[0])?.into(), self.register(x[1])?.into()];
        match self.level {
            Level::Avx512 => self.compute(named(&["k", name, "q"], 32), &inputs),
            Level::Avx2 => self
                .compute(named(&["v", name, "ps"], vector_size(count * mask_lane(count))), &inputs),
        }
    }

    fn negated(&mut self, lanes: VReg, ty: Type) -> Covered {
        let inputs = [self.zero()?.into(), lanes.into()];
        self.compute(named(&["vpsub", letter(lane_bytes(ty))], vector_size(bytes(ty))), &inputs)
    }

    /// What a comparison gives as a mask, or for single floats as an `i1`.
    pub(super) fn comparison(&mut self, op: Op) -> Covered {
        let ty = self.ir.ty(self.ir.operand(op, 0));
        if !ty.is_vector()
            && let Some(condition) = self.compare_floats(op)?
        {
            return self.materialized(condition);
        }
        let outcome = self.raw_comparison(op)?;
        if !ty.is_vector() {
            let name = if self.level == Level::Avx512 { "kmovq.out" } else { "vmovd.out" };
            let bits = self.compute(named(&[name], 16), &[outcome.into()])?;
            return self.normalized(bits, Type::I1);
        }
        if self.level == Level::Avx512 {
            Ok(outcome)
        } else {
            self.lanes_to_mask(outcome, ty.lane_count(), lane_bytes(ty))
        }
    }

    /// As [`Selector::blend`] takes it, for the type that is compared.
    fn raw_comparison(&mut self, op: Op) -> Covered {
        use IntPredicate::*;
        let [a, b] = [0, 1].map(|index| self.ir.operand(op, index));
        let ty = self.ir.ty(a);
        let size = vector_size(bytes(ty));
        let int = letter(lane_bytes(ty));
        let predicate = match self.ir.operator(op) {
            Some(Operator::Compare(predicate)) => predicate,
            Some(Operator::FCompare(predicate)) => {
                return self.compute(
                    named(&["vcmp", suffix(ty)], size).with(float_predicate(predicate)),
                    &[a.into(), Input::Lanes(b)],
                );
            }
            _ => return Err(Uncovered),
        };
        let is_unsigned = matches!(predicate, Ult | Ule | Ugt | Uge);
        // In the order of the numbers that AVX-512 has for them, where 3 and 7 are no use.
        let code = match predicate {
            Eq => 0,
            Slt | Ult => 1,
            Sle | Ule => 2,
            Ne => 4,
            Sge | Uge => 5,
            Sgt | Ugt => 6,
        };
        if self.level == Level::Avx512 {
            let name = ["vpcmp", if is_unsigned { "u" } else { "" }, int];
            return self.compute(named(&name, size).with(code), &[a.into(), Input::Lanes(b)]);
        }
        let mut inputs = [a, b].map(Input::from);
        for input in inputs.iter_mut().filter(|_| is_unsigned) {
            *input = self.with_bits("vxor", *input, 1 << (8 * lane_bytes(ty) - 1), ty)?.into();
        }
        if code % 4 == 1 {
            inputs.swap(0, 1);
        }
        let outcome = self.compute(
            named(&[if code % 4 == 0 { "vpcmpeq" } else { "vpcmpgt" }, int], size),
            &inputs,
        )?;
        if [2, 4, 5].contains(&code) {
            self.with_bits("vxor", outcome.into(), u64::MAX, ty)
        } else {
            Ok(outcome)
        }
    }

    /// Under AVX2, the lanes of the mask are as wide as those of the type.
    pub(super) fn blend(&mut self, ty: Type, mask: VReg, yes: Input, no: Input) -> Covered {
        let name = match self.level {
            Level::Avx512 => ["vpblendm", letter(lane_bytes(ty))],
            Level::Avx2 if lane_bytes(ty) < 4 => ["vpblendvb", ""],
            Level::Avx2 => ["vblendv", packed(ty)],
        };
        self.compute(named(&name, vector_size(bytes(ty))).masked(mask, false), &[no, yes])
    }

    /// `x` are a condition and two floats or vectors.
    pub(super) fn select(&mut self, x: &[Value]) -> Covered {
        let ir = self.ir;
        let ty = ir.ty(x[1]);
        if is_mask(ty) {
            return Err(Uncovered);
        }
        let test =
            ir.defining_op(x[0]).filter(|&op| ir.parent_block(op) == ir.parent_block(self.op));
        if let Some(test) = test
            && let Some(Operator::FCompare(predicate)) = ir.operator(test)
            && ir.ty(ir.operand(test, 0)) == ty
        {
            if let Some((name, inputs)) =
                as_extremum(predicate, [0, 1].map(|it| ir.operand(test, it)), [x[1], x[2]])
            {
                return self.compute(
                    named(&[name, suffix(ty)], vector_size(bytes(ty))),
                    &[inputs[0].into(), Input::Lanes(inputs[1])],
                );
            }
            if !ty.is_vector() || self.level == Level::Avx2 && ir.has_one_use(x[0]) {
                let mask = self.raw_comparison(test)?;
                return self.blend(ty, mask, x[1].into(), x[2].into());
            }
        }
        let mask = match (ir.ty(x[0]).is_vector(), self.level) {
            (true, Level::Avx512) => self.register(x[0])?,
            (true, Level::Avx2) => {
                let mask = self.register(x[0])?;
                self.mask_to_lanes(mask, ty.lane_count(), lane_bytes(ty))?
            }
            (false, Level::Avx512) => {
                let all = self.extended(x[0], Sign::Signed)?;
                self.compute(named(&["kmovq.in"], 16), &[all.into()])?
            }
            (false, Level::Avx2) => {
                let all = self.extended(x[0], Sign::Signed)?;
                let first = self.compute(named(&["vmovq"], 16), &[all.into()])?;
                self.compute(named(&["vpbroadcastq"], vector_size(bytes(ty))), &[first.into()])?
            }
        };
        self.blend(ty, mask, Input::Lanes(x[1]), x[2].into())
    }
}

/// `vmin` and `vmax` are exactly `a < b ? a : b` and `a > b ? a : b`.
fn as_extremum(
    predicate: FloatPredicate,
    compared: [Value; 2],
    [yes, no]: [Value; 2],
) -> Option<(&'static str, [Value; 2])> {
    let (is_greater, chosen) = match predicate {
        FloatPredicate::Ogt => (true, [yes, no]),
        FloatPredicate::Olt => (false, [yes, no]),
        FloatPredicate::Ule => (true, [no, yes]),
        FloatPredicate::Uge => (false, [no, yes]),
        _ => return None,
    };
    let is_swapped = [compared[1], compared[0]] == chosen;
    (compared == chosen || is_swapped)
        .then_some((if is_greater != is_swapped { "vmax" } else { "vmin" }, chosen))
}
