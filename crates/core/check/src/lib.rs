//! The pass checker: runs functions before and after a change, and compares what they do.

mod compare;
mod inputs;
mod proof;
mod symbols;
mod trial;
mod versions;

use std::fmt;
use std::sync::Arc;

use indexmap::IndexMap;
use proof::Tally;
pub use proof::{Claim, Proof, ProveOptions, Prover, Witness};
use rustc_hash::FxBuildHasher;
use versions::{Verdict, Versions, is_defined_function};
use xopt_interp::{Global, Limits};
use xopt_ir::prelude::*;
use xopt_ir::{Visibility, Workers};
use xopt_pass::{Applied, Pipeline, RewriteLimit, RunOptions, Stage};

/// How hard a [`Checker`] looks.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct CheckOptions {
    /// How many inputs each function gets, at most.
    pub inputs: usize,
    /// What the inputs follow from, along with the name of the function.
    pub seed: u64,
    /// What a run may use. No more inputs are tried once the runs of a function have, together,
    /// used up the steps.
    pub limits: Limits,
    /// If given, each function in which the tests find no difference goes to the [`Prover`].
    pub prove: Option<ProveOptions>,
}

impl Default for CheckOptions {
    fn default() -> CheckOptions {
        let mut limits = Limits::default();
        limits.steps = 1_000_000;
        limits.memory = 64 << 20;
        CheckOptions { inputs: 128, seed: 0, limits, prove: None }
    }
}

/// A function that does something else than it did.
#[derive(Debug)]
#[non_exhaustive]
pub struct Difference {
    /// Which function, what is to blame, the input, and both outcomes.
    pub report: Diagnostic,
    /// If a pass is to blame, the IR that it began with, under a `RUN:` line that shows the fault.
    pub reproducer: Option<String>,
}

/// Tests that changes keep what functions compute. It displays as a count of the functions that it
/// has checked and skipped. Without [`CheckOptions::prove`], finding no difference is only evidence.
#[derive(Debug)]
pub struct Checker {
    options: CheckOptions,
    checked: usize,
    unchanged: usize,
    unchecked: usize,
    /// For each reason, how many functions were skipped, and the name of the first.
    skipped: IndexMap<&'static str, (usize, String), FxBuildHasher>,
    proofs: Tally,
}

/// What made the second version of a program.
#[derive(Clone, Copy)]
enum Author<'a> {
    Pass(&'a Stage),
    Unknown,
}

impl Author<'_> {
    /// What a note on a proof is about.
    fn subject(self, name: &str) -> String {
        match self {
            Author::Pass(stage) => format!("{name} after '{}'", stage.pass.name),
            Author::Unknown => name.into(),
        }
    }
}

impl Checker {
    /// A checker that has checked nothing yet.
    pub fn new(options: CheckOptions) -> Checker {
        Checker {
            options,
            checked: 0,
            unchanged: 0,
            unchecked: 0,
            skipped: IndexMap::default(),
            proofs: Tally::default(),
        }
    }

    /// How many times a changed function was compared on at least one input.
    pub fn checked(&self) -> usize {
        self.checked
    }

    /// How many times a changed function was skipped, on every input and in every caller.
    /// If it proves, how many times one was neither proved for all inputs nor refuted.
    pub fn unchecked(&self) -> usize {
        if self.options.prove.is_some() { self.proofs.unsettled() } else { self.unchecked }
    }

    /// The questions that proofs have left open since the last call, as an SMT-LIB script.
    pub fn take_smtlib(&mut self) -> String {
        std::mem::take(&mut self.proofs.smtlib)
    }

    /// Compares the functions of two programs, which must verify.
    pub fn compare(&mut self, before: &Ir, after: &Ir) -> Option<Difference> {
        let (_, report) = self.first_difference(before, after, Author::Unknown, None)?;
        Some(Difference { report, reproducer: None })
    }

    /// Runs a pipeline one pass at a time, and stops after the first that makes a difference.
    pub fn run_pipeline(
        &mut self,
        pipeline: &Pipeline,
        ir: &mut Ir,
        options: RunOptions<'_>,
    ) -> Result<Option<Difference>> {
        for stage in pipeline.stages() {
            let before = ir.clone();
            stage.pipeline.run_with(ir, options)?;
            if ir.revision() == before.revision() {
                continue;
            }
            if !options.verify_each {
                ir.verify()?;
            }
            let Some((name, mut report)) =
                self.first_difference(&before, ir, Author::Pass(&stage), None)
            else {
                continue;
            };
            report = match self.guilty_rewrite(&before, &stage, &name) {
                Some(Applied { name, op, loc, .. }) => report
                    .note(loc, format_args!("it first differs once {name} rewrites this '{op}'")),
                None => report.note(Loc::UNKNOWN, "no single fold or pattern is to blame"),
            };
            return Ok(Some(Difference {
                report,
                reproducer: Some(self.reproducer(&before, &stage)),
            }));
        }
        Ok(None)
    }

    fn reproducer(&self, before: &Ir, stage: &Stage) -> String {
        let CheckOptions { inputs, seed, limits, prove } = self.options;
        let prove = prove.map_or(String::new(), |it| {
            format!(
                " --prove{} --prove-budget={}",
                if it.poison { "=poison" } else { "" },
                it.budget
            )
        });
        let Limits { steps, memory, stack, call_depth, .. } = limits;
        format!(
            "// RUN: xopt %s --pass-pipeline='{}' --allow-unregistered-dialect --no-implicit-module \
             --check-passes{prove} --check-inputs={inputs} --check-seed={seed} --max-steps={steps} \
             --max-memory={memory} --max-stack={stack} --max-call-depth={call_depth}\n{before}",
            stage.pipeline
        )
    }

    /// The name of the first function that differs, and the report. `only` leaves out all others.
    fn first_difference(
        &mut self,
        before: &Ir,
        after: &Ir,
        author: Author<'_>,
        only: Option<&str>,
    ) -> Option<(String, Diagnostic)> {
        Workers::enter(|| {
            let symbols = symbols::pair(before, after);
            let versions = Versions::new(
                [before, after],
                &symbols,
                matches!(author, Author::Pass(_)),
                self.options,
            );
            let sees_callers = !matches!(author, Author::Pass(Stage { sees_callers: false, .. }));
            let mut skipped = Vec::new();
            for symbol in symbols.iter().filter(|it| only.is_none_or(|name| name == it.name)) {
                let is_public = before.visibility(symbol.before) == Visibility::Public;
                let is_function = is_defined_function(before, symbol.before);
                let is_global = before.name(symbol.before).implements::<dyn Global>();
                let verdict = if !symbol.is_changed {
                    self.unchanged += usize::from(is_function);
                    continue;
                } else if matches!(author, Author::Unknown)
                    && let Some(verdict) = versions.check_contract(symbol)
                {
                    verdict
                } else if is_function {
                    versions.check(symbol)
                } else if is_global && is_public {
                    versions.check_global(symbol)
                } else {
                    continue;
                };
                match verdict {
                    Verdict::Agrees => self.checked += usize::from(is_function),
                    Verdict::Proof(proof) => {
                        self.checked += 1;
                        self.proofs.count(&author.subject(&symbol.name), proof);
                    }
                    Verdict::Removed => self.skip("it was removed", &symbol.name),
                    Verdict::Skipped(why) | Verdict::Excused(why) => skipped.push((symbol, why)),
                    Verdict::Differs(_) if sees_callers && symbol.is_referred_to && !is_public => {
                        let why =
                            "it is private and differs, but its callers may never pass that input";
                        skipped.push((symbol, why));
                    }
                    Verdict::Differs(notes) => {
                        self.checked += 1;
                        self.proofs.refuted += 1;
                        let text = match author {
                            Author::Pass(stage) => format!(
                                "the pass '{}' changes what {} does",
                                stage.pass.name, symbol.name
                            ),
                            Author::Unknown => {
                                format!("{} does something else in the second file", symbol.name)
                            }
                        };
                        let error = Diagnostic::error(before.loc(symbol.before), text);
                        let report =
                            notes.into_iter().fold(error, |all, (loc, text)| all.note(loc, text));
                        return Some((symbol.name.clone(), report));
                    }
                }
            }
            for (symbol, why) in skipped {
                self.skip(why, &symbol.name);
                self.proofs.count(&author.subject(&symbol.name), Proof::unknown(why));
                self.unchecked += usize::from(!versions.covered.borrow().contains(&symbol.before));
            }
            if symbols::loose_ops(before) != symbols::loose_ops(after) {
                let why = "ops outside any function changed, and nothing runs them";
                self.skip(why, "the module");
                self.proofs.count(&author.subject("the module"), Proof::unknown(why));
                self.unchecked += 1;
            }
            None
        })
    }

    fn skip(&mut self, why: &'static str, function: &str) {
        self.skipped.entry(why).or_insert_with(|| (0, function.into())).0 += 1;
    }

    /// Runs the pass again and again, cut short, to find the rewrite that makes `function` differ.
    fn guilty_rewrite(&self, before: &Ir, stage: &Stage, function: &str) -> Option<Applied> {
        let attempt = |limit: usize| {
            let mut ir = before.clone();
            let limit = Arc::new(RewriteLimit::new(limit));
            let mut options = RunOptions::default();
            options.rewrite_limit = Some(&limit);
            let result = stage.pipeline.run_with(&mut ir, options);
            let mut scratch = Checker::new(self.options);
            let differs = result.is_ok()
                && scratch
                    .first_difference(before, &ir, Author::Pass(stage), Some(function))
                    .is_some();
            differs.then(|| limit.last())
        };
        let mut innocent = 0;
        let last = attempt(usize::MAX)??;
        let mut guilty = attempt(last.number)??;
        if attempt(0).is_some() {
            return None;
        }
        while guilty.number - innocent > 1 {
            let middle = innocent.midpoint(guilty.number);
            match attempt(middle).flatten() {
                Some(earlier) => guilty = earlier,
                None => innocent = middle,
            }
        }
        Some(guilty)
    }
}

impl fmt::Display for Checker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.options.prove.is_some() {
            return self.proofs.fmt(f);
        }
        let skipped: usize = self.skipped.values().map(|it| it.0).sum();
        writeln!(
            f,
            "functions: {} checked, {skipped} skipped, {} unchanged",
            self.checked, self.unchanged
        )?;
        for (why, (count, first)) in &self.skipped {
            writeln!(f, "  {count} skipped, such as {}: {why}", first.escape_debug())?;
        }
        if self.unchecked > 0 {
            let count = self.unchecked;
            writeln!(f, "the check is incomplete: {count} changed, and no run compared them")?;
        }
        Ok(())
    }
}
