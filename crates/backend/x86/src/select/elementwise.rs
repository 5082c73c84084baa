//! Arithmetic in vector registers: on single floats, and on each lane of a vector.

use regalloc2::VReg;
use xopt_ir::prelude::Scalar;
use xopt_ir::prelude::{ArithFlags, Op, Operator, Quotient, Rounding, Sign, Type, Value, Values};

use super::steps::{Input, named};
use super::{Covered, Selector, Uncovered, bytes, is_mask, lane_bytes, letter, vector_size};
use crate::Level;
use crate::machine::{GENERAL, VECTOR};
use Operator::*;
use Sign::{Signed, Unsigned};

/// How instructions on floats end.
pub(super) fn suffix(ty: Type) -> &'static str {
    [["ss", "sd"], ["ps", "pd"]][usize::from(ty.is_vector())][lane_bytes(ty) / 8]
}

/// Likewise, for those that take all lanes at once.
pub(super) fn packed(ty: Type) -> &'static str {
    ["ps", "pd"][lane_bytes(ty) / 8]
}

/// The instruction that does all of an operator, from operands of one type to a result of another.
fn plain_name(operator: Operator, from: Type, to: Type) -> Option<[&'static str; 2]> {
    let int = letter(lane_bytes(from));
    let sizes = (lane_bytes(from), lane_bytes(to));
    let pick = |names: [&'static str; 4]| [names[2 * (sizes.0 / 8) + sizes.1 / 8], ""];
    Some(match operator {
        And => ["vand", packed(from)],
        Or => ["vor", packed(from)],
        Xor => ["vxor", packed(from)],
        Add => ["vpadd", int],
        Sub => ["vpsub", int],
        Mul => ["vpmull", int],
        Min(Signed) => ["vpmins", int],
        Max(Signed) => ["vpmaxs", int],
        Min(Unsigned) => ["vpminu", int],
        Max(Unsigned) => ["vpmaxu", int],
        Abs => ["vpabs", int],
        Shl => ["vpsllv", int],
        Shr(Signed) => ["vpsrav", int],
        Shr(Unsigned) => ["vpsrlv", int],
        FAdd => ["vadd", suffix(from)],
        FSub => ["vsub", suffix(from)],
        FMul => ["vmul", suffix(from)],
        FDiv => ["vdiv", suffix(from)],
        _ if !from.is_vector() || sizes.0.min(sizes.1) < 4 => return None,
        Sqrt => ["vsqrt", suffix(from)],
        Convert(None) => pick(["", "vcvtps2pd", "vcvtpd2ps", ""]),
        IntToFloat(Signed) => pick(["vcvtdq2ps", "vcvtdq2pd", "vcvtqq2ps", "vcvtqq2pd"]),
        FloatToInt(Signed) => pick(["vcvttps2dq", "vcvttps2qq", "vcvttpd2dq", "vcvttpd2qq"]),
        _ => return None,
    })
}

fn rounding_mode(rounding: Rounding) -> Option<i32> {
    let modes = [Rounding::NearestEven, Rounding::Down, Rounding::Up, Rounding::TowardZero];
    modes.iter().position(|&it| it == rounding).map(|mode| mode as i32)
}

/// Whether an operator on vectors of one type, with a result of another, need not be done lane by lane.
/// That would be no help with lanes of over 8 bytes.
pub fn has_vector_instruction(level: Level, operator: Operator, from: Type, to: Type) -> bool {
    match operator {
        And | Or | Xor | Resize(_) | Bitcast => true,
        _ if lane_bytes(from).max(lane_bytes(to)) > 8 => true,
        _ if is_mask(from) || is_mask(to) && !matches!(operator, Compare(_) | FCompare(_)) => false,
        Select | Compare(_) | FCompare(_) | FNeg | FAbs | CopySign | Fma | Minimum | Maximum => {
            true
        }
        Round(rounding) => rounding_mode(rounding).is_some(),
        Div(_, Quotient::Truncated) => false,
        _ => plain_name(operator, from, to).is_some_and(|name| level.find(&name).is_some()),
    }
}

impl Selector<'_> {
    pub(super) fn elementwise(&mut self, op: Op, operator: Operator) -> Covered {
        let ir = self.ir;
        let mut x = Values::from_iter(ir.operands(op));
        let from = ir.ty(x[0]);
        let to = ir.ty(ir.result(op, 0));
        let size = vector_size(bytes(from).max(bytes(to)));
        if matches!(
            operator,
            And | Or | Xor | Add | Mul | Min(_) | Max(_) | FAdd | FMul | Minimum | Maximum
        ) && self.is_in_memory(x[0])
            && ir.constant(x[1]).is_none()
        {
            x.swap(0, 1);
        }
        let sign_bit = 1 << (8 * lane_bytes(from) - 1);
        match operator {
            Select => self.select(&x),
            Compare(_) | FCompare(_) => self.comparison(op),
            _ if is_mask(from) || is_mask(to) => self.on_masks(operator, &x, to),
            FAdd | FSub if let Some(fused) = self.contracted(op, operator, &x)? => Ok(fused),
            Add if let Some([a, b]) = self.dot_of_halves(&x) => {
                self.compute(named(&["vpmaddwd"], size), &[a.into(), b.into()])
            }
            Fma => self.fused("vfmadd231", [x[0], x[1]], x[2]),
            FNeg => self.with_bits("vxor", x[0].into(), sign_bit, from),
            FAbs => self.with_bits("vand", x[0].into(), sign_bit - 1, from),
            CopySign => {
                let magnitude = self.with_bits("vand", x[0].into(), sign_bit - 1, from)?;
                let sign = self.with_bits("vand", x[1].into(), sign_bit, from)?;
                self.compute(named(&["vor", packed(from)], size), &[magnitude.into(), sign.into()])
            }
            Minimum | Maximum => self.extremum(operator == Maximum, x[0], x[1]),
            Round(rounding) => {
                let name = if self.level == Level::Avx512 { "vrndscale" } else { "vround" };
                // The eight asks for no exception.
                let mode = rounding_mode(rounding).ok_or(Uncovered)? | 8;
                self.compute(named(&[name, packed(from)], size).with(mode), &[x[0].into()])
            }
            Resize(sign) => {
                let source = if lane_bytes(from) < lane_bytes(to) {
                    x[0].into()
                } else {
                    self.register(x[0])?.into()
                };
                self.resize_lanes(source, from.lane_count(), [from, to].map(lane_bytes), sign)
            }
            _ if let Some(name) = plain_name(operator, from, to) => match x[..] {
                [a, b] => self.compute(named(&name, size), &[a.into(), Input::Lanes(b)]),
                _ => self.compute(named(&name, size), &[x[0].into()]),
            },
            _ if from.is_vector() => Err(Uncovered),
            _ => self.on_one_float(operator, x[0], to),
        }
    }

    fn on_one_float(&mut self, operator: Operator, x: Value, to: Type) -> Covered {
        let from = self.ir.ty(x);
        match operator {
            Sqrt => {
                let x = self.register(x)?;
                self.compute(named(&["vsqrt", suffix(from)], 16), &[x.into(); 2])
            }
            Convert(None) => {
                let x = self.register(x)?;
                self.compute(named(&["vcvt", suffix(from), "2", suffix(to)], 16), &[x.into(); 2])
            }
            IntToFloat(sign) if sign == Signed || bytes(from) < 8 => {
                // It keeps the other lanes of a register, and so would wait for whatever was there.
                let inputs = [self.zero()?.into(), self.extended(x, sign)?.into()];
                self.compute(named(&["vcvtsi2", suffix(to)], 16), &inputs)
            }
            FloatToInt(sign) if sign == Signed || bytes(to) < 8 => {
                let int = self.compute(named(&["vcvtt", suffix(from), "2si"], 16), &[x.into()])?;
                self.normalized(int, to)
            }
            _ => Err(Uncovered),
        }
    }

    /// A bitwise instruction with the same bits for each lane.
    pub(super) fn with_bits(&mut self, name: &str, x: Input, bits: u64, ty: Type) -> Covered {
        let size = vector_size(bytes(ty));
        let constant = self.repeated(bits, lane_bytes(ty), size);
        self.compute(named(&[name, packed(ty)], size), &[x, constant])
    }

    /// Two vectors of 32-bit words, if these terms are the product of their low halves and that of their high ones.
    fn dot_of_halves(&self, terms: &[Value]) -> Option<[Value; 2]> {
        let ir = self.ir;
        let operands = |value: Value, operator: Operator| {
            let op = ir.defining_op(value).filter(|&op| ir.operator(op) == Some(operator))?;
            Some([0, 1].map(|index| ir.operand(op, index)))
        };
        let shifted = |value: Value, operator: Operator| {
            let [word, count] = operands(value, operator)?;
            (ir.constant(count)?.as_splat()? == Scalar::from(xopt_ir::Int::new(32, 16)))
                .then_some(word)
        };
        let low = operands(terms[0], Mul)?.map(|it| shifted(shifted(it, Shr(Signed))?, Shl));
        let high = operands(terms[1], Mul)?.map(|it| shifted(it, Shr(Signed)));
        if low == high { Some([low[0]?, low[1]?]) } else { None }
    }

    /// A sum and a product in one rounding, where both allow that.
    fn contracted(&mut self, op: Op, operator: Operator, x: &[Value]) -> Covered<Option<VReg>> {
        let ir = self.ir;
        let may_fuse = |op: Op| ir.arith_flags(op).contains(ArithFlags::CONTRACT);
        for (side, name) in [(1, "vfnmadd231"), (0, "vfmsub231")] {
            let product = ir.defining_op(x[side]).filter(|&it| ir.operator(it) == Some(FMul));
            if let Some(product) = product
                && may_fuse(op)
                && may_fuse(product)
                && ir.has_one_use(x[side])
                && ir.parent_block(product) == ir.parent_block(op)
            {
                let name = if operator == FAdd { "vfmadd231" } else { name };
                return self
                    .fused(name, [0, 1].map(|it| ir.operand(product, it)), x[1 - side])
                    .map(Some);
            }
        }
        Ok(None)
    }

    fn fused(&mut self, name: &str, [mut a, mut b]: [Value; 2], addend: Value) -> Covered {
        let ty = self.ir.ty(addend);
        let size = vector_size(bytes(ty));
        if self.is_in_memory(a) {
            (a, b) = (b, a);
        }
        if name == "vfmadd231" && self.is_in_memory(addend) && !self.is_in_memory(b) {
            // It overwrites a factor, so that had better be one that is done with.
            let (old, other) = if self.ir.has_one_use(a) { (a, b) } else { (b, a) };
            return self.update(
                named(&["vfmadd213", suffix(ty)], size),
                old,
                &[other.into(), Input::Lanes(addend)],
            );
        }
        self.update(named(&[name, suffix(ty)], size), addend, &[a.into(), Input::Lanes(b)])
    }

    /// The instructions give their second operand if the two are equal, or if one is NaN. So they are run both ways
    /// round. All bits of the results are ORed, which keeps a NaN, but the signs of a maximum are ANDed.
    fn extremum(&mut self, is_maximum: bool, a: Value, b: Value) -> Covered {
        let ty = self.ir.ty(a);
        let size = vector_size(bytes(ty));
        let name = [if is_maximum { "vmax" } else { "vmin" }, suffix(ty)];
        let [x, y] = [self.register(a)?, self.register(b)?].map(Input::from);
        let first = self.compute(named(&name, size), &[y, x])?;
        if let Some(Scalar::Float(constant)) = self.ir.constant(b).and_then(|it| it.as_splat()) {
            if !constant.is_nan() && (!constant.is_zero() || constant.is_negative() == is_maximum) {
                return Ok(first);
            }
            if constant.is_zero() && is_maximum {
                return self.compute(named(&["vadd", suffix(ty)], size), &[first.into(), y]);
            }
        }
        let both = [first.into(), self.compute(named(&name, size), &[x, y])?.into()];
        let sign_bit = 1 << (8 * lane_bytes(ty) - 1);
        if is_maximum && self.level == Level::Avx512 {
            let signs = self.repeated(sign_bit, lane_bytes(ty), size);
            return self.update(named(&["vpternlogd"], size).with(0xD4), first, &[both[1], signs]);
        }
        let either = self.compute(named(&["vor", packed(ty)], size), &both)?;
        if !is_maximum {
            return Ok(either);
        }
        let differences = self.compute(named(&["vxor", packed(ty)], size), &both)?;
        let wrong_sign = self.with_bits("vand", differences.into(), sign_bit, ty)?;
        self.compute(named(&["vxor", packed(ty)], size), &[either.into(), wrong_sign.into()])
    }

    /// Extends or cuts `count` integers from one number of bytes to another.
    pub(super) fn resize_lanes(
        &mut self,
        source: Input,
        count: usize,
        [from, to]: [usize; 2],
        sign: Sign,
    ) -> Covered {
        let size = vector_size(count * from.max(to));
        let sizes = [letter(from), letter(to)].concat();
        if from == to {
            return self.input_register(source);
        }
        if from < to {
            return self.compute(
                named(&[if sign == Signed { "vpmovsx" } else { "vpmovzx" }, &sizes], size),
                &[source],
            );
        }
        if self.level == Level::Avx512 {
            return self.compute(named(&["vpmov", &sizes], size), &[source]);
        }
        // Each half of 16 bytes gathers its own, and then the two are joined.
        let picks = Vec::from_iter(
            (0..size)
                .map(|at| (usize::from(at % 16) / to * from + usize::from(at) % to) as u8 % 16),
        );
        let picks = self.pooled(&picks);
        let low = self.compute(named(&["vpshufb"], size), &[source, picks.into()])?;
        if size == 16 {
            return Ok(low);
        }
        let high = self.compute(named(&["vextractf128"], 32).with(1), &[low.into()])?;
        let halves = ["bw", "wd", "dq", "qdq"][(16 / from * to).ilog2() as usize];
        self.compute(named(&["vpunpckl", halves], 16), &[low.into(), high.into()])
    }

    pub(super) fn bitcast(&mut self, value: Value, to: Type) -> Covered {
        let from = self.ir.ty(value);
        let register = self.register(value)?;
        let name = letter(bytes(to).clamp(4, 8));
        match (self.class(from)?, self.class(to)?) {
            _ if from == to => Ok(register),
            _ if from.lane() == Type::I1 || to.lane() == Type::I1 => Err(Uncovered),
            (GENERAL, VECTOR) => self.compute(named(&["vmov", name], 16), &[register.into()]),
            (VECTOR, GENERAL) => {
                self.compute(named(&["vmov", name, ".out"], 16), &[register.into()])
            }
            _ => Ok(register),
        }
    }
}
