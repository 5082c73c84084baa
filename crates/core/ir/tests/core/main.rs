//! Tests of the core through its public API, in one binary so that linking stays quick.

mod affine;
mod cloning;
mod compile_errors;
mod definitions;
mod dominance;
mod edits;
mod formats;
mod hardware;
mod misuse;
mod ownership;
mod parameters;
mod recovery;
mod text;

use xopt_ir::prelude::*;
use xopt_ir::{ParseOptions, PrintOptions, Source};

/// Reads text in which any op may be unregistered.
fn parse(text: &str) -> Result<Ir> {
    let mut options = ParseOptions::default();
    options.allow_unregistered = true;
    Ir::parse(&Source::new("test", text), &options)
}

/// Why the text does not parse or verify.
#[track_caller]
fn fault(text: &str) -> String {
    parse(text).and_then(|ir| ir.verify()).unwrap_err().to_string()
}

/// Checks that ops print as they are written, also by way of their generic form, and returns that.
#[track_caller]
fn round_trip(text: &str) -> String {
    let print = |text: &str, generic| {
        let ir = parse(text).unwrap();
        ir.verify().unwrap();
        let mut options = PrintOptions::default();
        options.generic = generic;
        let whole = ir.to_text(ir.root(), &options);
        Vec::from_iter(whole.lines().filter_map(|line| line.strip_prefix("  "))).join("\n")
    };
    assert_eq!(print(text, false), text);
    let generic = print(text, true);
    assert_eq!(print(&generic, false), text);
    generic
}

#[track_caller]
fn assert_says(report: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(report.contains(phrase), "no {phrase:?} in:\n{report}");
    }
}

/// The first op of this name.
fn find(ir: &Ir, name: &str) -> Op {
    ir.walk(ir.root()).find(|&op| ir.name(op).as_str() == name).unwrap()
}
