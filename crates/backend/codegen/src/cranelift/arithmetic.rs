//! Ops on numbers.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{I8, I64, I128};
use cranelift_codegen::ir::{self as clif, InstBuilder, MemFlagsData};
use xopt_ir::prelude::*;
use xopt_ir::{FloatPredicate, IntPredicate};

use super::{Parts, Shape, Translator};

use Operator::*;
use Sign::{Signed, Unsigned};

/// The registers of the operands, for one lane or one part.
type Operands<'a> = &'a [clif::Value];

impl Translator<'_> {
    /// `None` if Cranelift has no instruction for it.
    pub(super) fn arithmetic(&mut self, op: Op, operator: Operator) -> Option<Parts> {
        let ir = self.ir;
        let whole = Vec::from_iter(ir.operands(op).map(|it| self.parts_of([it])));
        let across = |lists: &[Parts], index: usize| {
            Parts::from_iter(lists.iter().map(|it| it[index % it.len()]))
        };
        if operator == Select && !ir.ty(ir.operand(op, 0)).is_vector() {
            let parts = (0..whole[1].len()).map(|index| across(&whole, index));
            return Some(parts.map(|x| self.select(x[0], x[1], x[2])).collect());
        }
        let from = self.shape(ir.operand(op, 0));
        let to = self.shape(ir.result(op, 0));
        let is_soft =
            |value: Value| ir.ty(value).lane().is_float() && !self.shape(value).lane.is_float();
        if !matches!(operator, Select | Bitcast)
            && ir.operands(op).chain(ir.results(op)).any(is_soft)
        {
            return None;
        }
        if to.part.is_vector() && from == to {
            let parts = (0..to.parts().len())
                .map(|index| self.on_any_register(operator, &across(&whole, index)));
            if let Some(parts) = parts.collect() {
                return Some(parts);
            }
        }
        let lanes = Vec::from_iter(ir.operands(op).map(|it| self.lanes(it)));
        let results =
            (0..to.count).map(|index| self.on_lane(operator, &across(&lanes, index), from, to));
        let results: Parts = results.collect::<Option<_>>()?;
        Some(self.pack(to, &results))
    }

    /// The instructions that take a vector as they take a scalar.
    fn on_any_register(&mut self, operator: Operator, x: Operands) -> Option<clif::Value> {
        let is_bytes = self.b.func.dfg.value_type(x[0]) == clif::types::I8X16;
        let build = self.b.ins();
        Some(match operator {
            Add => build.iadd(x[0], x[1]),
            Sub => build.isub(x[0], x[1]),
            Mul if !is_bytes => build.imul(x[0], x[1]),
            And => build.band(x[0], x[1]),
            Or => build.bor(x[0], x[1]),
            Xor => build.bxor(x[0], x[1]),
            FAdd => build.fadd(x[0], x[1]),
            FSub => build.fsub(x[0], x[1]),
            FMul => build.fmul(x[0], x[1]),
            FDiv => build.fdiv(x[0], x[1]),
            FNeg => build.fneg(x[0]),
            Minimum => build.fmin(x[0], x[1]),
            Maximum => build.fmax(x[0], x[1]),
            FAbs => build.fabs(x[0]),
            Sqrt => build.sqrt(x[0]),
            Fma => build.fma(x[0], x[1], x[2]),
            _ => return None,
        })
    }

    fn on_lane(
        &mut self,
        operator: Operator,
        x: Operands,
        from: Shape,
        to: Shape,
    ) -> Option<clif::Value> {
        let result = match operator {
            Select => return Some(self.select(x[0], x[1], x[2])),
            Bitcast if from.lane == to.lane => return Some(x[0]),
            Bitcast => return Some(self.b.ins().bitcast(to.lane, MemFlagsData::new(), x[0])),
            operator if let Some(result) = self.on_any_register(operator, x) => result,
            operator if from.lane.is_float() => self.on_floats(operator, x, from, to)?,
            _ => self.on_ints(operator, x, from, to)?,
        };
        Some(self.wrap(to, result))
    }

    /// Clears the bits of a register that are not part of the lane.
    pub(super) fn wrap(&mut self, shape: Shape, value: clif::Value) -> clif::Value {
        if shape.width == shape.lane.bits() {
            return value;
        }
        let mask = self.number(shape.lane, u128::MAX >> (128 - shape.width));
        self.b.ins().band(value, mask)
    }

    /// Cranelift would turn some selects of `i128` into a minimum, which it cannot then compile.
    pub(super) fn select(
        &mut self,
        condition: clif::Value,
        yes: clif::Value,
        no: clif::Value,
    ) -> clif::Value {
        if self.b.func.dfg.value_type(yes) != I128 {
            return self.b.ins().select(condition, yes, no);
        }
        let [yes, no] = [yes, no].map(|it| self.b.ins().isplit(it));
        let [low, high] =
            [(yes.0, no.0), (yes.1, no.1)].map(|(yes, no)| self.b.ins().select(condition, yes, no));
        self.b.ins().iconcat(low, high)
    }

    pub(super) fn not(&mut self, bit: clif::Value) -> clif::Value {
        let one = self.number(I8, 1);
        self.b.ins().bxor(bit, one)
    }

    /// A lane in a register of any size, extended or cut.
    pub(super) fn resize(
        &mut self,
        from: Shape,
        x: clif::Value,
        to: clif::Type,
        sign: Sign,
    ) -> clif::Value {
        let mut value = x;
        if sign == Signed && from.width < from.lane.bits() {
            let spare = self.word((from.lane.bits() - from.width).into());
            let raised = self.b.ins().ishl(value, spare);
            value = self.b.ins().sshr(raised, spare);
        }
        match sign {
            _ if to == from.lane => value,
            _ if to.bits() < from.lane.bits() => self.b.ins().ireduce(to, value),
            Signed => self.b.ins().sextend(to, value),
            Unsigned => self.b.ins().uextend(to, value),
        }
    }

    fn compare(&mut self, predicate: IntPredicate, shape: Shape, x: Operands) -> clif::Value {
        use {IntCC::*, IntPredicate::*};
        let code = match predicate {
            Eq => Equal,
            Ne => NotEqual,
            Slt | Ult => SignedLessThan,
            Sle | Ule => SignedLessThanOrEqual,
            Sgt | Ugt => SignedGreaterThan,
            Sge | Uge => SignedGreaterThanOrEqual,
        };
        let sign = predicate.sign();
        let [a, b] = [x[0], x[1]].map(|it| self.resize(shape, it, shape.lane, sign));
        self.b.ins().icmp(if sign == Signed { code } else { code.unsigned() }, a, b)
    }

    fn on_ints(
        &mut self,
        operator: Operator,
        x: Operands,
        from: Shape,
        to: Shape,
    ) -> Option<clif::Value> {
        Some(match operator {
            Min(sign) | Max(sign) => {
                let less = if sign == Signed { IntPredicate::Slt } else { IntPredicate::Ult };
                let wins = if operator == Min(sign) { less } else { less.swapped() };
                let first_wins = self.compare(wins, from, x);
                self.select(first_wins, x[0], x[1])
            }
            Compare(predicate) => self.compare(predicate, from, x),
            Resize(_) if to.width <= from.width => self.resize(from, x[0], to.lane, Unsigned),
            Resize(sign) => self.resize(from, x[0], to.lane, sign),
            Shl | Shr(_) => {
                let count = self.resize(from, x[1], I64, Unsigned);
                match operator {
                    Shl => self.b.ins().ishl(x[0], count),
                    Shr(Unsigned) => self.b.ins().ushr(x[0], count),
                    _ => {
                        let value = self.resize(from, x[0], from.lane, Signed);
                        self.b.ins().sshr(value, count)
                    }
                }
            }
            PopCount => self.b.ins().popcnt(x[0]),
            LeadingZeros => {
                let spare = self.number(from.lane, (from.lane.bits() - from.width).into());
                let zeros = self.b.ins().clz(x[0]);
                self.b.ins().isub(zeros, spare)
            }
            TrailingZeros => {
                let beyond = self.number(from.lane, u128::MAX.checked_shl(from.width).unwrap_or(0));
                let bounded = self.b.ins().bor(x[0], beyond);
                self.b.ins().ctz(bounded)
            }
            Abs => {
                let value = self.resize(from, x[0], from.lane, Signed);
                self.b.ins().iabs(value)
            }
            _ if from.lane == I128 => return None,
            Div(sign, Quotient::Truncated) | Rem(sign) => {
                let [a, b] = [x[0], x[1]].map(|it| self.resize(from, it, from.lane, sign));
                match (sign, operator == Rem(sign)) {
                    (Signed, true) => self.b.ins().srem(a, b),
                    (Signed, false) => self.b.ins().sdiv(a, b),
                    (Unsigned, true) => self.b.ins().urem(a, b),
                    (Unsigned, false) => self.b.ins().udiv(a, b),
                }
            }
            IntToFloat(sign) => {
                let wide = self.resize(from, x[0], I64, sign);
                match sign {
                    Signed => self.b.ins().fcvt_from_sint(to.lane, wide),
                    Unsigned => self.b.ins().fcvt_from_uint(to.lane, wide),
                }
            }
            _ => return None,
        })
    }

    /// Not every machine has the unordered comparisons, so each is the opposite of an ordered one.
    fn compare_floats(&mut self, predicate: FloatPredicate, x: Operands) -> clif::Value {
        use {FloatCC::*, FloatPredicate::*};
        let codes: &[FloatCC] = match predicate {
            False | True => &[],
            Oeq | Une => &[Equal],
            Ogt | Ule => &[GreaterThan],
            Oge | Ult => &[GreaterThanOrEqual],
            Olt | Uge => &[LessThan],
            Ole | Ugt => &[LessThanOrEqual],
            One | Ueq => &[LessThan, GreaterThan],
            Ord | Uno => &[Ordered],
        };
        let tests: Parts = codes.iter().map(|&code| self.b.ins().fcmp(code, x[0], x[1])).collect();
        let any = tests.into_iter().reduce(|a, b| self.b.ins().bor(a, b));
        let any = any.unwrap_or_else(|| self.number(I8, 0));
        if predicate.accepts(None) { self.not(any) } else { any }
    }

    fn on_floats(
        &mut self,
        operator: Operator,
        x: Operands,
        from: Shape,
        to: Shape,
    ) -> Option<clif::Value> {
        Some(match operator {
            FCompare(predicate) => self.compare_floats(predicate, x),
            Convert(None) if to.width > from.width => self.b.ins().fpromote(to.lane, x[0]),
            Convert(None) if to.width < from.width => self.b.ins().fdemote(to.lane, x[0]),
            FloatToInt(sign) if to.lane != I128 => {
                let wide = match sign {
                    Signed => self.b.ins().fcvt_to_sint_sat(I64, x[0]),
                    Unsigned => self.b.ins().fcvt_to_uint_sat(I64, x[0]),
                };
                self.resize(Shape::of(Type::I64), wide, to.lane, Unsigned)
            }
            Round(Rounding::Up) => self.b.ins().ceil(x[0]),
            Round(Rounding::Down) => self.b.ins().floor(x[0]),
            Round(Rounding::TowardZero) => self.b.ins().trunc(x[0]),
            Round(Rounding::NearestEven) => self.b.ins().nearest(x[0]),
            CopySign => self.b.ins().fcopysign(x[0], x[1]),
            _ => return None,
        })
    }
}
