//! Seeded tests against brute force, at widths 1 to 8. `XOPT_RANDOM_PROGRAMS` and
//! `XOPT_RANDOM_SEED` ask for more, or others.

mod expressions;
mod generate;

use xopt_check::{CheckOptions, Checker};
use xopt_func as _;
use xopt_ir::prelude::*;
use xopt_pass::Pipeline;
use xopt_scev as _;

fn seeds(count: u64) -> std::ops::Range<u64> {
    let setting = |name| std::env::var(name).ok()?.parse::<u64>().ok();
    let first = setting("XOPT_RANDOM_SEED").unwrap_or(0);
    first..first + setting("XOPT_RANDOM_PROGRAMS").unwrap_or(count)
}

/// Checks a pass on random loops, some of them as blocks. Gives in how many `sign` became rarer.
fn check(pass: &str, stores: bool, count: u64, sign: &str) -> u64 {
    let run = |passes: &str, ir: &mut Ir| passes.parse::<Pipeline>().unwrap().run(ir).unwrap();
    let mut options = CheckOptions::default();
    (options.inputs, options.limits.steps) = (48, 150_000);
    let mut fired = 0;
    for seed in seeds(count) {
        let mut before: Ir = generate::program(seed, stores).parse().unwrap();
        match seed % 4 {
            0 => run("convert-scf-to-cf", &mut before),
            1 => run("convert-scf-to-cf, canonicalize", &mut before),
            _ => {}
        }
        let text = before.to_string();
        let mut after: Ir = text.parse().unwrap();
        let outcome = pass.parse::<Pipeline>().unwrap().run(&mut after);
        outcome.unwrap_or_else(|error| panic!("seed {seed}: {error}\n{text}"));
        options.seed = seed;
        if let Some(difference) = Checker::new(options).compare(&before, &after) {
            panic!("seed {seed}: {}\n{text}\n{after}", difference.report);
        }
        fired += u64::from(after.to_string().matches(sign).count() < text.matches(sign).count());
    }
    fired
}

#[test]
fn closed_forms_are_right() {
    assert!(check("scev-simplify", false, 300, "scf.for") >= 20);
}

#[test]
fn loops_that_stay_are_simplified_rightly() {
    assert!(check("scev-simplify", true, 100, "arith.cmpi") >= 10);
}

#[test]
fn reduced_products_are_right() {
    assert!(check("scev-strength-reduce", true, 100, "arith.muli") >= 5);
}

#[test]
fn raised_loops_are_right() {
    assert!(check("scev-raise-affine", true, 150, "memref.store") >= 20);
}
