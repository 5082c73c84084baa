//! Each mistake in a pass is reported with its cause.

use xopt::arith::{AddI, MulI, NegF, SubI};
use xopt::prelude::*;

use crate::{assert_says, xopt};

const PROGRAM: &str = "func.func @fine() { return }
func.func @f(%x: i32, %y: f32) -> (i32, f32) {
  %sum = arith.addi %x, %x : i32
  %negated = arith.negf %y : f32
  return %sum, %negated : i32, f32
}";

#[pattern]
fn grow(op: AddI, ir: &mut Ir) -> Option<Rewritten> {
    let inner = AddI::build(ir, op.lhs(ir), op.rhs(ir));
    let outer = AddI::build(ir, inner, op.rhs(ir));
    Some(ir.replace_op(op, outer))
}

/// Builds the replacement after its user.
#[pattern]
fn misplace(op: AddI, ir: &mut Ir) -> Option<Rewritten> {
    let negation = ir.next_op(op)?;
    let (x, early) = (op.lhs(ir), op.rhs(ir));
    let late = ir.at(Point::After(negation), |ir| MulI::build(ir, x, x));
    let user = SubI::build(ir, late, early);
    Some(ir.replace_op(op, user))
}

#[pattern]
fn explode(op: NegF, ir: &mut Ir) -> Option<Rewritten> {
    let missing = ir.operand(op, 1);
    Some(ir.replace_op(op, missing))
}

/// Applies the pattern of this name.
#[pass(name = "mistaken", per_scope)]
fn mistaken(
    op: Op,
    ir: &mut Ir,
    _: &mut PassCx,
    /** Its name. */
    pattern: String,
) -> Result {
    let chosen = [grow, misplace, explode].into_iter().filter(|it| it.name().ends_with(&pattern));
    Rewrite::new(&Vec::from_iter(chosen)).run(ir, op).map(drop)
}

fn unfinished(op: NegF, _: &mut Ir, _: &mut Converter) -> Result<Value, String> {
    panic!("nothing for {op:?} yet")
}

/// Has a rule that panics.
#[pass(name = "mistaken-conversion")]
fn mistaken_conversion(_: Op, ir: &mut Ir, _: &mut PassCx) -> Result {
    Conversion::of(&[]).rule(unfinished).full(ir)
}

#[track_caller]
fn failure(args: &[&str]) -> String {
    let (status, out, report) = xopt(args, PROGRAM);
    assert_eq!((status, &*out), (1, ""), "{report}");
    report
}

#[test]
fn endless_growth_names_the_pattern() {
    assert_says(
        &failure(&["--mistaken=grow"]),
        &["is rewritten without end, by authoring::mistakes::grow"],
    );
}

#[test]
fn invalid_ir_names_the_pass_and_on_request_the_pattern() {
    let fault = "<stdin>:3:10: error: operand #0 does not dominate this use";
    let report = failure(&["--mistaken=misplace"]);
    assert_says(
        &report,
        &[fault, "the pass 'mistaken' left this IR invalid; --verify-each-rewrite"],
    );
    let report = failure(&["--mistaken=misplace", "--verify-each-rewrite"]);
    assert_says(
        &report,
        &[fault, "mistakes::misplace left the IR invalid, rewriting this 'arith.addi'"],
    );
}

#[test]
fn a_panic_is_located_and_can_be_replayed() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("crash.mlir");
    let flag = format!("--mlir-pass-pipeline-crash-reproducer={}", path.display());
    let line =
        include_str!("mistakes.rs").lines().position(|it| it.contains("let missing")).unwrap() + 1;
    let phrases = [
        "error: the pass 'mistaken' panicked on @f",
        "while authoring::mistakes::explode was at this 'arith.negf'",
        &format!("the panic is at tools/xopt/tests/authoring/mistakes.rs:{line}:"),
    ];
    let report = failure(&["--cse", "--mistaken=explode", &flag]);
    assert_says(
        &report,
        &[&phrases[..], &["<stdin>:4:14: note: while", "wrote a reproducer"]].concat(),
    );

    let (status, _, again) = xopt(&["--run-reproducer", path.to_str().unwrap()], "");
    assert_eq!(status, 1);
    assert_says(&again, &phrases);
    assert_says(&failure(&["--run-reproducer"]), &["the input holds no pipeline"]);
}

#[test]
fn a_panic_gets_a_reproducer_unasked() {
    let report = failure(&["--mistaken-conversion"]);
    assert_says(
        &report,
        &["'mistaken-conversion' panicked on @f: nothing for", "mistakes::unfinished was at"],
    );
    let path = report.split("wrote a reproducer to '").nth(1).unwrap().split('\'').next().unwrap();
    let text = std::fs::read_to_string(path).unwrap();
    std::fs::remove_file(path).unwrap();
    assert_says(&text, &["arith.negf", "pipeline: \"builtin.module(mistaken-conversion)\""]);
}

#[test]
fn an_unknown_dialect_may_be_an_unlinked_crate() {
    for text in ["mine.op", "\"mine.op\"() : () -> ()", "func.func private @f(!mine.type)"] {
        assert_says(&xopt(&[], text).2, &["`use my_dialect as _;`"]);
    }
}
