//! A mistake in a macro's input is a compile error, on the token that is wrong.

#[test]
fn mistakes_are_pointed_at() {
    trybuild::TestCases::new().compile_fail("tests/mistakes/*.rs");
}
