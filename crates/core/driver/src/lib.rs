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
#[cfg(feature = "arrays")]
mod arrays;
mod checks;
mod dot;
mod expectations;
mod files;
mod flags;
mod listings;
mod mapping;
mod observer;
mod process;
#[cfg(feature = "reduce")]
mod reducing;
mod reproducer;
mod roundtrip;
mod running;
mod scaffold;
#[cfg(feature = "lsp")]
mod serving;
mod tablegen;
#[cfg(feature = "arrays")]
mod weights;

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::process::ExitCode;

use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;
use xopt_ir::{Diagnostic, Loc};

use args::{Args, Command};
pub use xopt_interp::Engine;
pub use xopt_ir::{Emitter, Reader, register};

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

/// Starts this binary again. On Linux that works even after a build has replaced its file.
#[cfg(any(feature = "lsp", feature = "reduce"))]
fn this_program() -> std::process::Command {
    let running = std::path::PathBuf::from("/proc/self/exe");
    let path = if running.exists() { running } else { std::env::current_exe().unwrap_or_default() };
    std::process::Command::new(path)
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
    execute(std::env::args_os().skip(1).collect(), streams, Caller::Process).into()
}

/// Runs a command line, less the program's name, and returns its exit status. `--run` interprets.
pub fn run(args: impl IntoIterator<Item = impl Into<OsString>>, streams: Streams<'_>) -> u8 {
    execute(args.into_iter().map(Into::into).collect(), streams, Caller::Library)
}

/// As [`run`], but `--run` compiles the program, as it does for [`main`].
///
/// # Safety
///
/// The program runs as machine code in this process, so the caller answers for what it does.
#[allow(unsafe_code)]
pub unsafe fn run_native(
    args: impl IntoIterator<Item = impl Into<OsString>>,
    streams: Streams<'_>,
) -> u8 {
    execute(args.into_iter().map(Into::into).collect(), streams, Caller::TrustingLibrary)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Caller {
    /// The process is the user's own, and ends with this run.
    Process,
    Library,
    /// It answers for programs that run as machine code.
    TrustingLibrary,
}

fn obey(mut args: Args, streams: &mut Streams<'_>, about_to_exit: bool) -> Result<(), Failure> {
    let text = match &args.command {
        Command::Optimize => {
            let loaded = args.tablegen.load()?;
            if args.remarks {
                let remarks = String::from_iter(loaded.remarks().iter().map(Diagnostic::to_string));
                _ = streams.err.write_all(remarks.as_bytes());
            }
            args.parse.dialects = loaded.dialects;
            return process::optimize(&args, streams, about_to_exit);
        }
        #[cfg(feature = "lsp")]
        Command::Serve | Command::ServeJobs => {
            args.parse.dialects = args.tablegen.load()?.dialects;
            return serving::serve(&args, streams, about_to_exit);
        }
        #[cfg(not(feature = "lsp"))]
        Command::Serve | Command::ServeJobs => {
            return Err(error("--lsp needs xopt's cargo feature `lsp`").into());
        }
        #[cfg(feature = "reduce")]
        Command::Reduce(program) => {
            args.parse.dialects = args.tablegen.load()?.dialects;
            return Ok(reducing::reduce(&args, program.as_ref(), streams, about_to_exit)?);
        }
        #[cfg(not(feature = "reduce"))]
        Command::Reduce(_) => {
            return Err(error("--reduce needs xopt's cargo feature `reduce`").into());
        }
        Command::List(listing) => listing(),
        Command::Dialects => listings::dialects(&args.tablegen.load()?.dialects),
        Command::Reference(name) => listings::reference(&args.tablegen.load()?, name)?,
        Command::Records(file) => args.tablegen.dump_records(file)?,
        Command::NewDialect(folder) => {
            scaffold::create(folder, args.xopt_source.as_deref(), &args.tablegen)?
        }
    };
    let mut output = files::Output::open(args.output.as_ref(), streams.out)?;
    output
        .writer
        .write_all(text.as_bytes())
        .and_then(|()| output.close(true))
        .map_err(write_failure)
}

fn execute(args: Vec<OsString>, mut streams: Streams<'_>, caller: Caller) -> u8 {
    let args = Args::parse(args, caller != Caller::Library).map_err(Failure::from);
    match args.and_then(|args| obey(args, &mut streams, caller == Caller::Process)) {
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
