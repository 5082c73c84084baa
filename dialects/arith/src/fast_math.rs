//! `--fast-math`

use xopt_ir::prelude::*;
use xopt_pass::prelude::*;

use crate::FastMath;

/// Lets every float op be reassociated, contracted and approximated.
///
/// NaNs, infinities and the signs of zeros keep their meaning.
#[pass(name = "fast-math", per_scope)]
fn grant_to_all(root: Op, ir: &mut Ir, _: &mut PassCx) -> Result {
    for op in Vec::from_iter(ir.walk(root).skip_isolated()) {
        let granted = Flags::from(FastMath::Reassoc) | FastMath::Contract | FastMath::Afn;
        grant_fast_math(ir, op, granted);
    }
    Ok(())
}

/// The `fastmath` flags of an op of any dialect, if it can have them.
pub fn fast_math(ir: &Ir, op: Op) -> Option<Flags<FastMath>> {
    let given = || ir.attr(op, "fastmath").and_then(<Flags<FastMath>>::from_attr);
    ir.name(op).has_property("fastmath").then(|| given().unwrap_or_default())
}

/// Adds to the [`fast_math`] flags of an op, if it can have them.
pub fn grant_fast_math(ir: &mut Ir, op: Op, flags: Flags<FastMath>) {
    if flags != Flags::default()
        && let Some(old) = fast_math(ir, op)
        && old | flags != old
    {
        ir.set_attr(op, "fastmath", <Flags<FastMath>>::to_attr(old | flags));
    }
}
