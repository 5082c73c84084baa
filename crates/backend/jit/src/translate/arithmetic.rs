//! Ops on numbers. One that Cranelift has no instruction for is left to its `eval`.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{I8, I64, I128};
use cranelift_codegen::ir::{self as clif, InstBuilder, MemFlagsData};
use xopt_ir::prelude::*;
use xopt_ir::{FloatPredicate, IntPredicate};

use super::{Parts, Shape, Translator};
use crate::machine_code::Slot;
use crate::runtime::Request;

use Operator::*;
use Sign::{Signed, Unsigned};

/// The registers of the operands, for one lane or one part.
type Operands<'a> = &'a [clif::Value];

impl Translator<'_, '_> {
    pub(super) fn arithmetic(&mut self, op: Op) -> Parts {
        let ir = self.ir;
        let operator = ir.operator(op);
        let from = self.shape(ir.operand(op, 0));
        let to = self.shape(ir.result(op, 0));
        let whole = Vec::from_iter(ir.operands(op).map(|it| self.parts_of([it])));
        let across = |lists: &[Parts], index: usize| {
            Parts::from_iter(lists.iter().map(|it| it[index % it.len()]))
        };
        if operator == Some(Select) && !ir.ty(ir.operand(op, 0)).is_vector() {
            let parts = (0..to.parts().len()).map(|index| across(&whole, index));
            return parts.map(|x| self.select(x[0], x[1], x[2])).collect();
        }
        let is_native = to.lane.is_float() == ir.ty(ir.result(op, 0)).lane().is_float();
        if to.part.is_vector() && from == to && is_native {
            let parts = (0..to.parts().len())
                .map(|index| self.on_any_register(operator?, &across(&whole, index)));
            if let Some(parts) = parts.collect() {
                return parts;
            }
        }
        let lanes = Vec::from_iter(ir.operands(op).map(|it| self.lanes(it)));
        if ir.results(op).len() == 2 {
            let pair = |index| {
                self.checked_request(op, Request::Evaluate, &across(&lanes, index), &[to.lane; 2])
            };
            let pairs = Vec::from_iter((0..to.count).map(pair));
            return (0..2).flat_map(|result| self.pack(to, &across(&pairs, result))).collect();
        }
        let lane = |index| {
            let x = across(&lanes, index);
            let native = self.on_lane(op, &x, from, to);
            native.unwrap_or_else(|| self.checked_request(op, Request::Evaluate, &x, &[to.lane])[0])
        };
        let results: Parts = (0..to.count).map(lane).collect();
        self.pack(to, &results)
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

    fn on_lane(&mut self, op: Op, x: Operands, from: Shape, to: Shape) -> Option<clif::Value> {
        let ir = self.ir;
        let is_soft =
            |value: Value| ir.ty(value).lane().is_float() && !self.shape(value).lane.is_float();
        let result = match ir.operator(op)? {
            Select => return Some(self.select(x[0], x[1], x[2])),
            Bitcast if from.lane == to.lane => return Some(x[0]),
            Bitcast => return Some(self.b.ins().bitcast(to.lane, MemFlagsData::new(), x[0])),
            _ if ir.operands(op).chain(ir.results(op)).any(is_soft) => return None,
            operator if let Some(result) = self.on_any_register(operator, x) => result,
            operator if from.lane.is_float() => self.on_floats(operator, x, from, to)?,
            _ => self.on_ints(op, x, from, to)?,
        };
        Some(self.wrap(to, result))
    }

    /// Clears the bits of a register that are not part of the lane.
    pub(super) fn wrap(&mut self, shape: Shape, value: clif::Value) -> clif::Value {
        if shape.width == shape.lane.bits() {
            return value;
        }
        let mask = self.number(shape.lane, Slot::MAX >> (128 - shape.width));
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
    fn resize(&mut self, from: Shape, x: clif::Value, to: clif::Type, sign: Sign) -> clif::Value {
        let mut value = x;
        if sign == Signed && from.width < from.lane.bits() {
            let spare = self.word((from.lane.bits() - from.width) as usize);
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

    fn on_ints(&mut self, op: Op, x: Operands, from: Shape, to: Shape) -> Option<clif::Value> {
        let operator = self.ir.operator(op)?;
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
            _ if from.lane == I128 => return None,
            Div(sign, Quotient::Truncated) | Rem(sign) => self.divide(op, x, from, sign),
            IntToFloat(sign) => {
                let wide = self.resize(from, x[0], I64, sign);
                match sign {
                    Signed => self.b.ins().fcvt_from_sint(to.lane, wide),
                    Unsigned => self.b.ins().fcvt_from_uint(to.lane, wide),
                }
            }
            PopCount => self.b.ins().popcnt(x[0]),
            _ if from.width < from.lane.bits() => return None,
            LeadingZeros => self.b.ins().clz(x[0]),
            TrailingZeros => self.b.ins().ctz(x[0]),
            Abs => self.b.ins().iabs(x[0]),
            _ => return None,
        })
    }

    /// The hardware would end the process where the op is undefined. Its `eval` says why instead.
    fn divide(&mut self, op: Op, x: Operands, shape: Shape, sign: Sign) -> clif::Value {
        let is_remainder = self.ir.operator(op) == Some(Rem(sign));
        let equals = |it: &mut Self, value, bits| {
            let constant = it.number(shape.lane, bits);
            it.b.ins().icmp(IntCC::Equal, value, constant)
        };
        let mut is_undefined = equals(self, x[1], 0);
        // Cranelift's signed remainder does not trap on overflow.
        if sign == Signed && !is_remainder {
            let is_min = equals(self, x[0], 1 << (shape.width - 1));
            let is_minus_one = equals(self, x[1], Slot::MAX >> (128 - shape.width));
            let overflows = self.b.ins().band(is_min, is_minus_one);
            is_undefined = self.b.ins().bor(is_undefined, overflows);
        }
        self.fail_if(is_undefined, op, Request::Evaluate, x);
        let [a, b] = [x[0], x[1]].map(|it| self.resize(shape, it, shape.lane, sign));
        match sign {
            Signed if is_remainder => self.b.ins().srem(a, b),
            Signed => self.b.ins().sdiv(a, b),
            Unsigned if is_remainder => self.b.ins().urem(a, b),
            Unsigned => self.b.ins().udiv(a, b),
        }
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
            MinNum | MaxNum => {
                let [a, b] = [(x[0], x[1]), (x[1], x[0])].map(|(own, other)| {
                    let is_number = self.b.ins().fcmp(FloatCC::Ordered, own, own);
                    self.select(is_number, own, other)
                });
                if operator == MinNum { self.b.ins().fmin(a, b) } else { self.b.ins().fmax(a, b) }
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
