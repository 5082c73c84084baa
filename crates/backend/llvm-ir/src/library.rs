//! The math functions of the C library: those that the writer calls, and those that LLVM may.

use xopt_ir::MathFunction::{self, *};
use xopt_ir::prelude::*;

use crate::appendix::unsupported;
use crate::function::{CallArg, Writer};
use crate::syntax;

/// What C calls the operators that are no [`MathFunction`], and that a target may lack.
const FUNCTIONS: &[(Operator, &str)] = &[
    (Operator::FRem, "fmod"),
    (Operator::MinNum, "fmin"),
    (Operator::MaxNum, "fmax"),
    (Operator::Fma, "fma"),
    (Operator::Round(Rounding::Up), "ceil"),
    (Operator::Round(Rounding::Down), "floor"),
    (Operator::Round(Rounding::TowardZero), "trunc"),
    (Operator::Round(Rounding::NearestAway), "round"),
    (Operator::Round(Rounding::NearestEven), "roundeven"),
];

/// What else the optimizer may rewrite loops and calls to.
#[rustfmt::skip]
const SUBSTITUTES: &[&str] = &[
    "bcmp", "calloc", "copysign", "exp10", "ldexp", "memcmp", "memcpy", "memmove", "memset",
    "putchar", "puts", "sincos", "sqrt", "strlen", "wcslen",
];

/// The endings of the C library's names for each size of float.
const ENDINGS: [&str; 4] = ["f", "", "l", "f128"];

pub(crate) fn function_name(operator: Operator) -> Option<&'static str> {
    match operator {
        Operator::Math(function) => Some(function.name()),
        _ => FUNCTIONS.iter().find(|it| it.0 == operator).map(|it| it.1),
    }
}

pub(crate) fn has_intrinsic(function: MathFunction) -> bool {
    !matches!(function, Acosh | Asinh | Atanh | Cbrt | Erf | Erfc | ExpM1 | Log1p)
}

/// Whether LLVM may call a function of this name where the module does not.
pub(crate) fn is_library_name(name: &str) -> bool {
    ENDINGS.iter().filter_map(|ending| name.strip_suffix(ending)).any(|stem| {
        MathFunction::ALL.iter().any(|function| function.name() == stem)
            || FUNCTIONS.iter().any(|it| it.1 == stem)
            || SUBSTITUTES.contains(&stem)
    })
}

impl Writer<'_, '_> {
    /// A target that has no instruction for an op calls the C library, by name.
    pub(crate) fn reserve_library_names(&self, op: Op, operator: Operator) -> Result {
        let endings = match self.ir.ty(self.ir.result(op, 0)).lane().width() {
            Some(..=32) => &ENDINGS[..1],
            Some(64) => &ENDINGS[1..2],
            _ => &ENDINGS[2..],
        };
        let joint = matches!(operator, Operator::Math(Sin | Cos)).then_some("sincos");
        for stem in function_name(operator).into_iter().chain(joint) {
            for ending in endings {
                self.appendix.reserve(op, &format!("{stem}{ending}"))?;
            }
        }
        Ok(())
    }

    /// Calls a function of one float for each lane.
    pub(crate) fn library_call(&mut self, op: Op, name: &str, flags: &str) -> Result<String> {
        let operand = self.ir.operand(op, 0);
        let ty = self.ir.ty(operand);
        let lane = syntax::ty(ty.lane());
        let (wide, name) = match ty.lane().width() {
            Some(..=32) => ("float", format!("{name}f")),
            Some(64) => ("double", name.into()),
            _ => return Err(unsupported(self.ir, op, "the C library takes no float that wide")),
        };
        let apply = |w: &mut Self, x: String| {
            if lane == wide {
                return w.call(op, flags, wide, &name, &[CallArg::new(wide, x)]);
            }
            let x = w.compute(format_args!("fpext {lane} {x} to {wide}"));
            let y = w.call(op, flags, wide, &name, &[CallArg::new(wide, x)])?;
            Ok(w.compute(format_args!("fptrunc {wide} {y} to {lane}")))
        };
        let &[lanes] = ty.dims() else { return apply(self, self.name(operand).into()) };
        let whole = self.typed(operand);
        let ty = syntax::ty(ty);
        (0..lanes).try_fold("poison".into(), |done: String, index| {
            let x = self.compute(format_args!("extractelement {whole}, i64 {index}"));
            let y = apply(self, x)?;
            Ok(self.compute(format_args!("insertelement {ty} {done}, {lane} {y}, i64 {index}")))
        })
    }
}
