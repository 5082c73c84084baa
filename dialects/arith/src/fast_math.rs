//! `--fast-math`

use xopt_ir::prelude::*;
use xopt_pass::prelude::*;

/// Lets every float op be reassociated, contracted and approximated.
///
/// NaNs, infinities and the signs of zeros keep their meaning.
#[pass(name = "fast-math", per_scope)]
fn grant_to_all(root: Op, ir: &mut Ir, _: &mut PassCx) -> Result {
    let granted = ArithFlags::REASSOC | ArithFlags::CONTRACT | ArithFlags::AFN;
    for op in Vec::from_iter(ir.walk(root).skip_isolated()) {
        ir.set_arith_flags(op, ir.arith_flags(op) | granted);
    }
    Ok(())
}
