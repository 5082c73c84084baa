//! The names of the C library: those that lowered code calls, and those that a back end may.

use xopt_ir::MathFunction::{self, *};
use xopt_ir::prelude::*;
use xopt_llvm_dialect::{self as llvm, Call};

use crate::services::system_name;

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

/// What else LLVM may rewrite loops and calls to.
#[rustfmt::skip]
const SUBSTITUTES: &[&str] = &[
    "bcmp", "calloc", "copysign", "exp10", "ldexp", "memcmp", "memcpy", "memmove", "memset",
    "putchar", "puts", "sincos", "sqrt", "strlen", "wcslen",
];

/// The endings of the C library's names for each size of float.
const ENDINGS: [&str; 4] = ["f", "", "l", "f128"];

/// The function of the C library that computes an operator on `double`.
pub fn function_name(operator: Operator) -> Option<&'static str> {
    match operator {
        Operator::Math(function) => Some(function.name()),
        _ => FUNCTIONS.iter().find(|it| it.0 == operator).map(|it| it.1),
    }
}

pub(crate) fn has_intrinsic(function: MathFunction) -> bool {
    !matches!(function, Acosh | Asinh | Atanh | Cbrt | Erf | Erfc | ExpM1 | Log1p)
}

/// Whether a back end may call a function of this name where the module does not.
fn is_library_name(name: &str) -> bool {
    ENDINGS.iter().filter_map(|ending| name.strip_suffix(ending)).any(|stem| {
        MathFunction::ALL.iter().any(|function| function.name() == stem)
            || FUNCTIONS.iter().any(|it| it.1 == stem)
            || SUBSTITUTES.contains(&stem)
    })
}

/// Whether a symbol is more than the declaration of a function.
fn is_taken(ir: &Ir, symbol: Op) -> bool {
    ir.function_body(symbol).is_some() || !ir.name(symbol).implements::<dyn xopt_ir::Function>()
}

/// Whether the module defines a name that LLVM's optimizer could make up a call to.
pub(crate) fn is_hidden(ir: &Ir) -> bool {
    let symbols = ir.walk(ir.root()).skip_isolated().skip(1).filter(|&op| is_taken(ir, op));
    symbols.filter_map(|op| ir.symbol_name(op)).any(|name| is_library_name(&name.to_string()))
}

/// Fails if a call to the system's `name` would reach something of the module's instead.
fn reserve(ir: &Ir, user: Op, name: Ident) -> Result {
    let Some(own) = ir.symbol_in(ir.root(), name).filter(|&it| is_taken(ir, it)) else {
        return Ok(());
    };
    let text = format_args!(
        "this op cannot be compiled: it needs the system's '{name}', whose name is taken"
    );
    Err(Diagnostic::error(ir.loc(user), text).note(ir.loc(own), "by this"))
}

/// A target that has no instruction for an op calls the C library, by name.
fn reserve_for_operator(ir: &Ir, op: Op, operator: Operator) -> Result {
    let endings = match ir.ty(ir.result(op, 0)).lane().width() {
        Some(..=32) => &ENDINGS[..1],
        Some(64) => &ENDINGS[1..2],
        _ => &ENDINGS[2..],
    };
    let joint = matches!(operator, Operator::Math(Sin | Cos)).then_some("sincos");
    for stem in function_name(operator).into_iter().chain(joint) {
        for ending in endings {
            reserve(ir, op, Ident::new(format!("{stem}{ending}")))?;
        }
    }
    Ok(())
}

/// Gives the functions of the C library their own names, which the module may declare too.
pub(crate) fn resolve_names(ir: &mut Ir) -> Result {
    let root = ir.root();
    if is_hidden(ir) {
        for op in ir.walk(root) {
            ir.operator(op).map_or(Ok(()), |operator| reserve_for_operator(ir, op, operator))?;
        }
    }
    let name_of = |call: Call| Some((call, system_name(call.callee(ir)?)?));
    for (call, name) in Vec::from_iter(ir.walk(root).of_kind().filter_map(name_of)) {
        reserve(ir, call.into(), name)?;
        let stand_in = ir.called_function(call).expect("it is declared");
        let ty = llvm::Func::from_op_unchecked(stand_in).function_type(ir);
        if llvm::Func::declare(ir, call, &name.to_string(), ty).is_some() {
            call.set_callee(ir, Some(name));
            continue;
        }
        // A call through a pointer may have any type.
        ir.focus(call);
        let address = llvm::AddressOf::build(ir, name, llvm::ptr()).result(ir);
        let args = call.arguments(ir);
        let indirect = Call::indirect(ir, address, ty, &args);
        ir.replace_op(call, indirect);
    }
    for op in ir.isolated_children(root) {
        if ir.symbol_name(op).and_then(system_name).is_some() {
            ir.erase_op(op);
        }
    }
    Ok(())
}
