//! The ways to run a function.

use std::io::Write;

use xopt_ir::{Attr, Ir, Result};

use crate::{Limits, RunValue};

type Run = fn(Ir, &str, &[Attr], Limits, &mut (dyn Write + Send)) -> Result<Vec<RunValue>>;
type RunNative =
    unsafe fn(Ir, &str, &[Attr], Limits, &mut (dyn Write + Send)) -> Result<Vec<RunValue>>;

/// A way to `--run` a function: `--engine=NAME`. Add one with [`register!`](xopt_ir::register).
#[derive(Debug)]
#[non_exhaustive]
pub struct Engine {
    /// What `--engine` calls it.
    pub name: &'static str,
    /// Takes what [`run`](crate::run) does, and gives the same.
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

inventory::collect!(Engine);

impl Engine {
    /// The interpreter.
    pub const INTERPRETER: &Engine = &Engine::new("interp", |ir, name, args, limits, out| {
        crate::run(&ir, name, args, limits, out)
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
