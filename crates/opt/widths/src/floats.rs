//! `--arith-emulate-unsupported-floats`
//!
//! Invariant: rounding to the larger type and then to the smaller gives what one rounding does. For sums,
//! products and quotients that takes twice the precision, and two bits more (Figueroa, 1995).

use xopt_arith::Builder;
use xopt_ir::prelude::*;
use xopt_pass::prelude::*;

/// Computes in a larger float type, and rounds each result back.
#[pass(
    name = "arith-emulate-unsupported-floats",
    title = "ArithEmulateUnsupportedFloats",
    per_scope
)]
fn emulate_floats(
    root: Op,
    ir: &mut Ir,
    cx: &mut PassCx,
    /// The types that the target cannot compute in, such as bf16.
    source_types: Vec<String>,
    /// The type to compute in.
    #[default("f32".into())]
    target_type: String,
) -> Result {
    let format = |name: &String| {
        let found = FloatFormat::ALL.iter().copied().find(|it| it.name() == name);
        found.ok_or_else(|| ir.error(root, format_args!("needs float types, but got '{name}'")))
    };
    let target = format(&target_type)?;
    let sources: Vec<FloatFormat> = source_types.iter().map(format).collect::<Result<_>>()?;
    let holds_all = sources.iter().all(|&it| it != target && target.contains(it));
    ensure!(
        ir,
        root,
        holds_all,
        "needs a target-type that is larger than each of the source-types"
    );

    for op in Vec::from_iter(ir.walk(root).skip_isolated()) {
        use Operator::{
            FAdd, FCompare, FDiv, FMul, FNeg, FRem, FSub, MaxNum, Maximum, MinNum, Minimum,
        };
        let Some(operator) = ir.operator(op) else { continue };
        let rounds = matches!(operator, FAdd | FSub | FMul | FDiv);
        let is_exact =
            matches!(operator, FRem | FNeg | FCompare(_) | Minimum | Maximum | MinNum | MaxNum);
        if ir.name(op).dialect_name() != "arith" || !rounds && !is_exact {
            continue;
        }
        let small = ir.ty(ir.operand(op, 0)).lane();
        let Some(source) = small.float_format().filter(|it| sources.contains(it)) else { continue };
        // A cast to a type that is only an exponent cuts the fraction off, where its arithmetic rounds.
        let cast_truncates = source.precision() == 1;
        if rounds && (cast_truncates || target.precision() < 2 * source.precision() + 2) {
            cx.remark(ir, ir.loc(op), "not emulated: two roundings could differ from one");
            continue;
        }
        let large = Type::float(target);
        let old = ir.ty(ir.result(op, 0));
        let operands = Values::from_iter(ir.operands(op));
        ir.focus(op);
        let b = Builder::like(ir, op);
        let operands =
            Values::from_iter(operands.iter().map(|&it| b.cast(it, large, Sign::Signed)));
        let new = if matches!(operator, FCompare(_)) {
            b.apply(operator, &operands, old)
        } else {
            b.cast(b.apply(operator, &operands, b.ty(operands[0])), small, Sign::Signed)
        };
        ir.replace_op(op, new);
    }
    Ok(())
}
