//! xopt's command line, as a library. A tool for your own dialect is a `main` that links the
//! dialect and calls [`main`].
//!
//! ```
//! let (mut out, mut err) = (Vec::new(), Vec::new());
//! let streams = xopt_driver::Streams { input: &mut "module {}".as_bytes(), out: &mut out, err: &mut err };
//! assert_eq!(xopt_driver::run(["--mlir-print-op-generic"], streams), 0);
//! assert!(out.starts_with(b"\"builtin.module\"()"));
//! ```

mod args;
mod checks;
mod dot;
mod expectations;
mod extensions;
mod files;
mod listings;
mod observer;
mod process;
mod reproducer;
mod roundtrip;
mod scaffold;

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::process::ExitCode;

use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;
use xopt_ir::{Diagnostic, Loc};

use args::{Args, Command};
pub use extensions::{Emitter, Engine, Reader};
#[doc(hidden)]
pub use inventory::submit as __submit;

/// Adds a [`Reader`], an [`Emitter`] or an [`Engine`] to the command line of any tool that links
/// this crate: `register!(Emitter::new("name", function));`.
#[macro_export]
macro_rules! register {
    ($extension:expr) => {
        $crate::__submit!($extension);
    };
}

/// What stands for the standard streams.
pub struct Streams<'a> {
    /// Read if no file is named, or if the name is `-`.
    pub input: &'a mut (dyn Read + Send),
    /// Gets the result, unless `-o` names a file.
    pub out: &'a mut (dyn Write + Send),
    /// Gets diagnostics and reports.
    pub err: &'a mut (dyn Write + Send),
}

/// Why a run stopped.
enum Failure {
    /// It has been reported already.
    Reported,
    Diagnostic(Diagnostic),
    /// A check found a difference, which has been reported.
    Difference,
    /// A check could not be made, which has been reported.
    Unchecked,
    /// Nobody is reading the output any more.
    ClosedPipe,
}

impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Failure {
        Failure::Diagnostic(diagnostic)
    }
}

fn error(text: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(Loc::UNKNOWN, text)
}

fn write_failure(fault: io::Error) -> Failure {
    match fault.kind() {
        io::ErrorKind::BrokenPipe => Failure::ClosedPipe,
        _ => error(format_args!("cannot write the output: {fault}")).into(),
    }
}

/// Runs the command line of this process on its standard streams, logging as `RUST_LOG` asks.
pub fn main() -> ExitCode {
    if let Some(filter) =
        std::env::var("RUST_LOG").ok().and_then(|text| text.parse::<Targets>().ok())
    {
        let format = tracing_subscriber::fmt::layer().without_time().with_writer(io::stderr);
        // A host that has set up its own logging keeps it.
        _ = tracing_subscriber::registry().with(format).with(filter).try_init();
    }
    let streams =
        Streams { input: &mut io::stdin(), out: &mut io::stdout(), err: &mut io::stderr() };
    execute(std::env::args_os().skip(1).collect(), streams, true).into()
}

/// Runs a command line, less the program's name, and returns its exit status.
pub fn run(args: impl IntoIterator<Item = impl Into<OsString>>, streams: Streams<'_>) -> u8 {
    execute(args.into_iter().map(Into::into).collect(), streams, false)
}

fn execute(args: Vec<OsString>, mut streams: Streams<'_>, about_to_exit: bool) -> u8 {
    let outcome = Args::parse(args).map_err(Failure::from).and_then(|args| {
        let text = match &args.command {
            Command::Optimize => return process::optimize(&args, &mut streams, about_to_exit),
            Command::List(listing) => listing(),
            Command::Reference(dialect) => dialect.reference(),
            Command::NewDialect(folder) => scaffold::create(folder, args.xopt_source.as_deref())?,
        };
        let mut output = files::Output::open(args.output.as_ref(), streams.out)?;
        output
            .writer
            .write_all(text.as_bytes())
            .and_then(|()| output.close(true))
            .map_err(write_failure)
    });
    match outcome {
        Ok(()) | Err(Failure::ClosedPipe) => 0,
        Err(Failure::Reported) => 1,
        Err(Failure::Difference) => 2,
        Err(Failure::Unchecked) => 3,
        Err(Failure::Diagnostic(diagnostic)) => {
            // With the error stream gone too, the status is all that is left to say it.
            _ = streams.err.write_all(diagnostic.to_string().as_bytes());
            1
        }
    }
}
