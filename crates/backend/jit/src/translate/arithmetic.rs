//! Ops on numbers. One that Cranelift has no instruction for is left to its `eval`.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{I8, I64, I128};
use cranelift_codegen::ir::{self as clif, InstBuilder, MemFlagsData};
use xopt_arith::{CmpF, CmpI, FloatPredicate, IntPredicate, TruncF};
use xopt_ir::prelude::*;

use super::{Parts, Shape, Translator};
use crate::machine_code::Slot;
use crate::runtime::Request;

impl Translator<'_, '_> {
    pub(super) fn arithmetic(&mut self, op: Op) -> Parts {
        let ir = self.ir;
        let name = self.ir.name(op).as_str();
        let (from, to) = (self.shape(ir.operand(op, 0)), self.shape(ir.result(op, 0)));
        let whole = Vec::from_iter(ir.operands(op).map(|it| self.parts_of([it])));
        let across = |lists: &[Parts], index: usize| {
            Parts::from_iter(lists.iter().map(|it| it[index % it.len()]))
        };
        if name == "arith.select" && !ir.ty(ir.operand(op, 0)).is_vector() {
            let parts = (0..to.parts().len()).map(|index| across(&whole, index));
            return parts.map(|x| self.select(x[0], x[1], x[2])).collect();
        }
        let is_native = to.lane.is_float() == ir.ty(ir.result(op, 0)).lane().is_float();
        if to.part.is_vector() && from == to && is_native {
            let parts = (0..to.parts().len())
                .map(|index| self.on_any_register(name, &across(&whole, index)));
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
    fn on_any_register(&mut self, name: &str, x: &[clif::Value]) -> Option<clif::Value> {
        let is_bytes = self.b.func.dfg.value_type(x[0]) == clif::types::I8X16;
        let build = self.b.ins();
        Some(match name {
            "arith.addi" => build.iadd(x[0], x[1]),
            "arith.subi" => build.isub(x[0], x[1]),
            "arith.muli" if !is_bytes => build.imul(x[0], x[1]),
            "arith.andi" => build.band(x[0], x[1]),
            "arith.ori" => build.bor(x[0], x[1]),
            "arith.xori" => build.bxor(x[0], x[1]),
            "arith.addf" => build.fadd(x[0], x[1]),
            "arith.subf" => build.fsub(x[0], x[1]),
            "arith.mulf" => build.fmul(x[0], x[1]),
            "arith.divf" => build.fdiv(x[0], x[1]),
            "arith.negf" => build.fneg(x[0]),
            "arith.minimumf" => build.fmin(x[0], x[1]),
            "arith.maximumf" => build.fmax(x[0], x[1]),
            "math.absf" => build.fabs(x[0]),
            "math.sqrt" => build.sqrt(x[0]),
            "math.fma" => build.fma(x[0], x[1], x[2]),
            _ => return None,
        })
    }

    fn on_lane(
        &mut self,
        op: Op,
        x: &[clif::Value],
        from: Shape,
        to: Shape,
    ) -> Option<clif::Value> {
        let ir = self.ir;
        let name = self.ir.name(op).as_str();
        let is_soft =
            |value: Value| ir.ty(value).lane().is_float() && !self.shape(value).lane.is_float();
        let result = match name {
            "arith.select" => return Some(self.select(x[0], x[1], x[2])),
            "arith.bitcast" if from.lane == to.lane => return Some(x[0]),
            "arith.bitcast" => {
                return Some(self.b.ins().bitcast(to.lane, MemFlagsData::new(), x[0]));
            }
            _ if ir.operands(op).chain(ir.results(op)).any(is_soft) => return None,
            _ if let Some(result) = self.on_any_register(name, x) => result,
            _ if from.lane.is_float() => self.on_floats(op, x, to)?,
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
    fn resize(
        &mut self,
        from: Shape,
        mut value: clif::Value,
        to: clif::Type,
        sign: Sign,
    ) -> clif::Value {
        if sign == Sign::Signed && from.width < from.lane.bits() {
            let spare = self.word((from.lane.bits() - from.width) as usize);
            let raised = self.b.ins().ishl(value, spare);
            value = self.b.ins().sshr(raised, spare);
        }
        match sign {
            _ if to == from.lane => value,
            _ if to.bits() < from.lane.bits() => self.b.ins().ireduce(to, value),
            Sign::Signed => self.b.ins().sextend(to, value),
            Sign::Unsigned => self.b.ins().uextend(to, value),
        }
    }

    fn compare(&mut self, predicate: IntPredicate, shape: Shape, x: &[clif::Value]) -> clif::Value {
        use {IntCC::*, IntPredicate::*, Sign::*};
        let (code, sign) = match predicate {
            Eq => (Equal, Unsigned),
            Ne => (NotEqual, Unsigned),
            Slt => (SignedLessThan, Signed),
            Sle => (SignedLessThanOrEqual, Signed),
            Sgt => (SignedGreaterThan, Signed),
            Sge => (SignedGreaterThanOrEqual, Signed),
            Ult => (UnsignedLessThan, Unsigned),
            Ule => (UnsignedLessThanOrEqual, Unsigned),
            Ugt => (UnsignedGreaterThan, Unsigned),
            Uge => (UnsignedGreaterThanOrEqual, Unsigned),
        };
        let [a, b] = [x[0], x[1]].map(|it| self.resize(shape, it, shape.lane, sign));
        self.b.ins().icmp(code, a, b)
    }

    fn on_ints(
        &mut self,
        op: Op,
        x: &[clif::Value],
        from: Shape,
        to: Shape,
    ) -> Option<clif::Value> {
        use Sign::{Signed, Unsigned};
        let name = self.ir.name(op).as_str();
        let mut extreme = |predicate| {
            let first_wins = self.compare(predicate, from, x);
            self.select(first_wins, x[0], x[1])
        };
        Some(match name {
            "arith.minsi" => extreme(IntPredicate::Slt),
            "arith.maxsi" => extreme(IntPredicate::Sgt),
            "arith.minui" => extreme(IntPredicate::Ult),
            "arith.maxui" => extreme(IntPredicate::Ugt),
            "arith.cmpi" => self.compare(CmpI::from_op_unchecked(op).predicate(self.ir), from, x),
            "arith.extsi" | "arith.index_cast" => self.resize(from, x[0], to.lane, Signed),
            "arith.extui" | "arith.index_castui" | "arith.trunci" => {
                self.resize(from, x[0], to.lane, Unsigned)
            }
            "arith.shli" | "arith.shrui" | "arith.shrsi" => {
                let count = self.resize(from, x[1], I64, Unsigned);
                let value = self.resize(
                    from,
                    x[0],
                    from.lane,
                    if name == "arith.shrsi" { Signed } else { Unsigned },
                );
                match name {
                    "arith.shli" => self.b.ins().ishl(value, count),
                    "arith.shrui" => self.b.ins().ushr(value, count),
                    _ => self.b.ins().sshr(value, count),
                }
            }
            _ if from.lane == I128 => return None,
            "arith.divsi" | "arith.remsi" => self.divide(op, x, from, Signed),
            "arith.divui" | "arith.remui" => self.divide(op, x, from, Unsigned),
            "arith.sitofp" => {
                let wide = self.resize(from, x[0], I64, Signed);
                self.b.ins().fcvt_from_sint(to.lane, wide)
            }
            "arith.uitofp" => {
                let wide = self.resize(from, x[0], I64, Unsigned);
                self.b.ins().fcvt_from_uint(to.lane, wide)
            }
            "math.ctpop" => self.b.ins().popcnt(x[0]),
            _ if from.width < from.lane.bits() => return None,
            "math.ctlz" => self.b.ins().clz(x[0]),
            "math.cttz" => self.b.ins().ctz(x[0]),
            "math.absi" => self.b.ins().iabs(x[0]),
            _ => return None,
        })
    }

    /// The hardware would end the process where the op is undefined. Its `eval` says why instead.
    fn divide(&mut self, op: Op, x: &[clif::Value], shape: Shape, sign: Sign) -> clif::Value {
        let equals = |it: &mut Self, value, bits| {
            let constant = it.number(shape.lane, bits);
            it.b.ins().icmp(IntCC::Equal, value, constant)
        };
        let mut is_undefined = equals(self, x[1], 0);
        // Cranelift's signed remainder does not trap on overflow.
        if self.ir.is::<xopt_arith::DivSI>(op) {
            let is_least = equals(self, x[0], 1 << (shape.width - 1));
            let is_minus_one = equals(self, x[1], Slot::MAX >> (128 - shape.width));
            let overflows = self.b.ins().band(is_least, is_minus_one);
            is_undefined = self.b.ins().bor(is_undefined, overflows);
        }
        self.fail_if(is_undefined, op, Request::Evaluate, x);
        let [a, b] = [x[0], x[1]].map(|it| self.resize(shape, it, shape.lane, sign));
        match self.ir.name(op).as_str() {
            "arith.divsi" => self.b.ins().sdiv(a, b),
            "arith.remsi" => self.b.ins().srem(a, b),
            "arith.divui" => self.b.ins().udiv(a, b),
            _ => self.b.ins().urem(a, b),
        }
    }

    /// Not every machine has the unordered comparisons, so each is the opposite of an ordered one.
    fn compare_floats(&mut self, predicate: FloatPredicate, x: &[clif::Value]) -> clif::Value {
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
        if matches!(predicate, True | Une | Ule | Ult | Uge | Ugt | Ueq | Uno) {
            self.not(any)
        } else {
            any
        }
    }

    fn on_floats(&mut self, op: Op, x: &[clif::Value], to: Shape) -> Option<clif::Value> {
        let ir = self.ir;
        Some(match ir.name(op).as_str() {
            "arith.cmpf" => self.compare_floats(CmpF::from_op_unchecked(op).predicate(ir), x),
            "arith.extf" => self.b.ins().fpromote(to.lane, x[0]),
            "arith.truncf" if TruncF::from_op_unchecked(op).rounding(ir).is_none() => {
                self.b.ins().fdemote(to.lane, x[0])
            }
            name @ ("arith.fptosi" | "arith.fptoui") if to.lane != I128 => {
                let wide = match name {
                    "arith.fptosi" => self.b.ins().fcvt_to_sint_sat(I64, x[0]),
                    _ => self.b.ins().fcvt_to_uint_sat(I64, x[0]),
                };
                self.resize(Shape::of(Type::I64), wide, to.lane, Sign::Unsigned)
            }
            name @ ("arith.minnumf" | "arith.maxnumf") => {
                let [a, b] = [(x[0], x[1]), (x[1], x[0])].map(|(own, other)| {
                    let is_number = self.b.ins().fcmp(FloatCC::Ordered, own, own);
                    self.select(is_number, own, other)
                });
                if name == "arith.minnumf" {
                    self.b.ins().fmin(a, b)
                } else {
                    self.b.ins().fmax(a, b)
                }
            }
            "math.ceil" => self.b.ins().ceil(x[0]),
            "math.floor" => self.b.ins().floor(x[0]),
            "math.trunc" => self.b.ins().trunc(x[0]),
            "math.roundeven" => self.b.ins().nearest(x[0]),
            "math.copysign" => self.b.ins().fcopysign(x[0], x[1]),
            _ => return None,
        })
    }
}
