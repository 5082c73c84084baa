use xopt_ir::prelude::*;

#[op(name = "t.a", traits(Purr))]
struct UnknownTrait {}

#[op(name = "t.b")]
struct UnknownConstraint {
    input: Operand<Integer>,
}

#[op(name = "t.c", format = "custom<Absent>($count) attr-dict")]
struct UnknownDirective {
    count: i64,
}

fn main() {}
