//! Any bytes are refused, or else are IR that comes back from text and from bytecode.
//!
//! `cargo fuzz run --fuzz-dir tests/fuzz --dev --sanitizer none bytecode CORPUS tests/released -- -fork=1`
#![no_main]

use std::sync::LazyLock;

use xopt::ir::{ParseOptions, PrintOptions, Source, Workers};
use xopt::prelude::*;

fn read(bytes: &[u8], reader: fn(&Source, &ParseOptions) -> Result<Ir>) -> Result<Ir> {
    let mut options = ParseOptions::default();
    options.allow_unregistered = true;
    let ir = reader(&Source::new("fuzz", bytes), &options)?;
    ir.verify().map(|()| ir)
}

fn check(bytes: &[u8]) {
    let ir = match read(bytes, xopt::bytecode::read) {
        Ok(ir) => ir,
        Err(fault) => return assert!(fault.to_string().contains("error: ")),
    };
    let mut written = Vec::new();
    ir.write(ir.root(), &PrintOptions::default(), &mut written).expect("memory can be written");
    read(&written, Ir::parse).expect("what is printed reads back");
    if let Ok(output) = xopt::bytecode::encode(&ir, xopt::bytecode::VERSION) {
        written.clear();
        output.write_to(&mut written).expect("memory can be written");
        read(&written, xopt::bytecode::read).expect("what is written reads back");
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    static WORKERS: LazyLock<Workers> = LazyLock::new(|| Workers::new(1));
    WORKERS.run(|| check(bytes));
});
