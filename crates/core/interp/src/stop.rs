//! Why a run ends early.

use std::fmt::Display;

use xopt_ir::{Diagnostic, Ir, Op, Undefined};

/// How many calls the error lists, from the innermost.
const CALLS_SHOWN: usize = 16;

/// What a run may use.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Limits {
    /// Ops run. An op on many lanes or elements counts once for each.
    pub steps: u64,
    /// Bytes in all live buffers.
    pub memory: u64,
    /// Bytes in live stack buffers.
    pub stack: u64,
    /// Calls in progress.
    pub call_depth: u64,
    /// Numbers that are copied out of one result. Any more are left out.
    pub result_numbers: usize,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits {
            steps: 1_000_000_000,
            memory: 1 << 30,
            stack: 8 << 20,
            call_depth: 10_000,
            result_numbers: 1 << 20,
        }
    }
}

/// The kinds of [`Stop`]: one for each of its constructors, and for the limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Cause {
    Undefined,
    Poison,
    Aborted,
    Unsupported,
    Steps,
    Stack,
    OtherLimit,
}

/// What ends a run before its function returns. The interpreter adds the op and the call stack.
#[derive(Debug)]
pub struct Stop(Box<Details>);

#[derive(Debug)]
struct Details {
    cause: Cause,
    text: String,
    op: Option<Op>,
    calls: Vec<Op>,
}

impl Display for Stop {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "the op {}", self.0.text)
    }
}

impl std::error::Error for Stop {}

impl Stop {
    /// One of any kind. `text` completes a sentence about the op.
    #[cold]
    pub fn new(cause: Cause, text: impl Display) -> Stop {
        Stop(Box::new(Details { cause, text: text.to_string(), op: None, calls: Vec::new() }))
    }

    /// The program has no meaning from here on. `why` is a phrase such as "division by zero".
    pub fn undefined(why: impl Display) -> Stop {
        Stop::new(Cause::Undefined, format_args!("has undefined behavior: {why}"))
    }

    /// The op depends on poison. If it has no effects, regions or successors, its results are
    /// poison and the run goes on. Otherwise it is undefined.
    pub fn poison() -> Stop {
        Stop::new(Cause::Poison, "has undefined behavior: it depends on poison")
    }

    /// The program ends itself, as by a failed assertion. Passes must preserve this.
    pub fn aborted(message: impl Display) -> Stop {
        Stop::new(Cause::Aborted, format_args!("failed: {message}"))
    }

    /// The interpreter cannot run `what`, a phrase such as "a gather from a tensor".
    pub fn unsupported(what: impl Display) -> Stop {
        Stop::new(Cause::Unsupported, format_args!("cannot be interpreted: {what}"))
    }

    pub(crate) fn limit(cause: Cause, most: u64, unit: &str, flag: &str) -> Stop {
        Stop::new(cause, format_args!("passes the limit of {most} {unit}; --{flag} raises it"))
    }

    /// Its kind.
    pub fn cause(&self) -> Cause {
        self.0.cause
    }

    /// Blames `op`, unless an op inside it is to blame.
    pub(crate) fn at(mut self, op: Op) -> Stop {
        self.0.op.get_or_insert(op);
        self
    }

    /// Notes that it happened inside this call.
    pub fn through_call(mut self, call: Op) -> Stop {
        if self.0.op.is_some() {
            self.0.calls.push(call);
        }
        self
    }

    /// The error, with a note for each call. It is at `function` if no op is to blame.
    pub fn diagnostic(&self, ir: &Ir, function: Op) -> Diagnostic {
        let Details { text, op, calls, .. } = &*self.0;
        let mut error = ir.error(op.unwrap_or(function), text);
        for &call in calls.iter().take(CALLS_SHOWN) {
            let caller = ir.enclosing_function(call).and_then(|it| ir.symbol_name(it));
            let name = caller.map_or("here".into(), |name| format!("@{name}"));
            error = error.note(ir.loc(call), format_args!("called from {name}"));
        }
        match calls.get(CALLS_SHOWN..) {
            Some(rest @ [next, ..]) => {
                error.note(ir.loc(*next), format_args!("and {} more calls", rest.len()))
            }
            _ => error,
        }
    }
}

impl From<Undefined> for Stop {
    fn from(Undefined(why): Undefined) -> Stop {
        Stop::undefined(why)
    }
}
