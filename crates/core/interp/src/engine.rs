//! The ways to run a function.

use std::io::Write;
use std::time::{Duration, Instant};

use xopt_ir::{Attr, Ir, Result};

use crate::{Environment, RunValue};

type Run = fn(Ir, &str, &[Attr], &Environment, &mut (dyn Write + Send)) -> Result<Finished>;
type RunNative =
    unsafe fn(Ir, &str, &[Attr], &Environment, &mut (dyn Write + Send)) -> Result<Finished>;

/// A way to `--run` a function: `--engine=NAME`. Add one with [`register!`](xopt_ir::register).
#[derive(Debug)]
#[non_exhaustive]
pub struct Engine {
    /// What `--engine` calls it.
    pub name: &'static str,
    /// Takes what [`run`](crate::run) does.
    pub runner: Runner,
}

/// What an [`Engine`] calls.
#[derive(Clone, Copy, Debug)]
pub enum Runner {
    /// No program can do harm through it.
    Safe(Run),
    /// It runs the program as machine code in this process, so the caller answers for what that does.
    Native(RunNative),
}

/// What an [`Engine`] gives.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Finished {
    /// Those of the first call.
    pub results: Vec<RunValue>,
    /// Lines on how long it took, if that was asked for.
    pub report: String,
}

impl Finished {
    /// Calls a function once, and then as often as the environment asks, with nowhere to print.
    /// `call` gives the results and the time that it took.
    pub fn of_calls(
        environment: &Environment,
        out: &mut (dyn Write + Send),
        mut call: impl FnMut(&mut (dyn Write + Send)) -> Result<(Vec<RunValue>, Duration)>,
    ) -> Result<Finished> {
        let mut finished = Finished { results: call(out)?.0, report: String::new() };
        let timed = (0..environment.repeats).map(|_| Ok(call(&mut std::io::sink())?.1));
        let mut times = timed.collect::<Result<Vec<_>>>()?;
        times.sort();
        if let Some(least) = times.first() {
            let [least, median] = [least, &times[times.len() / 2]].map(|it| it.as_secs_f64() * 1e3);
            finished.report = format!(
                "a call takes {least:.6} ms at best, {median:.6} ms at the median of {}\n",
                times.len()
            );
        }
        Ok(finished)
    }
}

inventory::collect!(Engine);

impl Engine {
    /// The interpreter.
    pub const INTERPRETER: &Engine = &Engine::new("interp", |ir, name, args, environment, out| {
        Finished::of_calls(environment, out, |out| {
            let start = Instant::now();
            Ok((crate::run_in(&ir, name, args, environment, out)?, start.elapsed()))
        })
    });

    /// One that is [safe](Runner::Safe).
    pub const fn new(name: &'static str, run: Run) -> Engine {
        Engine { name, runner: Runner::Safe(run) }
    }

    /// One that is [native](Runner::Native).
    pub const fn native(name: &'static str, run: RunNative) -> Engine {
        Engine { name, runner: Runner::Native(run) }
    }

    /// The interpreter, and those that are linked in.
    pub fn all() -> impl Iterator<Item = &'static Engine> {
        inventory::iter::<Engine>.into_iter().chain([Engine::INTERPRETER])
    }
}
