//! Ops on numbers and on vectors of them.

use std::cmp::Ordering;

use xopt_ir::prelude::*;
use xopt_math::{IsFinite, IsInf, IsNaN, IsNormal};

use crate::appendix::unsupported;
use crate::function::{CallArg, Writer};
use crate::library;
use crate::syntax::{self, list};

/// How LLVM writes an operator.
enum Instruction {
    /// `add i32 %a, %b`
    Binary(&'static str),
    /// `sext i8 %a to i32`
    Cast(&'static str),
    /// `call float @llvm.sqrt.f32(float %a)`
    Intrinsic(&'static str),
}

/// `order` compares the width of the operand with that of the result.
fn instruction(operator: Operator, order: Ordering) -> Option<Instruction> {
    use {Instruction::*, Operator::*};
    let by = |sign, signed, unsigned| if sign == Sign::Signed { signed } else { unsigned };
    Some(match operator {
        Add => Binary("add"),
        Sub => Binary("sub"),
        Mul => Binary("mul"),
        Div(sign, Quotient::Truncated) => Binary(by(sign, "sdiv", "udiv")),
        Rem(sign) => Binary(by(sign, "srem", "urem")),
        And => Binary("and"),
        Or => Binary("or"),
        Xor => Binary("xor"),
        Shl => Binary("shl"),
        Shr(sign) => Binary(by(sign, "ashr", "lshr")),
        FAdd => Binary("fadd"),
        FSub => Binary("fsub"),
        FMul => Binary("fmul"),
        FDiv => Binary("fdiv"),
        FRem => Binary("frem"),
        Resize(sign) => Cast(if order.is_lt() { by(sign, "sext", "zext") } else { "trunc" }),
        Convert(_) => Cast(if order.is_lt() { "fpext" } else { "fptrunc" }),
        IntToFloat(sign) => Cast(by(sign, "sitofp", "uitofp")),
        FloatToInt(sign) => Cast(by(sign, "fptosi", "fptoui")),
        Bitcast => Cast("bitcast"),
        Min(sign) => Intrinsic(by(sign, "smin", "umin")),
        Max(sign) => Intrinsic(by(sign, "smax", "umax")),
        Abs => Intrinsic("abs"),
        LeadingZeros => Intrinsic("ctlz"),
        TrailingZeros => Intrinsic("cttz"),
        PopCount => Intrinsic("ctpop"),
        Minimum => Intrinsic("minimum"),
        Maximum => Intrinsic("maximum"),
        MinNum => Intrinsic("minnum"),
        MaxNum => Intrinsic("maxnum"),
        FAbs => Intrinsic("fabs"),
        CopySign => Intrinsic("copysign"),
        Sqrt => Intrinsic("sqrt"),
        // The rest are named as in C.
        _ => Intrinsic(library::function_name(operator)?),
    })
}

/// The promises that an op makes, each after a space.
fn flags(ir: &Ir, op: Op) -> String {
    let words =
        ["nuw", "nsw", "reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "exact"];
    let flags = ir.arith_flags(op);
    let set = words.into_iter().filter(|word| flags.contains(ArithFlags::of_keyword(word)));
    set.map(|word| format!(" {word}")).collect()
}

impl Writer<'_, '_> {
    pub(crate) fn arithmetic(&mut self, op: Op) -> Result<String> {
        let ir = self.ir;
        let Some(operator) = ir.operator(op) else { return self.classification(op) };
        let operands = Values::from_iter(ir.operands(op));
        let flags = flags(ir, op);
        let to = ir.ty(ir.result(op, 0));
        let order = ir.ty(operands[0]).lane().width().cmp(&to.lane().width());
        let first = self.typed(operands[0]);
        let last = self.name(operands[operands.len() - 1]).to_owned();
        self.reserve_library_names(op, operator)?;
        let text = match operator {
            Operator::Convert(Some(rounding)) if rounding != Rounding::NearestEven => {
                return Err(unsupported(ir, op, "it has a rounding mode"));
            }
            Operator::Resize(_) if order.is_eq() => return Ok(last),
            Operator::Rem(Sign::Signed)
                if ir.const_int(operands[1]).is_none_or(|it| it.is_all_ones()) =>
            {
                return Ok(self.guarded_remainder(operands[0], operands[1]));
            }
            Operator::Math(function) if !library::has_intrinsic(function) => {
                return self.library_call(op, function.name(), &flags);
            }
            Operator::Compare(predicate) => format!("icmp {} {first}, {last}", predicate.keyword()),
            Operator::FCompare(predicate) => {
                format!("fcmp{flags} {} {first}, {last}", predicate.keyword())
            }
            Operator::FNeg => format!("fneg{flags} {first}"),
            Operator::Select => {
                format!("select {}", list(operands.iter().map(|&it| self.typed(it))))
            }
            _ => match instruction(operator, order).ok_or_else(|| no_such_operation(ir, op))? {
                Instruction::Binary(name) => format!("{name}{flags} {first}, {last}"),
                Instruction::Cast(name) => format!("{name}{flags} {first} to {}", syntax::ty(to)),
                Instruction::Intrinsic(name) => {
                    let mut args = self.args(op);
                    // These are defined on zero and on the least integer.
                    if matches!(name, "abs" | "ctlz" | "cttz") {
                        args.push(CallArg::new("i1", false));
                    }
                    let name = format!("llvm.{name}.{}", syntax::suffix(to));
                    return self.call(op, &flags, &syntax::ty(to), &name, &args);
                }
            },
        };
        Ok(self.compute(text))
    }

    /// LLVM leaves the least integer over -1 undefined. Any remainder by 1 is the same zero.
    fn guarded_remainder(&mut self, dividend: Value, divisor: Value) -> String {
        let ty = self.ir.ty(divisor);
        let [minus_one, zero, one] =
            [-1, 0, 1].map(|it| syntax::constant(Attr::from_i64(ty, it), ty).unwrap_or_default());
        if ty.lane() == Type::I1 {
            return zero;
        }
        let [bits, ty] = [ty.with_element(Type::I1), ty].map(syntax::ty);
        let divisor = self.typed(divisor);
        let overflows = self.compute(format_args!("icmp eq {divisor}, {minus_one}"));
        let safe = self.compute(format_args!("select {bits} {overflows}, {ty} {one}, {divisor}"));
        self.compute(format!("srem {}, {safe}", self.typed(dividend)))
    }

    fn classification(&mut self, op: Op) -> Result<String> {
        let ir = self.ir;
        let masks = [
            (IsNaN::name(), 3),
            (IsInf::name(), 516),
            (IsFinite::name(), 504),
            (IsNormal::name(), 264),
        ];
        let Some((_, mask)) = masks.into_iter().find(|it| it.0 == ir.name(op)) else {
            return Err(no_such_operation(ir, op));
        };
        let mut args = self.args(op);
        args.push(CallArg::new("i32", mask));
        let name = format!("llvm.is.fpclass.{}", syntax::suffix(ir.ty(ir.operand(op, 0))));
        self.call(op, "", &self.ty(ir.result(op, 0)), &name, &args)
    }
}

fn no_such_operation(ir: &Ir, op: Op) -> Diagnostic {
    unsupported(ir, op, "LLVM has no such operation")
}
