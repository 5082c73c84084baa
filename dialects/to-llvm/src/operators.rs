//! The ops of `llvm` that compute each [`Operator`], on numbers or flat vectors.

use xopt_ir::prelude::*;
use xopt_ir::{FloatPredicate, IntPredicate, MathFunction};
use xopt_llvm_dialect::{self as llvm, intrinsics as intr};

use crate::builder::Builder;
use crate::rows::with_lane;
use Sign::{Signed, Unsigned};

/// The op that computes an operator with no attribute to say how.
fn instruction(operator: Operator) -> Option<OpName> {
    use Operator::*;
    Some(match operator {
        Add => llvm::Add::name(),
        Sub => llvm::Sub::name(),
        Mul => llvm::Mul::name(),
        Div(Signed, Quotient::Truncated) => llvm::SDiv::name(),
        Div(Unsigned, Quotient::Truncated | Quotient::Floor) => llvm::UDiv::name(),
        Rem(Signed) => llvm::SRem::name(),
        Rem(Unsigned) => llvm::URem::name(),
        And => llvm::And::name(),
        Or => llvm::Or::name(),
        Xor => llvm::Xor::name(),
        Shl => llvm::Shl::name(),
        Shr(Signed) => llvm::AShr::name(),
        Shr(Unsigned) => llvm::LShr::name(),
        Min(Signed) => intr::SMin::name(),
        Min(Unsigned) => intr::UMin::name(),
        Max(Signed) => intr::SMax::name(),
        Max(Unsigned) => intr::UMax::name(),
        PopCount => intr::Ctpop::name(),
        Select => llvm::Select::name(),
        Bitcast => llvm::Bitcast::name(),
        IntToFloat(Signed) => llvm::SIToFP::name(),
        IntToFloat(Unsigned) => llvm::UIToFP::name(),
        FloatToInt(Signed) => llvm::FPToSI::name(),
        FloatToInt(Unsigned) => llvm::FPToUI::name(),
        FAdd => llvm::FAdd::name(),
        FSub => llvm::FSub::name(),
        FMul => llvm::FMul::name(),
        FDiv => llvm::FDiv::name(),
        FRem => llvm::FRem::name(),
        FNeg => llvm::FNeg::name(),
        FAbs => intr::FAbs::name(),
        CopySign => intr::CopySign::name(),
        Minimum => intr::Minimum::name(),
        Maximum => intr::Maximum::name(),
        MinNum => intr::MinNum::name(),
        MaxNum => intr::MaxNum::name(),
        Sqrt => intr::Sqrt::name(),
        Fma => intr::Fma::name(),
        Round(Rounding::Up) => intr::Ceil::name(),
        Round(Rounding::Down) => intr::Floor::name(),
        Round(Rounding::TowardZero) => intr::Trunc::name(),
        Round(Rounding::NearestAway) => intr::Round::name(),
        Round(Rounding::NearestEven) => intr::RoundEven::name(),
        Math(MathFunction::Acos) => intr::Acos::name(),
        Math(MathFunction::Asin) => intr::Asin::name(),
        Math(MathFunction::Atan) => intr::Atan::name(),
        Math(MathFunction::Atan2) => intr::Atan2::name(),
        Math(MathFunction::Cos) => intr::Cos::name(),
        Math(MathFunction::Cosh) => intr::Cosh::name(),
        Math(MathFunction::Exp) => intr::Exp::name(),
        Math(MathFunction::Exp2) => intr::Exp2::name(),
        Math(MathFunction::Log) => intr::Log::name(),
        Math(MathFunction::Log10) => intr::Log10::name(),
        Math(MathFunction::Log2) => intr::Log2::name(),
        Math(MathFunction::Pow) => intr::Pow::name(),
        Math(MathFunction::Sin) => intr::Sin::name(),
        Math(MathFunction::Sinh) => intr::Sinh::name(),
        Math(MathFunction::Tan) => intr::Tan::name(),
        Math(MathFunction::Tanh) => intr::Tanh::name(),
        _ => return None,
    })
}

/// Whether [`Builder::apply`] takes an operator.
pub(crate) fn is_applicable(operator: Operator) -> bool {
    use Operator::*;
    if let Convert(Some(rounding)) = operator {
        return rounding_mode(rounding).is_some();
    }
    let needs_more = matches!(
        operator,
        Compare(_)
            | FCompare(_)
            | Resize(_)
            | Convert(_)
            | Abs
            | LeadingZeros
            | TrailingZeros
            | Div(_, Quotient::Floor | Quotient::Ceiling)
    );
    needs_more || instruction(operator).is_some()
}

fn rounding_mode(rounding: Rounding) -> Option<llvm::RoundingMode> {
    Some(match rounding {
        Rounding::NearestEven => llvm::RoundingMode::Tonearest,
        Rounding::NearestAway => llvm::RoundingMode::Tonearestaway,
        Rounding::Up => llvm::RoundingMode::Upward,
        Rounding::Down => llvm::RoundingMode::Downward,
        Rounding::TowardZero => llvm::RoundingMode::Towardzero,
        _ => return None,
    })
}

impl Builder<'_, '_> {
    /// Computes an [applicable](is_applicable) operator, whose result has type `ty`.
    pub(crate) fn apply(&mut self, operator: Operator, operands: &[Value], ty: Type) -> Value {
        let from = self.ty(operands[0]);
        let narrows = ty.lane().width() < from.lane().width();
        let mut with = |name, attrs: &[(&str, Attr)]| self.emit_with(name, operands, ty, attrs);
        let no = bool::to_attr(false);
        match operator {
            Operator::Resize(_) | Operator::Bitcast if from == ty => operands[0],
            _ if let Some(name) = instruction(operator) => with(name, &[]),
            Operator::Compare(it) => {
                with(llvm::ICmp::name(), &[("predicate", IntPredicate::to_attr(it))])
            }
            Operator::FCompare(it) => {
                with(llvm::FCmp::name(), &[("predicate", FloatPredicate::to_attr(it))])
            }
            Operator::Abs => with(intr::Abs::name(), &[("is_int_min_poison", no)]),
            Operator::LeadingZeros => with(intr::Ctlz::name(), &[("is_zero_poison", no)]),
            Operator::TrailingZeros => with(intr::Cttz::name(), &[("is_zero_poison", no)]),
            Operator::Resize(_) if narrows => with(llvm::Trunc::name(), &[]),
            Operator::Resize(Signed) => with(llvm::SExt::name(), &[]),
            Operator::Resize(Unsigned) => with(llvm::ZExt::name(), &[]),
            Operator::Convert(_) if !narrows => with(llvm::FPExt::name(), &[]),
            Operator::Convert(None) => with(llvm::FPTrunc::name(), &[]),
            Operator::Convert(Some(rounding)) if let Some(mode) = rounding_mode(rounding) => {
                let mode = llvm::RoundingMode::to_attr(mode);
                let ignore = llvm::ExceptionBehavior::to_attr(llvm::ExceptionBehavior::Ignore);
                with(
                    intr::ConstrainedFptrunc::name(),
                    &[("roundingmode", mode), ("fpExceptionBehavior", ignore)],
                )
            }
            Operator::Div(sign, quotient) => {
                self.rounded_quotient(operands[0], operands[1], sign, quotient)
            }
            _ => panic!("LLVM has no op for {operator:?}"),
        }
    }

    /// As [`Builder::apply`], with the flags of the op that is being replaced.
    pub(crate) fn apply_flagged(
        &mut self,
        operator: Operator,
        operands: &[Value],
        ty: Type,
    ) -> Value {
        let result = self.apply(operator, operands, ty);
        if operands.contains(&result) { result } else { self.flagged(result) }
    }

    /// Gives the op that has just defined a value the flags of the op that is being replaced.
    pub(crate) fn flagged(&mut self, value: Value) -> Value {
        if let Some(new) = self.defining_op(value) {
            let flags = self.arith_flags(self.op) & self.name(new).arith_flags();
            self.set_arith_flags(new, flags);
        }
        value
    }

    pub(crate) fn compare(&mut self, predicate: IntPredicate, a: Value, b: Value) -> Value {
        self.apply(Operator::Compare(predicate), &[a, b], with_lane(self.ty(a), Type::I1))
    }

    pub(crate) fn resize(&mut self, value: Value, ty: Type, sign: Sign) -> Value {
        self.apply(Operator::Resize(sign), &[value], ty)
    }

    /// The truncated quotient, moved by one if it is inexact and was rounded the wrong way.
    fn rounded_quotient(&mut self, a: Value, b: Value, sign: Sign, quotient: Quotient) -> Value {
        let ty = self.ty(a);
        let is_up = quotient == Quotient::Ceiling;
        let truncated = self.apply(Operator::Div(sign, Quotient::Truncated), &[a, b], ty);
        let remainder = self.apply(Operator::Rem(sign), &[a, b], ty);
        let zero = self.integer(ty, 0);
        let mut is_off = self.compare(IntPredicate::Ne, remainder, zero);
        if sign == Signed {
            let signs = self.binary::<llvm::Xor>(a, b);
            let is_wrong_way = self.compare(
                if is_up { IntPredicate::Sge } else { IntPredicate::Slt },
                signs,
                zero,
            );
            is_off = self.binary::<llvm::And>(is_off, is_wrong_way);
        }
        let step = self.resize(is_off, ty, if is_up { Unsigned } else { Signed });
        self.binary::<llvm::Add>(truncated, step)
    }
}
