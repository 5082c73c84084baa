//! `--arith-emulate-wide-int`: an `i64` becomes a `vector<2xi32>` of its low and its high half, and a
//! `vector<3xi64>` a `vector<3x2xi32>`.
//!
//! Invariant: an op that has no rule keeps its wide type, and its values are put together and taken
//! apart around it. So does a function that is defined elsewhere. So the program still computes the same.

mod casts;
mod halves;
mod integers;

use rustc_hash::FxHashSet;
use xopt_arith::{Constant, Select};
use xopt_ir::prelude::*;
use xopt_ir::{Branch, Call, Dialects, Function, Loop, RegionFlow, limits};
use xopt_pass::prelude::*;

use halves::{Halves, paired_type};

/// Computes integers of twice the target's width in pairs of halves.
#[pass(name = "arith-emulate-wide-int", title = "ArithEmulateWideInt")]
fn emulate_wide_int(
    root: Op,
    ir: &mut Ir,
    cx: &mut PassCx,
    /// The width of the target's widest integer.
    #[default(32)]
    widest_int_supported: u32,
) -> Result {
    let half = widest_int_supported;
    let is_valid = half.is_power_of_two() && (2..limits::CONSTANT_WIDTH).contains(&half);
    ensure!(ir, root, is_valid, "needs a power of two from 2 up as its widest-int-supported");
    // Functions are converted in parallel, and then cannot look into each other.
    let is_declaration =
        |&op: &Op| ir.name(op).implements::<dyn Function>() && ir.function_body(op).is_none();
    let declarations = FxHashSet::from_iter(ir.walk(root).filter(is_declaration));
    for op in ir.walk(root).filter(|&op| is_wide_function_constant(ir, op, half)) {
        let mut can_change = true;
        ir.referenced_symbols(op, |function| can_change &= !declarations.contains(&function));
        ensure!(
            ir,
            op,
            can_change,
            "names a function that is defined elsewhere, so its type cannot be emulated"
        );
    }
    let all = Dialects::linked().ops();
    let arithmetic = Vec::from_iter(all.into_iter().filter(|it| it.dialect_name() == "arith"));
    Conversion::of(&[])
        .map_type(
            |ty| if ty.is_memref() || ty.is_tensor() { Some(ty) } else { paired_type(ty, half) },
        )
        .legal_if(|ir, op| stays(ir, op, half, &declarations))
        .cast_with(|ir, values, types| match (values, types) {
            (&[value], &[ty]) => Some(smallvec![Halves::new(ir, half).convert(value, ty)?]),
            _ => None,
        })
        .rule_for(&arithmetic, move |op, ir, cx| {
            let operands = cx.values(ir, &Values::from_iter(ir.operands(op)));
            Ok(emulate(ir, op, &operands, half))
        })
        .partial(ir, cx)?;
    let is_left = |&op: &Op| {
        ir.name(op).dialect_name() == "arith" && is_wide(ir, op, half) && !has_rule(ir, op, half)
    };
    for op in Vec::from_iter(ir.walk(root).filter(is_left)) {
        cx.remark(ir, ir.loc(op), format_args!("'{}' op is not emulated", ir.name(op)));
    }
    Ok(())
}

fn is_wide(ir: &Ir, op: Op, half: u32) -> bool {
    ir.operands(op).chain(ir.results(op)).any(|it| paired_type(ir.ty(it), half).is_some())
}

/// Whether a type is that of a function which takes or gives wide integers.
fn has_wide_signature(ty: Type, half: u32) -> bool {
    let (inputs, results) = ty.signature().unwrap_or_default();
    let is_wide = |&it: &Type| paired_type(it, half).is_some() || has_wide_signature(it, half);
    inputs.iter().chain(results).any(is_wide)
}

fn is_wide_function_constant(ir: &Ir, op: Op, half: u32) -> bool {
    ir.has_trait(op, Trait::ConstantLike) && has_wide_signature(ir.ty(ir.result(op, 0)), half)
}

fn selects_wide_function(ir: &Ir, op: Op, half: u32) -> bool {
    ir.is::<Select>(op) && has_wide_signature(ir.ty(ir.result(op, 0)), half)
}

/// Whether an op keeps its types. Those that only hand values on take pairs.
fn stays(ir: &Ir, op: Op, half: u32, declarations: &FxHashSet<Op>) -> bool {
    let name = ir.name(op);
    if name.dialect_name() == "arith" {
        let is_emulated = is_wide(ir, op, half) && has_rule(ir, op, half);
        return !is_emulated && !selects_wide_function(ir, op, half);
    }
    if name.implements::<dyn Branch>() || name.has_trait(Trait::Terminator) {
        return ir.parent_op(op).is_none_or(|parent| stays(ir, parent, half, declarations));
    }
    if let Some(it) = ir.interface::<dyn Loop>(op)
        && it.bounds(ir).iter().any(|it| paired_type(ir.ty(it.iv), half).is_some())
    {
        return true;
    }
    let takes_pairs = |op: Op| {
        !declarations.contains(&op)
            && ir.interface::<dyn Function>(op).is_some_and(|it| !it.has_linkage())
    };
    if name.implements::<dyn Call>() {
        return ir.called_function(op).is_some_and(|callee| !takes_pairs(callee));
    }
    !takes_pairs(op)
        && !is_wide_function_constant(ir, op, half)
        && !name.implements::<dyn RegionFlow>()
}

fn has_rule(ir: &Ir, op: Op, half: u32) -> bool {
    let operand = || ir.ty(ir.operand(op, 0));
    let result = ir.ty(ir.result(op, 0));
    match ir.operator(op) {
        _ if let Some(constant) = ir.cast::<Constant>(op) => {
            halves::paired_constant(ir, constant, half).is_some()
        }
        Some(operator) if ir.operands(op).len() == 1 => {
            casts::has_rule(operator, operand(), result, half)
        }
        Some(operator) => ir.results(op).len() == 1 && integers::has_rule(operator),
        None => false,
    }
}

/// Builds what an op that has a rule comes to, from its converted operands.
fn emulate(ir: &mut Ir, op: Op, operands: &[Value], half: u32) -> Value {
    if let Some(constant) = ir.cast::<Constant>(op) {
        let value = halves::paired_constant(ir, constant, half).expect("it has a rule");
        return Constant::build(ir, value).result(ir);
    }
    if selects_wide_function(ir, op, half) {
        return xopt_arith::Builder::new(ir).select(operands[0], operands[1], operands[2]);
    }
    let operator = ir.operator(op).expect("it has a rule");
    let [from, to] = [ir.operand(op, 0), ir.result(op, 0)].map(|it| ir.ty(it));
    let index_width = ir.index_width(op);
    let h = Halves::new(ir, half);
    match *operands {
        [operand] => casts::emulate(&h, operator, operand, [from, to], index_width),
        _ => integers::emulate(&h, operator, operands),
    }
}
