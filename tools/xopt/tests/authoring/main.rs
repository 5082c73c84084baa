//! What authors of dialects and passes meet, in one binary so that linking stays quick.

mod conversion;
mod generic_passes;
mod languages;
mod mistakes;
mod modules;
mod open_conversion;
mod operators;
mod run_time;
mod staging;
#[cfg(feature = "tablegen")]
mod tablegen;
mod to_llvm;
mod tools;
mod wrong_rewrites;

use xopt::driver::Streams;

/// The exit status, the output and the messages.
fn xopt(args: &[&str], input: &str) -> (u8, String, String) {
    let (mut out, mut err) = (Vec::new(), Vec::new());
    let status = xopt::driver::run(
        args,
        Streams { input: &mut input.as_bytes(), out: &mut out, err: &mut err },
    );
    (status, String::from_utf8(out).unwrap(), String::from_utf8(err).unwrap())
}

#[track_caller]
fn assert_says(report: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(report.contains(phrase), "no {phrase:?} in:\n{report}");
    }
}
