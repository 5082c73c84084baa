//! Single integers, and tests of the flags.

use regalloc2::{Operand, PReg, VReg};
use xopt_ir::prelude::{Op, Operator, Quotient, Sign, SmallVec, Type, Value, Values, smallvec};
use xopt_ir::{FloatPredicate, IntPredicate};
use xopt_llvm_dialect as llvm;

use super::steps::{Input, named};
use super::{Covered, Selector, Uncovered, bytes};
use crate::encode::{Address, Base, RAX, RDX};
use crate::machine::{Condition, GENERAL, Kind};
use Sign::{Signed, Unsigned};

/// The bytes that an integer is computed in.
fn size_of(ty: Type) -> u8 {
    bytes(ty).max(4) as u8
}

impl Selector<'_> {
    /// A constant, as an instruction would extend it.
    fn immediate(&self, value: Value, sign: Sign) -> Option<i32> {
        let int = self.ir.const_int(value)?;
        let sign = if int.width() >= 32 { Signed } else { sign };
        int.resize(64, sign).to_i64()?.try_into().ok()
    }

    /// An integer in all 64 bits.
    pub(super) fn extended(&mut self, value: Value, sign: Sign) -> Covered {
        let (name, size) = match (self.ir.ty(value).width(), sign) {
            (Some(1), Signed) => return self.update(named(&["neg"], 8), value, &[]),
            (Some(8), Signed) => ("movsx.b", 8),
            (Some(8), Unsigned) => ("movzx.b", 4),
            (Some(16), Signed) => ("movsx.w", 8),
            (Some(16), Unsigned) => ("movzx.w", 4),
            (Some(32), Signed) => ("movsxd", 8),
            (Some(32), Unsigned) => ("mov", 4),
            _ => return self.register(value),
        };
        let source = self.folded_or_register(value)?;
        self.compute(named(&[name], size), &[Input::Given(source)])
    }

    /// A value as an operand of the size that it is computed in.
    fn filled(&mut self, value: Value, sign: Sign) -> Covered<Input> {
        if bytes(self.ir.ty(value)) >= 4 {
            Ok(value.into())
        } else {
            self.extended(value, sign).map(Input::from)
        }
    }

    /// Makes an `i1` 0 or 1.
    pub(super) fn normalized(&mut self, register: VReg, ty: Type) -> Covered {
        if ty == Type::I1 {
            self.update(named(&["and.i"], 4).with(1), register, &[])
        } else {
            Ok(register)
        }
    }

    pub(super) fn resized(&mut self, value: Value, to: Type, sign: Sign) -> Covered {
        if to.width().unwrap_or(64) > self.ir.ty(value).width().unwrap_or(64) {
            return self.extended(value, sign);
        }
        let register = self.register(value)?;
        self.normalized(register, to)
    }

    pub(super) fn times(&mut self, x: Input, factor: i64, size: u8) -> Covered {
        match i32::try_from(factor) {
            Ok(3 | 5 | 9 | 2) => {
                let x = self.input_register(x)?;
                let sum = Address {
                    base: Base::Register(x),
                    index: Some((x, factor as u8 - 1)),
                    displacement: 0,
                };
                self.compute(named(&["lea"], size), &[sum.into()])
            }
            Ok(1..) if factor.count_ones() == 1 => {
                self.update(named(&["shl.i"], size).with(factor.ilog2() as i32), x, &[])
            }
            Ok(small) => self.compute(named(&["imul.i"], size).with(small), &[x]),
            Err(_) => {
                let factor = self.number(factor);
                self.update(named(&["imul"], size), factor, &[x])
            }
        }
    }

    pub(super) fn on_integers(&mut self, op: Op, operator: Operator) -> Covered {
        use Operator::*;
        let ir = self.ir;
        let ty = ir.ty(ir.result(op, 0));
        let size = size_of(ty);
        let mut x = Values::from_iter(ir.operands(op));
        if matches!(operator, Add | Mul | And | Or | Xor)
            && self.is_in_memory(x[0])
            && ir.constant(x[1]).is_none()
        {
            x.swap(0, 1);
        }
        let constant = x.get(1).and_then(|&it| self.immediate(it, Unsigned));
        let result = match (operator, constant) {
            (Compare(_), _) => {
                let condition = self.compare(op)?;
                return self.materialized(condition);
            }
            (Resize(sign), _) => return self.resized(x[0], ty, sign),
            (Select, _) => {
                let [yes, no] = [self.register(x[1])?, self.register(x[2])?];
                let condition = self.condition(x[0])?;
                return self.update(named(&["cmov", condition.name()], size), no, &[yes.into()]);
            }
            (And | Or | Xor, _) => {
                let name = [(And, "and"), (Or, "or"), (Xor, "xor")]
                    .into_iter()
                    .find(|it| it.0 == operator)
                    .ok_or(Uncovered)?
                    .1;
                return match constant {
                    Some(constant) => {
                        self.update(named(&[name, ".i"], size).with(constant), x[0], &[])
                    }
                    None => self.update(named(&[name], size), x[0], &[x[1].into()]),
                };
            }
            (Add, None) if self.is_in_memory(x[1]) => {
                self.update(named(&["add"], size), x[0], &[x[1].into()])?
            }
            (Add, _) => {
                let base = Base::Register(self.register(x[0])?);
                let index = if constant.is_none() { Some((self.register(x[1])?, 1)) } else { None };
                self.compute(
                    named(&["lea"], size),
                    &[Address { base, index, displacement: constant.unwrap_or(0) }.into()],
                )?
            }
            (Sub, Some(constant)) => {
                self.update(named(&["sub.i"], size).with(constant), x[0], &[])?
            }
            (Sub, None) => self.update(named(&["sub"], size), x[0], &[x[1].into()])?,
            (Mul, Some(constant)) => self.times(x[0].into(), constant.into(), size)?,
            (Mul, None) => self.update(named(&["imul"], size), x[0], &[x[1].into()])?,
            (Shl, _) => self.shift("shl", x[0].into(), x[1], size)?,
            (Shr(sign), _) => {
                let value = self.filled(x[0], sign)?;
                self.shift(if sign == Signed { "sar" } else { "shr" }, value, x[1], size)?
            }
            (Div(sign, Quotient::Truncated), _) => self.divide(&x, sign)?[0],
            (Rem(sign), _) => self.divide(&x, sign)?[1],
            (Min(sign) | Max(sign), _) => {
                let [a, b] = [self.filled(x[0], sign)?, self.filled(x[1], sign)?];
                let [a, b] = [self.input_register(a)?, self.input_register(b)?];
                self.effect(named(&["cmp"], size), &[a.into(), b.into()])?;
                let loses = [["g", "l"], ["a", "b"]][usize::from(sign == Unsigned)]
                    [usize::from(operator == Max(sign))];
                self.update(named(&["cmov", loses], size), a, &[b.into()])?
            }
            (Abs, _) => {
                let value = self.extended(x[0], Signed)?;
                let negated = self.update(named(&["neg"], 8), value, &[])?;
                self.update(named(&["cmovl"], 8), negated, &[value.into()])?
            }
            (PopCount, _) => {
                let value = self.filled(x[0], Unsigned)?;
                self.compute(named(&["popcnt"], size), &[value])?
            }
            (LeadingZeros, _) if bytes(ty) >= 4 => {
                self.compute(named(&["lzcnt"], size), &[x[0].into()])?
            }
            (TrailingZeros, _) if bytes(ty) >= 4 => {
                self.compute(named(&["tzcnt"], size), &[x[0].into()])?
            }
            _ => return Err(Uncovered),
        };
        self.normalized(result, ty)
    }

    fn shift(&mut self, name: &str, value: Input, count: Value, size: u8) -> Covered {
        match self.immediate(count, Unsigned) {
            Some(count) => self.update(named(&[name, ".i"], size).with(count & 63), value, &[]),
            None => self.compute(named(&[name, "x"], size), &[value, count.into()]),
        }
    }

    /// The quotient and the remainder.
    fn divide(&mut self, x: &[Value], sign: Sign) -> Covered<[VReg; 2]> {
        let size = size_of(self.ir.ty(x[0]));
        let [low, high] = [RAX, RDX].map(|it| PReg::new(it.into(), GENERAL));
        let [dividend, divisor] = [self.filled(x[0], sign)?, self.filled(x[1], sign)?];
        let [dividend, divisor] = [self.input_register(dividend)?, self.input_register(divisor)?];
        let upper = if sign == Signed { self.fresh(GENERAL) } else { self.number(0) };
        if sign == Signed {
            self.push(
                Kind::SpreadSign(size),
                [Operand::reg_fixed_use(dividend, low), Operand::reg_fixed_def(upper, high)],
            );
        }
        let results = [(); 2].map(|()| self.fresh(GENERAL));
        let fixed: SmallVec<_> = smallvec![
            Operand::reg_fixed_use(dividend, low),
            Operand::reg_fixed_use(upper, high),
            Operand::reg_fixed_def(results[0], low),
            Operand::reg_fixed_def(results[1], high),
        ];
        let name = if sign == Signed { "idiv" } else { "div" };
        self.instruction(named(&[name], size), None, None, &[divisor.into()], fixed)
            .map(|()| results)
    }

    pub(super) fn materialized(&mut self, condition: Condition) -> Covered {
        let byte = self.compute(named(&["set", condition.name()], 4), &[])?;
        self.compute(named(&["movzx.b"], 4), &[byte.into()])
    }

    /// Sets the flags from an `i1`. A comparison in the same block is made here.
    pub(super) fn condition(&mut self, value: Value) -> Covered<Condition> {
        let ir = self.ir;
        if let Some(op) =
            ir.defining_op(value).filter(|&op| ir.parent_block(op) == ir.parent_block(self.op))
        {
            if ir.is::<llvm::ICmp>(op) {
                return self.compare(op);
            }
            if let Some(condition) = self.compare_floats(op)? {
                return Ok(condition);
            }
        }
        let register = self.register(value)?;
        self.effect(named(&["test"], 4), &[register.into(); 2])?;
        Ok(Condition::named("ne"))
    }

    fn compare(&mut self, op: Op) -> Covered<Condition> {
        use IntPredicate::*;
        let op = self.ir.cast::<llvm::ICmp>(op).ok_or(Uncovered)?;
        let predicate = op.predicate(self.ir);
        let size = size_of(self.ir.ty(op.lhs(self.ir)));
        let left = self.filled(op.lhs(self.ir), predicate.sign())?;
        let left = self.input_register(left)?.into();
        match self.immediate(op.rhs(self.ir), predicate.sign()) {
            Some(constant) => self.effect(named(&["cmp.i"], size).with(constant), &[left])?,
            None => {
                let right = self.filled(op.rhs(self.ir), predicate.sign())?;
                self.effect(named(&["cmp"], size), &[left, right])?;
            }
        }
        Ok(Condition::named(match predicate {
            Eq => "e",
            Ne => "ne",
            Slt => "l",
            Sle => "le",
            Sgt => "g",
            Sge => "ge",
            Ult => "b",
            Ule => "be",
            Ugt => "a",
            Uge => "ae",
        }))
    }

    /// `None` unless the op compares two floats in a way that one test of the flags tells.
    pub(super) fn compare_floats(&mut self, op: Op) -> Covered<Option<Condition>> {
        use FloatPredicate::*;
        let Some(Operator::FCompare(predicate)) = self.ir.operator(op) else { return Ok(None) };
        let (name, first) = match predicate {
            Ogt | Olt => ("a", predicate == Ogt),
            Oge | Ole => ("ae", predicate == Oge),
            Ult | Ugt => ("b", predicate == Ult),
            Ule | Uge => ("be", predicate == Ule),
            One => ("ne", true),
            Ueq => ("e", true),
            Ord => ("np", true),
            Uno => ("p", true),
            Oeq | Une | False | True => return Ok(None),
        };
        let [a, b] = [!first, first].map(|second| self.ir.operand(op, usize::from(second)));
        self.effect(
            named(&["vucomi", super::elementwise::suffix(self.ir.ty(a))], 16),
            &[a.into(), b.into()],
        )?;
        Ok(Some(Condition::named(name)))
    }
}
