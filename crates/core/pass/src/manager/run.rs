//! Runs a pipeline, spreading it over isolated ops.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use xopt_ir::{Diagnostic, Function, Ir, Module, Op, OpKind, Result, Trait, Workers};

use super::blame::catch_panic;
use super::context::{Analyses, Counts};
use super::pipeline::PipelineStep;
use super::{Anchor, Pass, PassCx, Pipeline, RewriteLimit, Settings};

/// How to run a pipeline.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct RunOptions<'a> {
    /// Whether to verify what each pass has changed. On by default.
    pub verify_each: bool,
    /// Whether to verify after each fold, pattern and conversion rule too, to name the one at fault.
    pub verify_each_rewrite: bool,
    /// Whether to emit the passes' [remarks](PassCx::remark).
    pub remarks: bool,
    /// Told about each pass.
    pub observer: Option<&'a dyn Observer>,
    /// Setting this, from any thread, ends the run with an error before its next pass, rewrite or
    /// conversion rule. The IR may be left half converted.
    pub cancel: Option<&'a Arc<AtomicBool>>,
    /// Cuts rewriting short.
    pub rewrite_limit: Option<&'a Arc<RewriteLimit>>,
}

impl Default for RunOptions<'_> {
    fn default() -> Self {
        RunOptions {
            verify_each: true,
            verify_each_rewrite: false,
            remarks: false,
            observer: None,
            cancel: None,
            rewrite_limit: None,
        }
    }
}

/// How a pass went, on one op.
#[derive(Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// Whether it changed anything.
    pub changed: bool,
    /// Whether it returned an error, or left IR that does not verify.
    pub failed: bool,
    /// How long it took.
    pub elapsed: Duration,
    /// What it [counted](PassCx::count).
    pub counts: Vec<(&'static str, u64)>,
}

/// Watches a pipeline run. It is called from many threads, with the op of the pass as `ir.root()`.
///
/// What it adds to a `log` comes back to [`Observer::write_log`] in an order that does not depend
/// on the threads.
pub trait Observer: Sync {
    /// A pass is about to run.
    fn before_pass(&self, pass: &Pass, ir: &Ir, log: &mut String);

    /// A pass has run.
    fn after_pass(&self, pass: &Pass, ir: &Ir, outcome: &Outcome, log: &mut String);

    /// Takes the next part of the log.
    fn write_log(&self, text: &str);
}

/// One pass of a pipeline.
#[non_exhaustive]
#[doc(hidden)]
pub struct Stage {
    /// The pass.
    pub pass: &'static Pass,
    /// A pipeline that runs it alone, with its options and on the same ops.
    pub pipeline: Pipeline,
    /// Whether it may change a function for what it knows of the callers.
    pub sees_callers: bool,
}

/// Each pass in `steps`, nested as it is there.
fn single_steps(steps: &[PipelineStep]) -> Vec<(&'static Pass, PipelineStep)> {
    let singles = |step: &PipelineStep| match step {
        PipelineStep::Pass(pass, _) => vec![(*pass, step.clone())],
        PipelineStep::Nested(anchor, inner) => {
            let nest = |(pass, step)| (pass, PipelineStep::Nested(anchor.clone(), vec![step]));
            single_steps(inner).into_iter().map(nest).collect()
        }
    };
    steps.iter().flat_map(singles).collect()
}

impl Pipeline {
    /// The passes, so that they can be run one at a time with the whole IR in view between them.
    #[doc(hidden)]
    pub fn stages(&self) -> Vec<Stage> {
        let stage = |(pass, step): (&'static Pass, PipelineStep)| Stage {
            pass,
            pipeline: Pipeline { anchor: self.anchor.clone(), steps: vec![step] },
            sees_callers: match pass.anchor {
                Anchor::Any => pass.consumes.is_empty(),
                Anchor::EveryScope => false,
                Anchor::Only(suits) => suits(Module::name()),
            },
        };
        single_steps(&self.steps).into_iter().map(stage).collect()
    }

    /// Runs the passes on the root of `ir`, which must verify.
    pub fn run(&self, ir: &mut Ir) -> Result {
        self.run_with(ir, RunOptions::default())
    }

    /// As [`Pipeline::run`], with options.
    pub fn run_with(&self, ir: &mut Ir, options: RunOptions<'_>) -> Result {
        let name = ir.name(ir.root());
        if let Some(anchor) =
            self.anchor.as_ref().filter(|&anchor| anchor != "any" && anchor != name.as_str())
        {
            let text = format_args!("can't run '{anchor}' pass manager on '{name}' op");
            return Err(Diagnostic::error(ir.loc(ir.root()), text));
        }
        // A pipeline that a pass runs is part of the run of that pass.
        let outer = Settings::of(ir);
        let settings = Settings {
            verify_each_rewrite: options.verify_each_rewrite || outer.verify_each_rewrite,
            rewrite_limit: options.rewrite_limit.cloned().or(outer.rewrite_limit),
            cancel: options.cancel.cloned().or(outer.cancel),
        };
        let outer = ir.set_run_settings(Some(Arc::new(settings)));
        let run = || Run { is_outermost: true, ..Run::new(options) }.steps(ir, &self.steps);
        let result = if options.rewrite_limit.is_some() {
            Workers::new(1).run(run)
        } else {
            Workers::enter(run)
        };
        ir.set_run_settings(outer);
        result
    }
}

/// The work on one op.
struct Run<'a> {
    options: RunOptions<'a>,
    is_outermost: bool,
    analyses: Analyses,
    counts: Counts,
    log: String,
}

impl<'a> Run<'a> {
    fn new(options: RunOptions<'a>) -> Run<'a> {
        Run {
            options,
            is_outermost: false,
            analyses: Analyses::default(),
            counts: Counts::default(),
            log: String::new(),
        }
    }

    fn steps(&mut self, ir: &mut Ir, steps: &[PipelineStep]) -> Result {
        let name = ir.name(ir.root());
        let is_observed = self.options.observer.is_some();
        let goes_inside = |step: &PipelineStep| match step {
            PipelineStep::Pass(Pass { anchor: Anchor::EveryScope, .. }, _) => !is_observed,
            PipelineStep::Pass(Pass { anchor: Anchor::Only(suits), .. }, _) => !suits(name),
            _ => false,
        };
        // A function goes through a whole run of passes while it is in the cache.
        let mut rest = steps;
        for group in steps.chunk_by(|a, b| goes_inside(a) && goes_inside(b)) {
            if goes_inside(&group[0]) {
                let known = ir.added_symbols().len();
                self.in_parallel(ir, &ir.isolated_children(ir.root()), group, self.options)?;
                self.catch_up(ir, known, &[], &rest[group.len()..])?;
            }
            for (index, step) in group.iter().enumerate() {
                let known = ir.added_symbols().len();
                rest = &rest[1..];
                let result = match step {
                    PipelineStep::Nested(anchor, inner) => {
                        self.in_parallel(ir, &anchored_ops(ir, anchor)?, inner, self.options)
                    }
                    PipelineStep::Pass(pass @ Pass { anchor: Anchor::Only(suits), .. }, _)
                        if !suits(name) =>
                    {
                        let is_misplaced =
                            suits(Module::name()) && name.implements::<dyn Function>();
                        let text = format_args!(
                            "the pass '{}' runs on modules, not on '{name}'",
                            pass.name
                        );
                        if is_misplaced {
                            Err(Diagnostic::error(ir.loc(ir.root()), text))
                        } else {
                            Ok(())
                        }
                    }
                    PipelineStep::Pass(pass, given) => self.observed_pass(ir, step, pass, given),
                };
                self.flush_log();
                result?;
                self.catch_up(ir, known, &group[index + 1..], rest)?;
            }
        }
        Ok(())
    }

    /// Takes the functions that were added after the first `known` symbols through the steps that would
    /// pass them by: `inside` for those in the root, and `beside` for those on their way to a table around it.
    fn catch_up(
        &mut self,
        ir: &mut Ir,
        known: usize,
        inside: &[PipelineStep],
        beside: &[PipelineStep],
    ) -> Result {
        let has_body = |&op: &Op| {
            ir.contains(op) && ir.has_trait(op, Trait::Isolated) && ir.function_body(op).is_some()
        };
        let added = ir.added_symbols()[known..].iter().copied().filter(has_body);
        let (own, staged): (Vec<Op>, Vec<Op>) = added.partition(|&op| ir.encloses(ir.root(), op));
        for (ops, steps) in [(own, inside), (staged, beside)] {
            if !steps.is_empty() {
                self.in_parallel(ir, &ops, steps, self.options)?;
            }
        }
        Ok(())
    }

    fn flush_log(&mut self) {
        if let (Some(observer), true) = (self.options.observer, self.is_outermost) {
            observer.write_log(&std::mem::take(&mut self.log));
        }
    }

    fn in_parallel(
        &mut self,
        ir: &mut Ir,
        ops: &[Op],
        steps: &[PipelineStep],
        options: RunOptions<'_>,
    ) -> Result {
        if ops.is_empty() {
            return Ok(());
        }
        let fingerprints: Vec<_> = ops.iter().map(|&op| ir.fingerprint(op)).collect();
        let added_symbols = ir.added_symbols().len();
        let finished = ir.for_each_isolated(ops, |ir, _| {
            let mut run = Run::new(options);
            (run.steps(ir, steps), run.counts, run.log)
        });
        let results = finished.into_iter().map(|(result, counts, log)| {
            counts
                .into_iter()
                .for_each(|(name, count)| *self.counts.entry(name).or_default() += count);
            self.log.push_str(&log);
            result
        });
        let result = Diagnostic::collect(results);
        self.flush_log();
        Settings::of(ir).keep_going()?;
        result?;
        // Each op was verified alone. If its own attributes changed, its users may now be wrong.
        let shows_outside = ir.added_symbols().len() != added_symbols
            || ops.iter().zip(fingerprints).any(|(&op, before)| ir.fingerprint(op) != before);
        if options.verify_each && shows_outside { ir.verify() } else { Ok(()) }
    }

    fn observed_pass(
        &mut self,
        ir: &mut Ir,
        step: &PipelineStep,
        pass: &Pass,
        given: &[Option<String>],
    ) -> Result {
        let Some(observer) = self.options.observer else { return self.pass(ir, pass, given) };
        observer.before_pass(pass, ir, &mut self.log);
        self.flush_log();
        let start = Instant::now();
        let revision = ir.revision();
        self.counts.clear();
        let inner = if let Anchor::EveryScope = pass.anchor {
            ir.isolated_children(ir.root())
        } else {
            Vec::new()
        };
        let unobserved = RunOptions { observer: None, ..self.options };
        let result = self
            .in_parallel(ir, &inner, std::slice::from_ref(step), unobserved)
            .and_then(|()| self.pass(ir, pass, given));
        let outcome = Outcome {
            changed: ir.revision() != revision,
            failed: result.is_err(),
            elapsed: start.elapsed(),
            counts: self.counts.drain(..).collect(),
        };
        observer.after_pass(pass, ir, &outcome, &mut self.log);
        result
    }

    fn pass(&mut self, ir: &mut Ir, pass: &Pass, options: &[Option<String>]) -> Result {
        let settings = Settings::of(ir);
        settings.keep_going()?;
        let (op, revision) = (ir.root(), ir.revision());
        let symbol = || ir.symbol_name(op).map(tracing::field::display);
        let _span =
            tracing::info_span!("pass", name = pass.name, on = %ir.name(op), symbol = symbol())
                .entered();
        let (analyses, counts) = (&mut self.analyses, &mut self.counts);
        let mut cx = PassCx { options, analyses, counts, remarks: self.options.remarks };
        catch_panic(ir, |ir| (pass.run)(op, ir, &mut cx))
            .map_err(|panic| panic.report(pass.name))??;
        let changed = ir.revision() != revision;
        tracing::info!(changed, "finished");
        let verified = match pass.anchor {
            _ if !changed => Ok(()),
            _ if !self.options.verify_each => verify_repaired(ir, |_| Ok(())),
            Anchor::EveryScope => verify_or_repair(ir, Ir::verify_shallow),
            _ => verify_or_repair(ir, Ir::verify),
        };
        verified.map_err(|fault| {
            let hint = if settings.verify_each_rewrite {
                ""
            } else {
                "; --verify-each-rewrite may name the pattern"
            };
            fault.note(
                ir.loc(op),
                format_args!("the pass '{}' left this IR invalid{hint}", pass.name),
            )
        })
    }
}

/// Runs `verify`, and if that fails, runs it again after a [repair](Ir::repair).
pub(crate) fn verify_or_repair(ir: &mut Ir, verify: fn(&Ir) -> Result) -> Result {
    verify(ir).or_else(|_| verify_repaired(ir, verify))
}

fn verify_repaired(ir: &mut Ir, verify: fn(&Ir) -> Result) -> Result {
    // An op that is too malformed to repair is for the verifier to describe.
    _ = catch_panic(ir, Ir::repair);
    verify(ir)
}

/// The ops directly in the root that a nested pipeline runs on.
fn anchored_ops(ir: &Ir, anchor: &str) -> Result<Vec<Op>> {
    let blocks = ir.regions(ir.root()).iter().flat_map(|&region| ir.blocks(region));
    let mut ops = Vec::new();
    for op in blocks.flat_map(|block| ir.ops(block)) {
        let is_named = ir.name(op).as_str() == anchor;
        let is_isolated = ir.has_trait(op, Trait::Isolated);
        if is_named && !is_isolated {
            return Err(ir.error(
                op,
                "trying to schedule a pass on an operation not marked as 'IsolatedFromAbove'",
            ));
        }
        if (is_named || anchor == "any") && is_isolated && !ir.regions(op).is_empty() {
            ops.push(op);
        }
    }
    Ok(ops)
}
