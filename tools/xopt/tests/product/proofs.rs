//! The prover, on the project's own rewrites and on pairs of functions with known verdicts.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use xopt::interp::{CheckOptions, Checker, ProveOptions};
use xopt::ir::OpName;
use xopt::pass::{RewriteLimit, RunOptions};
use xopt::prelude::*;

/// These give other numbers, as their `fastmath` flags allow.
const ONLY_TESTED: [&str; 2] = ["times_zero", "extend_contracted"];

/// The types of the test files, and constants that go with them, in a narrower and a wider copy.
const TYPES: [[&str; 3]; 9] = [
    ["i8", "i5", "i16"],
    ["i16", "i9", "i32"],
    ["i32", "i12", "i64"],
    ["i64", "i24", "i128"],
    ["f16", "f8E5M2", "f32"],
    ["f32", "f16", "f64"],
    ["f64", "f32", "f128"],
    ["0x7FC00000", "0x7E00", "0x7FF8000000000000"],
    ["24", "7", "48"],
];

fn retyped(text: &str, column: usize) -> String {
    let is_end = |it: char| !it.is_ascii_alphanumeric() && it != '_';
    let word = |word: &str| {
        let name = word.trim_end_matches(is_end);
        let new = TYPES.iter().find(|row| row[0] == name).map_or(name, |row| row[column]);
        format!("{new}{}", &word[name.len()..])
    };
    text.split_inclusive(is_end).map(word).collect()
}

/// No tests come first, so that the prover alone decides.
fn prover(poison: bool) -> Checker {
    let mut prove = ProveOptions::default();
    prove.poison = poison;
    prove.budget = 400_000;
    let mut options = CheckOptions::default();
    options.inputs = 0;
    options.prove = Some(prove);
    Checker::new(options)
}

/// Canonicalizes one rewrite at a time, and gives the name of each and whether it is proved.
fn prove_steps(start: &Ir) -> Vec<(&'static str, bool)> {
    let pipeline: Pipeline = "canonicalize".parse().unwrap();
    let mut steps = Vec::new();
    let mut before = start.clone();
    loop {
        let limit = Arc::new(RewriteLimit::new(steps.len() + 1));
        let mut options = RunOptions::default();
        options.rewrite_limit = Some(&limit);
        let mut after = start.clone();
        pipeline.run_with(&mut after, options).unwrap();
        let Some(applied) = limit.last().filter(|it| it.number > steps.len()) else { return steps };
        let mut checker = prover(true);
        if let Some(difference) = checker.compare(&before, &after) {
            panic!("{} is wrong:\n{}{before}{after}", applied.name, difference.report);
        }
        steps.push((applied.name, checker.checked() > 0 && checker.unchecked() == 0));
        before = after;
    }
}

#[test]
fn each_rewrite_of_arith_and_index_is_proved() {
    let tests = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests");
    let mut proved = BTreeMap::<&str, BTreeSet<usize>>::new();
    for file in ["arith", "index"].iter().flat_map(|it| tests.join(it).read_dir().unwrap()) {
        let text = std::fs::read_to_string(file.unwrap().path()).unwrap();
        if !text.contains("--canonicalize") {
            continue;
        }
        for function in text.split("\nfunc.func").skip(1) {
            let copies =
                BTreeMap::from_iter((0..3).map(|column| (retyped(function, column), column)));
            for (function, column) in copies {
                // A constant may not fit the other type.
                let Ok(ir) = format!("func.func{function}").parse::<Ir>() else { continue };
                for (name, _) in prove_steps(&ir).into_iter().filter(|it| it.1) {
                    proved.entry(name).or_default().insert(column);
                }
            }
        }
    }
    let mut names = BTreeSet::new();
    for op in OpName::all() {
        names.extend(op.fold_hooks().iter().map(|it| it.name()));
        names.extend(op.canonical_patterns().iter().map(|it| it.name()));
    }
    // `index` has one width in a proof.
    for (prefix, widths) in [("xopt_arith::", 2), ("xopt_index::", 1)] {
        for name in names.iter().filter(|it| it.starts_with(prefix)) {
            let is_proved = proved.get(name).is_some_and(|it| it.len() >= widths);
            let is_excused = ONLY_TESTED.iter().any(|it| name.ends_with(it));
            assert!(
                is_proved != is_excused,
                "{name} needs a case that can be proved at {widths} widths"
            );
        }
    }
}

/// The last line that the checker gives for two versions of a function.
fn verdict(before: &str, after: &str, poison: bool) -> String {
    let mut checker = prover(poison);
    let [before, after] =
        [before, after].map(|it| it.parse::<Ir>().unwrap_or_else(|fault| panic!("{fault}")));
    checker.compare(&before, &after);
    checker.to_string()
}

/// Each part of the file has a verdict, and lines that only the first or the second version has.
#[test]
fn pairs_get_their_verdicts() {
    let mut failures = String::new();
    for pair in include_str!("pairs.txt").split("\n== ").skip(1) {
        let (head, body) = pair.split_once('\n').unwrap();
        let version = |own: char, other: char| {
            let lines = body.lines().filter(|line| !line.starts_with(other));
            Vec::from_iter(lines.map(|line| line.trim_start_matches(own))).join("\n")
        };
        let found = verdict(&version('-', '+'), &version('+', '-'), head.contains("(poison)"));
        let expected = match head.split_once(':').unwrap().0 {
            "proved" => "1 proved, 0 proved within bounds, 0 refuted, 0 unknown",
            "bounded" => "0 proved, 1 proved within bounds, 0 refuted, 0 unknown",
            "refuted" => "0 proved, 0 proved within bounds, 1 refuted, 0 unknown",
            _ => "0 proved, 0 proved within bounds, 0 refuted, 1 unknown",
        };
        if !found.contains(expected) {
            failures += &format!("{head}\n{found}");
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

#[test]
fn nothing_is_proved_of_a_version_that_promises_more() {
    let version = |attribute: &str, first: &str| {
        let text = format!(
            "func.func private @get(%a: memref<4xi32> {attribute}, %i: index) -> i32 {{
              {first}
              %x = memref.load %a[%i] : memref<4xi32>
              return %x : i32
            }}
            func.func @f(%a: memref<4xi32>, %i: index) -> i32 {{
              %x = call @get(%a, %i) : (memref<4xi32>, index) -> i32
              return %x : i32
            }}"
        );
        text.parse::<Ir>().unwrap()
    };
    let plain = version("", "");
    for bolder in [
        version("{llvm.noalias}", ""),
        version("", "%b = memref.assume_alignment %a, 64 : memref<4xi32>"),
    ] {
        let report = |before, after| {
            let mut checker = prover(false);
            assert!(checker.compare(before, after).is_none());
            checker.to_string()
        };
        assert!(report(&plain, &bolder).contains("adds a promise"));
        assert!(!report(&bolder, &plain).contains("adds a promise"));
    }
}
