//! Tests of the core through its public API, in one binary so that linking stays quick.

mod affine;
mod cloning;
mod compile_errors;
mod definitions;
mod dominance;
mod edits;
mod misuse;
mod ownership;
mod text;

use xopt_ir::prelude::*;
use xopt_ir::{ParseOptions, Source};

/// Reads text in which any op may be unregistered.
fn parse(text: &str) -> Result<Ir> {
    let mut options = ParseOptions::default();
    options.allow_unregistered = true;
    Ir::parse(&Source::new("test", text), &options)
}

/// The first op of this name.
fn find(ir: &Ir, name: &str) -> Op {
    ir.walk(ir.root()).find(|&op| ir.name(op).as_str() == name).unwrap()
}
