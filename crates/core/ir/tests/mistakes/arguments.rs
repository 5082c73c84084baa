use xopt_ir::prelude::*;

#[op(name = "t.a", format = "$inptu attr-dict")]
struct MisspeltInFormat {
    input: Operand<I32>,
}

#[op(name = "t.b", same_type(input, output))]
struct MisspeltInRule {
    input: Operand<AnyType>,
    result: Output<AnyType>,
}

#[op(name = "t.c", verifier = check)]
struct UnknownArgument {}

#[op(name = "t.d", parse = |_, _| Ok(()))]
struct HalfASyntax {}

#[typedef(name = "t.e", format = "`<` $size `>`")]
struct MisspeltParameter {
    width: u32,
}

fn main() {}
