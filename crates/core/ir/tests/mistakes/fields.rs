use xopt_ir::prelude::*;

#[op(name = "t.a")]
struct NoConstraint {
    input: Operand<u32>,
}

fn main() {}
