//! Sends random statements through the passes and the checker.
//!
//! `XOPT_RANDOM_PROGRAMS` says how many, and `XOPT_RANDOM_SEED` is the first seed.

mod generate;

use xopt_check::{CheckOptions, Checker};
use xopt_ir::{Ir, Source};
use xopt_pass::Pipeline;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |it| it.parse().expect("a number"))
}

fn read(text: &str) -> Ir {
    let ir = xopt_stmt::read(&Source::new("random.stmt", text));
    ir.unwrap_or_else(|fault| panic!("{fault}\n{text}"))
}

fn run(passes: &str, mut ir: Ir) -> Ir {
    ir.set_diagnostic_handler(|_| {});
    passes.parse::<Pipeline>().and_then(|it| it.run(&mut ir)).unwrap_or_else(|it| panic!("{it}"));
    ir
}

/// Checks that `change` keeps the meaning of each program, or of what `prepare` makes of it.
fn check(prepare: impl Fn(Ir) -> Ir, change: impl Fn(Ir) -> Ir) {
    let (first, count) = (setting("XOPT_RANDOM_SEED", 0), setting("XOPT_RANDOM_PROGRAMS", 30));
    let mut options = CheckOptions::default();
    options.inputs = 48;
    let mut checker = Checker::new(options);
    for seed in first..first + count {
        let text = generate::Generator::program(seed);
        let (before, after) = (prepare(read(&text)), change(prepare(read(&text))));
        if let Some(difference) = checker.compare(&before, &after) {
            let after = xopt_stmt::emit(after).unwrap_or_default();
            panic!("seed {seed}: {}\n{text}\nbecomes\n{after}", difference.report);
        }
    }
    assert!(checker.checked() as u64 * 4 > count, "too few programs could be compared");
}

#[test]
fn simplifying_and_printing_keep_the_meaning() {
    check(
        |ir| ir,
        |ir| read(&xopt_stmt::emit(run("stmt-simplify", ir)).expect("it can be written")),
    );
}

#[test]
fn generic_passes_and_mlir_text_keep_the_meaning() {
    let change = |ir| run("stmt-unify-lets,canonicalize,cse,sccp", ir).to_string();
    check(|ir| ir, |ir| change(ir).parse().expect("it is valid"));
}

#[test]
fn lowering_keeps_the_meaning() {
    check(|ir| ir, |ir| run("convert-stmt-to-scf", ir));
}

#[test]
fn facts_keep_the_meaning_of_lowered_programs() {
    let lower = |ir| run("convert-stmt-to-scf,canonicalize", ir);
    check(lower, |ir| run("simplify-with-facts", ir));
}
