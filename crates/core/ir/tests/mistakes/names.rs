use xopt_ir::prelude::*;

#[op(name = "t.a", traits(Purr))]
struct UnknownTrait {}

#[op(name = "t.b")]
struct UnknownConstraint {
    input: Operand<Integer>,
}

fn main() {}
