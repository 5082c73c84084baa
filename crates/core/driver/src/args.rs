//! What the command line asks for.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use xopt_check::{CheckOptions, ProveOptions};
use xopt_interp::{Engine, Environment, Limits, Runner};
use xopt_ir::{Emitter, Ir, ParseOptions, PrintOptions, Reader, Result, Source, Type};
use xopt_pass::{Pass, Pipeline};

use crate::tablegen;

pub(crate) const SPLIT_MARKER: &str = "// -----";

#[derive(Default)]
pub(crate) enum Command {
    #[default]
    Optimize,
    List(fn() -> String),
    Dialects,
    Reference(String),
    Records(PathBuf),
    NewDialect(PathBuf),
    Serve,
    /// The process that parses for the language server.
    ServeJobs,
    /// With the program that tests candidates, if there is one.
    Reduce(#[cfg_attr(not(feature = "reduce"), allow(dead_code))] Option<PathBuf>),
}

/// A flag with its value, as it was written. The tools that run xopt again pass these on.
#[derive(Clone)]
#[cfg_attr(not(feature = "reduce"), allow(dead_code))]
pub(crate) struct Word {
    /// Its name, without dashes.
    pub(crate) flag: String,
    pub(crate) written: Vec<OsString>,
}

/// Which diagnostics `--verify-diagnostics` holds against the input's comments.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Expect {
    All,
    OnlyExpected,
}

/// What `--entry-point-result` says that the function returns.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum EntryResult {
    Anything,
    Ignored,
    Of(Type),
}

/// The passes around which the IR is printed.
#[derive(Default)]
pub(crate) struct Selection {
    pub(crate) all: bool,
    pub(crate) names: Vec<String>,
}

#[derive(Default)]
pub(crate) struct Args {
    pub(crate) command: Command,
    pub(crate) words: Vec<Word>,
    pub(crate) reduce_timeout: Option<Duration>,
    /// Whether the caller answers for programs that run as machine code in its process.
    pub(crate) allows_native_code: bool,
    pub(crate) input: Option<PathBuf>,
    pub(crate) linked: Vec<PathBuf>,
    pub(crate) output: Option<PathBuf>,
    /// The inner `None` is MLIR.
    pub(crate) from: Option<Option<&'static Reader>>,
    pub(crate) wants_bytecode: bool,
    pub(crate) emitter: Option<&'static Emitter>,
    pub(crate) engine: Option<&'static Engine>,
    pub(crate) xopt_source: Option<String>,
    pub(crate) tablegen: tablegen::Files,
    pub(crate) fast_math: bool,
    /// Options for whichever passes have them.
    pub(crate) tuning: Vec<(&'static str, String)>,
    pub(crate) run_reproducer: bool,
    pub(crate) verify_each_rewrite: bool,
    pub(crate) parse: ParseOptions,
    pub(crate) print: PrintOptions,
    pub(crate) pipeline: Pipeline,
    pub(crate) has_textual_pipeline: bool,
    pub(crate) split_marker: Option<String>,
    pub(crate) output_marker: Option<String>,
    pub(crate) expect: Option<Expect>,
    pub(crate) skip_verify_each: bool,
    pub(crate) verify_roundtrip: bool,
    pub(crate) one_thread: bool,
    pub(crate) remarks: bool,
    pub(crate) dump_pipeline: bool,
    pub(crate) print_before: Selection,
    pub(crate) print_after: Selection,
    pub(crate) print_only_changes: bool,
    pub(crate) print_only_failures: bool,
    pub(crate) timing: bool,
    pub(crate) statistics: bool,
    pub(crate) run: Option<String>,
    pub(crate) run_args: Vec<String>,
    pub(crate) weights: Vec<PathBuf>,
    pub(crate) results_folder: Option<PathBuf>,
    /// Set by `mlir-runner`'s flags. Results are then written as it writes them.
    pub(crate) entry_result: Option<EntryResult>,
    /// All but its limits and its processor.
    pub(crate) environment: Environment,
    pub(crate) max_steps: Option<u64>,
    pub(crate) max_memory: Option<u64>,
    pub(crate) max_stack: Option<u64>,
    pub(crate) max_call_depth: Option<u64>,
    pub(crate) check_passes: bool,
    pub(crate) check_against: Option<PathBuf>,
    pub(crate) reproducer: Option<PathBuf>,
    pub(crate) check_inputs: Option<u64>,
    pub(crate) check_seed: Option<u64>,
    pub(crate) prove: Option<ProveOptions>,
    pub(crate) prove_budget: Option<u64>,
    pub(crate) emits_smtlib: bool,
}

impl Selection {
    pub(crate) fn is_empty(&self) -> bool {
        !self.all && self.names.is_empty()
    }

    pub(crate) fn contains(&self, pass: &Pass) -> bool {
        self.all || self.names.iter().any(|name| name == pass.name)
    }
}

impl Args {
    /// Whether it runs no program and no check, which may take any time, and writes no file but its output.
    pub(crate) fn only_translates(&self) -> bool {
        let checks = self.check_passes || self.check_against.is_some() || self.prove.is_some();
        !checks && self.run.is_none() && self.reproducer.is_none()
    }

    /// The limits that were given, and `limits` for the rest.
    pub(crate) fn limits(&self, mut limits: Limits) -> Limits {
        limits.steps = self.max_steps.unwrap_or(limits.steps);
        limits.memory = self.max_memory.unwrap_or(limits.memory);
        limits.stack = self.max_stack.unwrap_or(limits.stack);
        limits.call_depth = self.max_call_depth.unwrap_or(limits.call_depth);
        limits
    }

    pub(crate) fn check_options(&self) -> CheckOptions {
        let mut options = CheckOptions::default();
        options.inputs = self.check_inputs.map_or(options.inputs, |count| count as usize);
        options.seed = self.check_seed.unwrap_or(options.seed);
        options.limits = self.limits(options.limits);
        options.prove = self.prove;
        if let Some(prove) = &mut options.prove {
            prove.budget = self.prove_budget.unwrap_or(prove.budget);
            prove.smtlib = self.emits_smtlib;
        }
        options
    }

    /// Reads the input, or one of its parts.
    pub(crate) fn read(&self, source: &Source) -> Result<Ir> {
        self.read_as(self.from.unwrap_or_else(|| Reader::for_source(source)), source)
    }

    pub(crate) fn read_as(&self, reader: Option<&Reader>, source: &Source) -> Result<Ir> {
        match reader {
            Some(reader) => reader.read(source, &self.parse),
            None => Ir::parse(source, &self.parse),
        }
    }

    /// Only the interpreter counts steps and calls, so a limit on those chooses it.
    pub(crate) fn engine(&self) -> &'static Engine {
        let is_preferred = |engine: &&Engine| {
            engine.name == "jit" && self.allows_native_code && !self.counts_steps()
        };
        self.engine.or_else(|| Engine::all().find(is_preferred)).unwrap_or(Engine::INTERPRETER)
    }

    /// Whether the engine is a native one, although the caller does not answer for that.
    pub(crate) fn has_forbidden_engine(&self) -> bool {
        matches!(self.engine().runner, Runner::Native(_)) && !self.allows_native_code
    }

    pub(crate) fn counts_steps(&self) -> bool {
        self.max_steps.is_some() || self.max_call_depth.is_some()
    }
}
