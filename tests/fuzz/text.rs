//! Any text is refused, or else prints as text that reads back and goes through every pass.
//!
//! `cargo fuzz run --fuzz-dir tests/fuzz --dev --sanitizer none text CORPUS tests -- -fork=1`
//!
//! Interned data is never freed, so long runs need the fresh processes of `-fork`.
#![no_main]

use std::sync::LazyLock;

use xopt::ir::{ParseOptions, PrintOptions, Source, Workers};
use xopt::pass::Pass;
use xopt::prelude::*;

fn read(text: &[u8]) -> Result<Ir> {
    let mut options = ParseOptions::default();
    options.allow_unregistered = true;
    let ir = Ir::parse(&Source::new("fuzz", text), &options)?;
    ir.verify().map(|()| ir)
}

fn check(text: &[u8]) {
    let mut ir = match read(text) {
        Ok(ir) => ir,
        Err(fault) => return assert!(fault.to_string().contains("error: ")),
    };
    let mut printed = Vec::new();
    ir.write(ir.root(), &PrintOptions::default(), &mut printed).expect("memory can be written");
    read(&printed).expect("what is printed reads back");
    let passes = Pass::all();
    for name in [passes[text.len() % passes.len()].name, "canonicalize", "cse"] {
        let pipeline: Pipeline = name.parse().expect("the pass exists");
        pipeline.run(&mut ir).expect("a pass keeps valid IR valid");
    }
}

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    static WORKERS: LazyLock<Workers> = LazyLock::new(|| Workers::new(1));
    WORKERS.run(|| check(text));
});
