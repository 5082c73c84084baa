//! Two passes of one name. This spoils the registry, so it has a binary to itself.

use xopt_ir::prelude::*;
use xopt_pass::prelude::*;

/// Has the name of a standard pass.
#[pass(name = "cse")]
fn another_cse(_: Op, _: &mut Ir, _: &mut PassCx) -> Result {
    Ok(())
}

#[test]
#[should_panic = "the pass 'cse' is defined twice: in duplicates and in xopt_pass::passes::cse"]
fn both_are_named() {
    xopt_pass::Pass::all();
}
