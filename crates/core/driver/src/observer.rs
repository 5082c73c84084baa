//! What goes to the error stream as passes run: IR dumps, times and statistics.

use std::io::Write;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use indexmap::IndexMap;
use xopt_ir::Ir;
use xopt_pass::{Observer, Outcome, Pass};

use crate::args::Args;

pub(crate) struct Reporter<'a> {
    args: &'a Args,
    start: Instant,
    state: Mutex<State<'a>>,
}

struct State<'a> {
    err: &'a mut (dyn Write + Send),
    times: IndexMap<&'static str, Duration>,
    /// By pass and by name.
    counts: IndexMap<(&'static str, &'static str), u64>,
}

impl<'a> Reporter<'a> {
    pub(crate) fn new(args: &'a Args, err: &'a mut (dyn Write + Send)) -> Reporter<'a> {
        let state = State { err, times: IndexMap::new(), counts: IndexMap::new() };
        Reporter { args, start: Instant::now(), state: Mutex::new(state) }
    }

    fn state(&self) -> MutexGuard<'_, State<'a>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Writes to the error stream. If that fails there is nowhere left to say so.
    pub(crate) fn say(&self, text: &str) {
        _ = self.state().err.write_all(text.as_bytes());
    }

    pub(crate) fn timed<T>(&self, step: &'static str, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        *self.state().times.entry(step).or_default() += start.elapsed();
        result
    }

    pub(crate) fn watches_passes(&self) -> bool {
        let args = self.args;
        let prints = !args.print_before.is_empty() || !args.print_after.is_empty();
        prints
            || args.print_only_changes
            || args.print_only_failures
            || args.timing
            || args.statistics
    }

    fn dump(&self, when: &str, pass: &Pass, ir: &Ir, failed: bool, log: &mut String) {
        let mut options = self.args.print.clone();
        options.generic |= (failed || self.args.skip_verify_each) && ir.verify().is_err();
        let is_nested = ir.parent_op(ir.root()).is_some();
        options.local_scope |= is_nested;
        let title = pass.title;
        let name = pass.name;
        let failure = if failed { " Failed" } else { "" };
        *log += &format!("// -----// IR Dump {when} {title}{failure} ({name}) //----- //\n");
        *log += &ir.to_text(ir.root(), &options);
        *log += if is_nested { "\n" } else { "\n\n" };
    }

    /// Prints the reports that were asked for.
    pub(crate) fn finish(&self) {
        let mut text = String::new();
        let total = self.start.elapsed().as_secs_f64();
        let mut state = self.state();
        if self.args.statistics {
            text += "... Pass statistics report ...\n";
            state.counts.sort_keys();
            for ((pass, name), count) in &state.counts {
                text += &format!("  {count:>10}  {pass}: {name}\n");
            }
        }
        if self.args.timing {
            text += "... Execution time report (a pass's time on each function is added up) ...\n";
            let steps = state.times.iter().map(|(step, time)| (*step, time.as_secs_f64()));
            for (step, seconds) in steps.chain([("Total", total)]) {
                text += &format!("  {seconds:>10.4} ({:>5.1}%)  {step}\n", 100.0 * seconds / total);
            }
        }
        _ = state.err.write_all(text.as_bytes());
    }
}

impl Observer for Reporter<'_> {
    fn before_pass(&self, pass: &Pass, ir: &Ir, log: &mut String) {
        if self.args.print_before.contains(pass) {
            self.dump("Before", pass, ir, false, log);
        }
    }

    fn after_pass(&self, pass: &Pass, ir: &Ir, outcome: &Outcome, log: &mut String) {
        let args = self.args;
        let is_narrowed = args.print_only_changes || args.print_only_failures;
        let is_selected =
            args.print_after.contains(pass) || args.print_after.is_empty() && is_narrowed;
        let is_notable = outcome.failed
            || !args.print_only_failures && (outcome.changed || !args.print_only_changes);
        if is_selected && is_notable {
            self.dump("After", pass, ir, outcome.failed, log);
        }
        let mut state = self.state();
        *state.times.entry(pass.name).or_default() += outcome.elapsed;
        for &(name, count) in &outcome.counts {
            *state.counts.entry((pass.name, name)).or_default() += count;
        }
    }

    fn write_log(&self, text: &str) {
        self.say(text);
    }
}
