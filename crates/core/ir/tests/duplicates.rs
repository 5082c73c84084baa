//! Two definitions of one name. This spoils the registry, so it has a binary to itself.

mod first {
    use xopt_ir::prelude::*;

    #[op(name = "twice.op")]
    struct Twice {}
}

mod second {
    use xopt_ir::prelude::*;

    #[op(name = "twice.op")]
    struct Twice {}
}

#[test]
#[should_panic = "'twice.op' is defined twice: in duplicates::first and in duplicates::second"]
fn both_are_named() {
    xopt_ir::OpName::all();
}
