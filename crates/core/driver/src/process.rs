//! The main job: read, verify, optimize and print each part of the input.

use std::io::{self, Write};
use std::sync::mpsc;

use xopt_ir::{Diagnostic, Ir, Result, Source, Workers};
use xopt_pass::RunOptions;

use crate::args::{Args, SPLIT_MARKER};
use crate::checks::Checks;
use crate::files::{self, Output};
use crate::mapping::Mapping;
use crate::observer::Reporter;
use crate::{
    Failure, Reader, Streams, expectations, reproducer, roundtrip, running, write_failure,
};

pub(crate) fn optimize(
    args: &Args,
    streams: &mut Streams<'_>,
    about_to_exit: bool,
) -> Result<(), Failure> {
    let reporter = Reporter::new(args, streams.err);
    if args.dump_pipeline {
        reporter.say(&format!(
            "Pass Manager with {} passes:\n{:#}\n\n",
            args.pipeline.len(),
            args.pipeline
        ));
    }
    let (source, mapping) = reporter.timed("Reading", || {
        files::map(args.input.as_ref(), streams.input, args.only_translates())
    })?;
    if args.run.is_some() && files::holds(args.output.as_ref(), &source) {
        return Err(
            crate::error("-o names the input, which the results of --run would replace").into()
        );
    }
    let mut output = Output::open(args.output.as_ref(), streams.out)?;
    let parts = args
        .split_marker
        .as_ref()
        .map_or_else(|| vec![source.clone()], |marker| files::split(&source, marker));

    let mut checks = Checks::new(args, &reporter, parts.len(), streams.input)?;
    let (mut succeeded, mut is_whole) = (true, true);
    let mut work = || {
        for (index, part) in parts.iter().enumerate() {
            let marker = args.output_marker.as_deref().unwrap_or(SPLIT_MARKER);
            if index > 0 && !marker.is_empty() && args.check_against.is_none() && !args.emits_smtlib
            {
                writeln!(output.writer, "{marker}")?;
            }
            let (ir, ok) = transform(args, part, mapping.as_ref(), &reporter, &mut checks);
            succeeded &= ok;
            is_whole &= ir.is_some();
            let Some(mut ir) = ir else { continue };
            if args.check_against.is_some() {
                succeeded &= reporter.timed("Check", || checks.compare(&ir, index));
            }
            if args.check_against.is_some() || args.emits_smtlib {
                output.writer.write_all(checks.take_smtlib().as_bytes())?;
            } else if let Some(function) = &args.run {
                let out = &mut output.writer;
                let outcome =
                    reporter.timed("Run", || running::run(args, ir, function, out, &reporter));
                succeeded &= deliver(outcome, out, &reporter)?;
                continue;
            } else if let Some(emitter) = args.emitter {
                let out = &mut output.writer;
                let outcome = reporter.timed("Output", || emitter.emit(&mut ir, &args.print, out));
                succeeded &= deliver(outcome, out, &reporter)?;
            } else {
                reporter.timed("Output", || print(args, &ir, &mut output.writer))?;
            }
            // Freeing a large module op by op takes longer than exiting does.
            if about_to_exit && index + 1 == parts.len() {
                std::mem::forget(ir);
            }
        }
        Ok(())
    };
    if args.one_thread { Workers::new(1).run(work) } else { Workers::enter(&mut work) }
        .map_err(write_failure)?;
    if mapping.is_some_and(|it| it.has_changed()) {
        return Err(crate::error("the input was changed during the run").into());
    }
    // An error that was expected is a success, but its part is missing from the output.
    let loses_input = !is_whole && files::holds(args.output.as_ref(), &source);
    output.close(succeeded && !loses_input).map_err(write_failure)?;
    reporter.finish();
    checks.finish(succeeded)
}

/// A part of the input, with the modules that are linked into it.
fn read_linked(args: &Args, source: &Source) -> Result<Ir> {
    let mut ir = args.read(source)?;
    if !args.linked.is_empty() {
        ir.verify()?;
    }
    for path in &args.linked {
        let source = files::read(Some(path), &mut io::empty())?;
        let module = args.read_as(Reader::for_source(&source), &source)?;
        module.verify()?;
        ir.link(module)?;
    }
    #[cfg(feature = "arrays")]
    crate::weights::fill_resources(args, &mut ir)?;
    Ok(ir)
}

/// The optimized IR, unless there was an error, and whether this part counts as a success.
fn transform(
    args: &Args,
    source: &Source,
    mapping: Option<&Mapping>,
    reporter: &Reporter<'_>,
    checks: &mut Checks<'_, '_>,
) -> (Option<Ir>, bool) {
    let (sender, emitted) = mpsc::channel();
    let result = reporter.timed("Parser", || read_linked(args, source)).and_then(|mut ir| {
        if let Some(mapping) = mapping {
            mapping.evict();
        }
        ir.set_diagnostic_handler(move |diagnostic| _ = sender.send(diagnostic));
        reporter.timed("Verifier", || ir.verify())?;
        if args.verify_roundtrip {
            roundtrip::check(&ir, &args.parse)?;
        }
        let mut options = RunOptions::default();
        options.verify_each = !args.skip_verify_each;
        options.remarks = args.remarks;
        options.observer = reporter.watches_passes().then_some(reporter);
        options.verify_each_rewrite = args.verify_each_rewrite;
        let held = args.run_reproducer.then(|| reproducer::take_pipeline(&mut ir)).transpose()?;
        let pipeline = held.as_ref().unwrap_or(&args.pipeline);
        let is_sound = checks.run_pipeline(pipeline, &mut ir, options).map_err(|fault| {
            let is_wanted = args.reproducer.is_some() || fault.is_panic() && !args.run_reproducer;
            // The passes have changed the IR, so the input is read again.
            match is_wanted.then(|| read_linked(args, source)) {
                Some(Ok(input)) => {
                    reproducer::save(args, &reproducer::compose(input, pipeline), fault)
                }
                _ => fault,
            }
        })?;
        Ok(is_sound.then_some(ir))
    });
    let mut diagnostics: Vec<Diagnostic> = emitted.try_iter().collect();
    let ir = result.map_err(|fault| diagnostics.push(fault)).ok().flatten();
    if let Some(level) = args.expect {
        let mismatches = expectations::check(source, &diagnostics, level).err();
        mismatches.iter().for_each(|all| reporter.say(&all.to_string()));
        return (ir, mismatches.is_none());
    }
    diagnostics.iter().for_each(|diagnostic| reporter.say(&diagnostic.to_string()));
    let succeeded = ir.is_some();
    (ir, succeeded)
}

/// Reports why there is no result, if there is none, and returns whether there was one.
fn deliver(
    outcome: Result<io::Result<()>>,
    out: &mut dyn Write,
    reporter: &Reporter<'_>,
) -> io::Result<bool> {
    match outcome {
        Ok(written) => written.map(|()| true),
        Err(fault) => {
            out.flush()?;
            reporter.say(&fault.to_string());
            Ok(false)
        }
    }
}

fn print(args: &Args, ir: &Ir, out: &mut (dyn Write + Send)) -> io::Result<()> {
    let mut options = args.print.clone();
    options.generic |= args.skip_verify_each && ir.verify().is_err();
    ir.write(ir.root(), &options, out)?;
    if options.local_scope { Ok(()) } else { out.write_all(b"\n") }
}
