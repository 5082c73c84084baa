//! The flags. As in LLVM's tools, one dash works like two, and a value may follow `=` or a space.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use xopt_check::{ProveOptions, Prover};
use xopt_interp::Engine;
use xopt_ir::{Cpu, Emitter, Reader, Result, Type, did_you_mean};
use xopt_pass::{OptionValue, Pass};

use crate::args::{Args, Command, EntryResult, Expect, SPLIT_MARKER, Selection, Word};
use crate::{error, listings};

enum Action {
    /// Takes `=true` or `=false`, or nothing.
    Switch(fn(&mut Args, bool)),
    /// Needs a value, which the help calls this.
    Value(&'static str, fn(&mut Args, &str) -> Result<(), String>),
    /// May have a value, after `=`.
    MaybeValue(fn(&mut Args, Option<&str>) -> Result<(), String>),
    List(fn() -> String),
}

struct Flag {
    name: &'static str,
    action: Action,
    help: &'static str,
}

const fn flag(name: &'static str, action: Action, help: &'static str) -> Flag {
    Flag { name, action, help }
}

use Action::{List, MaybeValue, Switch, Value};

#[rustfmt::skip]
const FLAGS: &[(&str, &[Flag])] = &[
    ("Input", &[
        flag("from", Value("LANGUAGE", |a, name| language(name, Reader::all(), Reader::name).map(|it| a.from = Some(it))), "Read mlir or halide, whatever the file's extension"),
        flag("link", Value("FILE", |a, path| add(&mut a.linked, path)), "Link this module into the input, before any pass; may repeat"),
        flag("allow-unregistered-dialect", Switch(|a, on| a.parse.allow_unregistered = on), "Pass other dialects through"),
        flag("no-implicit-module", Switch(|a, on| a.parse.implicit_module = !on), "Take the file's one op as the root"),
        flag("split-input-file", MaybeValue(Args::set_split_marker), "Treat each part between `// -----` (or =MARKER) lines alone"),
        flag("verify-diagnostics", MaybeValue(Args::set_expect), "Check messages against `expected-*` comments (all, or =only-expected)"),
    ]),
    ("Passes", &[
        flag("pass-pipeline", Value("TEXT", Args::set_pipeline), "As in 'builtin.module(func.func(cse))'; also -p"),
        flag("verify-each", Switch(|a, on| a.skip_verify_each = !on), "Verify after each pass (on unless =false)"),
        flag("verify-each-rewrite", Switch(|a, on| a.verify_each_rewrite = on), "Verify after each fold and pattern too"),
        flag("run-reproducer", Switch(|a, on| a.run_reproducer = on), "Run the pipeline that the input holds"),
        flag("mlir-pass-pipeline-crash-reproducer", Value("FILE", |a, path| set(&mut a.reproducer, path)), "Where the input goes if a pass fails, or a check finds it wrong"),
        flag("verify-roundtrip", Switch(|a, on| a.verify_roundtrip = on), "Check that the input prints and reads back"),
        flag("fast-math", Switch(|a, on| a.fast_math = on), "Let floats be reassociated, contracted and approximated"),
        flag("remarks", Switch(|a, on| a.remarks = on), "Say what passes did, and what stopped them"),
        flag("mlir-disable-threading", Switch(|a, on| a.one_thread = on), "Use one thread; the output is the same"),
    ]),
    ("Tuning -O3 (by default, for this machine)", &[
        flag("parallel", MaybeValue(|a, on| a.tune("parallel", on.unwrap_or("true"))), "Make parallel loops"),
        flag("target-cpu", Value("NAME", Args::set_cpu), "native, x86-64-v2, x86-64-v3 or x86-64-v4; also for machine code"),
        flag("vector-bits", Value("N", |a, n| a.tune("vector-bits", n)), "The size of a vector register"),
        flag("l1-bytes", Value("N", |a, n| a.tune("l1-bytes", n)), "The size of the first-level data cache"),
        flag("l2-bytes", Value("N", |a, n| a.tune("l2-bytes", n)), "The size of the second-level cache"),
    ]),
    ("Output", &[
        flag("emit", Value("LANGUAGE", Args::set_emitter), "Write mlir, bytecode, llvm, object, asm, c-header, halide, or dot for Graphviz"),
        flag("emit-bytecode", Switch(|a, on| a.wants_bytecode = on), "Write bytecode"),
        flag("emit-bytecode-version", Value("N", |a, text| u64::from_text(text).map(|it| a.print.bytecode_version = Some(it))), "The version of that"),
        flag("output-split-marker", Value("TEXT", Args::set_output_marker), "What goes between the parts"),
        flag("mlir-print-op-generic", Switch(|a, on| a.print.generic = on), "Print the generic form"),
        flag("mlir-print-debuginfo", Switch(|a, on| a.print.debug_info = on), "Print locations, or line tables with --emit=llvm. Also -g"),
        flag("mlir-print-local-scope", Switch(|a, on| a.print.local_scope = on), "Print no aliases"),
        flag("mlir-elide-elementsattrs-if-larger", Value("N", Args::set_elision), "Leave out constants of over N elements"),
    ]),
    ("Running", &[
        flag("run", Value("FUNC", |a, name| set(&mut a.run, name)), "Run a function after the passes, and print its results"),
        flag("arg", Value("VALUE", Args::add_run_arg), "Its next argument, such as 7, 1.5, [1, 2], @x.npy or @x.safetensors:NAME"),
        flag("engine", Value("NAME", Args::set_engine), "What runs it: jit (the default) or interp"),
        flag("shared-libs", Value("FILES", Args::add_libraries), "Libraries, with commas between, whose functions it may call"),
        flag("entry-point-result", Value("TYPE", Args::set_entry_result), "As for mlir-runner: run main, or -e FUNC, for an f32, i32, i64 or void"),
        flag("repeat", Value("N", |a, n| u64::from_text(n).map(|it| a.environment.repeats = it)), "Call it N more times, and print the time of a call"),
        flag("profile", Switch(|a, on| a.environment.profiles = on), "List where the time goes, by source line"),
        flag("weights", Value("FILE", |a, path| { a.weights.push(path.into()); Ok(()) }), "A .safetensors file that has arguments or resources, by name; may repeat"),
        flag("save-results", Value("FOLDER", |a, path| { a.results_folder = Some(path.into()); Ok(()) }), "Write the results there, as 0.npy and so on, in place of printing them"),
        flag("perf-map", Switch(|a, on| a.environment.writes_perf_map = on), "List the JIT's functions in /tmp/perf-PID.map"),
        flag("max-steps", Value("N", |a, n| set_count(&mut a.max_steps, n)), "Stop the interpreter after N ops (default 10^9; 10^6 in a check)"),
        flag("max-memory", Value("BYTES", |a, n| set_count(&mut a.max_memory, n)), "Limit all buffers (default 1 GiB; 64 MiB in a check)"),
        flag("max-stack", Value("BYTES", |a, n| set_count(&mut a.max_stack, n)), "Limit stack buffers (default 8 MiB)"),
        flag("max-call-depth", Value("N", |a, n| set_count(&mut a.max_call_depth, n)), "Limit the interpreter's nested calls (default 10000)"),
    ]),
    ("Checking (the exit status is 2 for a difference, 3 if a change could not be checked)", &[
        flag("check-passes", Switch(|a, on| a.check_passes = on), "Run each function before and after each pass"),
        flag("check-against", Value("FILE", |a, path| set(&mut a.check_against, path)), "Test that FILE does what the input does"),
        flag("check-inputs", Value("N", |a, n| set_count(&mut a.check_inputs, n)), "Try N inputs on each function (default 128)"),
        flag("check-seed", Value("N", |a, n| set_count(&mut a.check_seed, n)), "Try other inputs"),
        flag("prove", MaybeValue(Args::set_prove), "Prove what the tests agree on (=poison: for arguments that are poison too)"),
        flag("prove-budget", Value("N", |a, n| set_count(&mut a.prove_budget, n)), "The work for each proof (default 10^7); --emit=smtlib writes what is left"),
    ]),
    ("Debugging (to standard error; RUST_LOG=debug shows each rewrite)", &[
        flag("dump-pass-pipeline", Switch(|a, on| a.dump_pipeline = on), "Print the pipeline"),
        flag("mlir-print-ir-before", Value("PASSES", |a, names| a.print_before.add(names)), "Print the IR before these passes"),
        flag("mlir-print-ir-after", Value("PASSES", |a, names| a.print_after.add(names)), "Print the IR after these passes"),
        flag("mlir-print-ir-before-all", Switch(|a, on| a.print_before.all = on), "Print the IR before each pass"),
        flag("mlir-print-ir-after-all", Switch(|a, on| a.print_after.all = on), "Print the IR after each pass"),
        flag("mlir-print-ir-after-change", Switch(|a, on| a.print_only_changes = on), "...but only if it changed"),
        flag("mlir-print-ir-after-failure", Switch(|a, on| a.print_only_failures = on), "Print the IR after a pass fails"),
        flag("mlir-timing", Switch(|a, on| a.timing = on), "Print the time of each step"),
        flag("mlir-pass-statistics", Switch(|a, on| a.statistics = on), "Print what each pass counted"),
    ]),
    ("Tools", &[
        flag("lsp", MaybeValue(Args::set_server), "Be a language server, on standard input and output"),
        flag("reduce", MaybeValue(Args::set_reducer), "Shrink the input into -o while =PROGRAM exits 0 on it, or while these flags fail alike"),
        flag("reduce-timeout", Value("SECONDS", Args::set_reduce_timeout), "For each test (default: ten times what the input takes, and at least 2)"),
    ]),
    ("Dialects from TableGen", &[
        flag("load-dialect", Value("FILE.td", |a, path| add(&mut a.tablegen.dialects, path)), "Use the dialects that it defines; may repeat"),
        flag("include-dir", Value("FOLDER", |a, path| add(&mut a.tablegen.include_dirs, path)), "Where to look for what it includes; may repeat. Also -I"),
        flag("dump-records", Value("FILE.td", |a, path| a.set_command(Command::Records(path.into()))), "Print its records, as llvm-tblgen --dump-json does"),
    ]),
    ("Writing a dialect", &[
        flag("new-dialect", Value("FOLDER", |a, folder| a.set_command(Command::NewDialect(folder.into()))), "Start a crate for a dialect, named as the folder is"),
        flag("from-tablegen", Value("FILE.td", |a, path| add(&mut a.tablegen.origins, path)), "Fill it with the dialect that this defines; may repeat"),
        flag("xopt-source", Value("PATH|URL", |a, source| set(&mut a.xopt_source, source)), "The checkout or git repository that it gets xopt from, if not this build's"),
        flag("doc", Value("DIALECT", |a, name| a.set_command(Command::Reference(name.into()))), "Print a dialect's reference, as Markdown"),
    ]),
    ("Information", &[
        flag("list-passes", List(listings::passes), "List the passes and their options"),
        flag("list-folds", List(listings::folds), "List the fold hooks of each op"),
        flag("show-dialects", Switch(|a, _| a.command = Command::Dialects), "List the dialects"),
        flag("version", List(listings::version), "Print the version"),
        flag("help", List(help), "Print this"),
    ]),
];

fn help() -> String {
    let mut text = String::from(
        "Reads MLIR text, verifies it, runs passes on it and prints it.\n\n\
         Usage: xopt [FILE | -] [--PASS[=\"OPTION=VALUE ...\"]]... [-o FILE] [FLAGS]\n",
    );
    for (title, flags) in FLAGS {
        text += &format!("\n{title}:\n");
        for flag in *flags {
            let usage = match flag.action {
                Action::Value(what, _) => format!("--{}={what}", flag.name),
                _ => format!("--{}", flag.name),
            };
            text += &format!("  {usage:<39} {}\n", flag.help);
        }
    }
    text
}

fn flags() -> impl Iterator<Item = &'static Flag> {
    FLAGS.iter().flat_map(|group| group.1)
}

fn set<T: for<'a> From<&'a str>>(field: &mut Option<T>, text: &str) -> Result<(), String> {
    *field = Some(text.into());
    Ok(())
}

fn add(paths: &mut Vec<PathBuf>, path: &str) -> Result<(), String> {
    paths.push(path.into());
    Ok(())
}

/// `None` for MLIR itself.
fn language<T>(
    wanted: &str,
    all: impl Iterator<Item = &'static T>,
    name: fn(&T) -> &'static str,
) -> Result<Option<&'static T>, String> {
    let known = all.map(|it| (name(it), Some(it))).chain([("mlir", None)]);
    choose("language", wanted, known)
}

fn choose<T>(
    what: &str,
    wanted: &str,
    known: impl Iterator<Item = (&'static str, T)>,
) -> Result<T, String> {
    let mut names = Vec::new();
    for (name, item) in known {
        if name == wanted {
            return Ok(item);
        }
        names.push(name);
    }
    names.sort_unstable();
    let hint = did_you_mean(wanted, names.iter().copied());
    Err(format!("there is no {what} '{wanted}' among {}{hint}", names.join(", ")))
}

fn set_count(field: &mut Option<u64>, text: &str) -> Result<(), String> {
    usize::from_text(text).map(|count| *field = Some(count as u64))
}

impl Selection {
    fn add(&mut self, names: &str) -> Result<(), String> {
        for name in names.split(',') {
            if Pass::find(name).is_none() {
                let hint = did_you_mean(name, Pass::all().iter().map(|pass| pass.name));
                return Err(format!("there is no pass '{name}'{hint}"));
            }
            self.names.push(name.into());
        }
        Ok(())
    }
}

impl Args {
    pub(crate) fn parse(words: Vec<OsString>, allows_native_code: bool) -> Result<Args> {
        let mut args = Args { allows_native_code, ..Args::default() };
        let all = words.clone();
        let mut words = words.into_iter();
        let mut only_files = false;
        let mut has_pass_flags = false;
        while let Some(word) = words.next() {
            let position = all.len() - words.len() - 1;
            let text = word.to_string_lossy().into_owned();
            let Some(flag) = text.strip_prefix('-').filter(|flag| !flag.is_empty() && !only_files)
            else {
                if let Some(first) = args.input.replace(word.into()) {
                    return Err(error(format_args!(
                        "expected one input file, but got '{}' and '{text}'",
                        first.display()
                    )));
                }
                continue;
            };
            let flag = flag.strip_prefix('-').unwrap_or(flag);
            let (name, value) =
                flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)));
            let mut next = || {
                value
                    .map(OsString::from)
                    .or_else(|| words.next())
                    .ok_or_else(|| error(format_args!("--{name} needs a value")))
            };
            let long_name = match name {
                "h" => "help",
                "I" => "include-dir",
                "p" => "pass-pipeline",
                _ => name,
            };
            let outcome = match flags().find(|flag| flag.name == long_name).map(|flag| &flag.action)
            {
                Some(Switch(set)) => {
                    bool::from_text(value.unwrap_or_default()).map(|on| set(&mut args, on))
                }
                Some(Value(_, set)) => set(&mut args, &next()?.to_string_lossy()),
                Some(MaybeValue(set)) => set(&mut args, value),
                Some(List(listing)) => {
                    return Ok(Args { command: Command::List(*listing), ..args });
                }
                None => {
                    match name {
                        "" => only_files = true,
                        "o" => args.output = Some(next()?.into()),
                        "g" => args.print.debug_info = true,
                        "e" => {
                            args.run = Some(next()?.to_string_lossy().into());
                            args.entry_result.get_or_insert(EntryResult::Anything);
                        }
                        _ if let Some(folder) = text.strip_prefix("-I") => {
                            args.tablegen.include_dirs.push(folder.into());
                        }
                        _ if Pass::find(name).is_none() => return Err(unknown_flag(&text, name)),
                        _ => {
                            has_pass_flags =
                                args.pipeline.add(name, value.unwrap_or_default()).map(|_| true)?
                        }
                    }
                    Ok(())
                }
            };
            outcome.map_err(|why| error(format_args!("--{name}: {why}")))?;
            let written = all[position..all.len() - words.len()].to_vec();
            args.words.push(Word { flag: name.into(), written });
        }
        if args.wants_bytecode {
            args.emitter = language("bytecode", Emitter::all(), Emitter::name)
                .map_err(|why| error(format_args!("--emit-bytecode: {why}")))?;
        }
        if args.fast_math {
            args.pipeline.add_first("fast-math", "")?;
            // For a pass that makes arithmetic of ops that have no flags.
            _ = args.pipeline.set_option("fast-math", "true");
        }
        if args.entry_result.is_some() {
            args.run.get_or_insert_with(|| "main".into());
        }
        if args.print.cpu != Cpu::Host {
            // With no pass to tune, it is for the back end alone.
            _ = args.pipeline.set_option("vector-bits", &args.print.cpu.vector_bits().to_string());
        }
        for (name, value) in &args.tuning {
            args.pipeline.set_option(name, value)?;
        }
        args.conflict(has_pass_flags).map_or(Ok(args), |text| Err(error(text)))
    }

    fn conflict(&self, has_pass_flags: bool) -> Option<&'static str> {
        let (runs, emits) = (self.run.is_some(), self.emitter.is_some());
        let is_native = runs && self.engine().name != Engine::INTERPRETER.name;
        let reduces = matches!(self.command, Command::Reduce(_));
        let is_new = matches!(self.command, Command::NewDialect(_));
        let checks = self.check_passes || self.check_against.is_some();
        let is_limited = self.counts_steps() || self.max_memory.or(self.max_stack).is_some();
        let conflicts = [
            (
                has_pass_flags && self.has_textual_pipeline,
                "'--pass-pipeline' option can't be used with individual pass options",
            ),
            (
                self.run_reproducer && !self.pipeline.is_empty(),
                "--run-reproducer takes its passes from the input",
            ),
            (!runs && !self.run_args.is_empty(), "--arg needs --run"),
            (!reduces && self.reduce_timeout.is_some(), "--reduce-timeout needs --reduce"),
            (
                matches!(self.command, Command::Reduce(Some(_)))
                    && (runs || checks || !self.pipeline.is_empty()),
                "--reduce=PROGRAM runs no passes or checks; leave them to PROGRAM, or leave that out",
            ),
            (
                matches!(self.command, Command::Serve)
                    && (self.input.is_some() || self.output.is_some()),
                "--lsp gets its files from the editor, so it takes no input and no -o",
            ),
            (!runs && self.results_folder.is_some(), "--save-results needs --run"),
            (!is_native && self.environment.profiles, "--profile needs --run, with the JIT"),
            (
                !cfg!(feature = "arrays")
                    && (self.results_folder.is_some() || !self.weights.is_empty()),
                "--weights and --save-results need the cargo feature `arrays`",
            ),
            (!runs && self.environment.repeats > 0, "--repeat needs --run"),
            (
                !is_native
                    && (self.environment.writes_perf_map || !self.environment.libraries.is_empty()),
                "--shared-libs and --perf-map need --run, with the JIT",
            ),
            (
                self.has_forbidden_engine(),
                "this engine runs machine code, which only `driver::run_native` allows",
            ),
            (!runs && !checks && self.engine.is_some(), "--engine needs --run"),
            (!runs && !checks && is_limited, "the --max-* flags need --run or a check"),
            (
                !checks && self.check_inputs.or(self.check_seed).is_some(),
                "--check-inputs and --check-seed need --check-passes or --check-against",
            ),
            (!checks && self.prove.is_some(), "--prove needs --check-passes or --check-against"),
            (
                self.prove.is_none() && (self.prove_budget.is_some() || self.emits_smtlib),
                "--prove-budget and --emit=smtlib need --prove",
            ),
            (
                self.prove.is_some() && Prover::linked().is_none(),
                "--prove needs xopt's feature `prove`",
            ),
            (!is_new && self.xopt_source.is_some(), "--xopt-source needs --new-dialect"),
            (!is_new && !self.tablegen.origins.is_empty(), "--from-tablegen needs --new-dialect"),
            (
                self.print.bytecode_version.is_some()
                    && self.emitter.is_none_or(|it| it.name() != "bytecode"),
                "--emit-bytecode-version needs --emit-bytecode",
            ),
            (runs && (emits || self.emits_smtlib), "--run can't be used with --emit"),
            (
                is_native && self.counts_steps() && !self.check_passes,
                "--max-steps and --max-call-depth need --engine=interp",
            ),
            (
                self.check_against.is_some()
                    && (runs || emits || self.output.is_some() && !self.emits_smtlib),
                "--check-against has no output, so it can't be used with --run, --emit or -o",
            ),
        ];
        conflicts.into_iter().find(|it| it.0).map(|it| it.1)
    }

    fn set_emitter(&mut self, name: &str) -> Result<(), String> {
        self.emits_smtlib = name == "smtlib";
        self.emitter =
            if self.emits_smtlib { None } else { language(name, Emitter::all(), Emitter::name)? };
        Ok(())
    }

    fn set_prove(&mut self, inputs: Option<&str>) -> Result<(), String> {
        if inputs.is_some_and(|it| it != "poison") {
            return Err("expected nothing, or 'poison'".into());
        }
        self.prove.insert(ProveOptions::default()).poison = inputs.is_some();
        Ok(())
    }

    fn add_run_arg(&mut self, text: &str) -> Result<(), String> {
        self.run_args.push(text.into());
        Ok(())
    }

    /// Every engine has what the libraries of `mlir-runner` do, so those need not exist.
    fn add_libraries(&mut self, paths: &str) -> Result<(), String> {
        for path in paths.split(',').filter(|it| !it.is_empty()).map(PathBuf::from) {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let is_built_in = ["libmlir_runner_utils.", "libmlir_c_runner_utils."]
                .iter()
                .any(|it| name.starts_with(it));
            if !is_built_in || path.exists() {
                self.environment.libraries.push(path);
            }
        }
        Ok(())
    }

    fn set_entry_result(&mut self, name: &str) -> Result<(), String> {
        let types = [("f32", Type::F32), ("i32", Type::I32), ("i64", Type::I64)];
        let known = types.map(|(name, ty)| (name, EntryResult::Of(ty))).into_iter();
        self.entry_result =
            Some(choose("type", name, known.chain([("void", EntryResult::Ignored)]))?);
        Ok(())
    }

    fn set_cpu(&mut self, name: &str) -> Result<(), String> {
        self.print.cpu = choose("processor", name, Cpu::ALL.into_iter().map(|it| (it.name(), it)))?;
        Ok(())
    }

    fn tune(&mut self, option: &'static str, value: &str) -> Result<(), String> {
        self.tuning.push((option, value.into()));
        Ok(())
    }

    fn set_engine(&mut self, name: &str) -> Result<(), String> {
        self.engine = Some(choose("engine", name, Engine::all().map(|it| (it.name, it)))?);
        Ok(())
    }

    fn set_server(&mut self, role: Option<&str>) -> Result<(), String> {
        match role {
            None => self.set_command(Command::Serve),
            Some("worker") => self.set_command(Command::ServeJobs),
            Some(_) => Err("expected no value".into()),
        }
    }

    fn set_reducer(&mut self, program: Option<&str>) -> Result<(), String> {
        if program == Some("") {
            return Err("expected a program after '='".into());
        }
        self.set_command(Command::Reduce(program.map(PathBuf::from)))
    }

    fn set_reduce_timeout(&mut self, seconds: &str) -> Result<(), String> {
        let limit = seconds.parse().ok().and_then(|it| Duration::try_from_secs_f64(it).ok());
        self.reduce_timeout =
            Some(limit.filter(|it| !it.is_zero()).ok_or("expected a positive number")?);
        Ok(())
    }

    fn set_command(&mut self, command: Command) -> Result<(), String> {
        self.command = command;
        Ok(())
    }

    fn set_split_marker(&mut self, marker: Option<&str>) -> Result<(), String> {
        self.split_marker =
            Some(marker.filter(|marker| !marker.is_empty()).unwrap_or(SPLIT_MARKER).into());
        Ok(())
    }

    fn set_output_marker(&mut self, marker: &str) -> Result<(), String> {
        self.output_marker = Some(marker.into());
        Ok(())
    }

    fn set_expect(&mut self, level: Option<&str>) -> Result<(), String> {
        self.expect = match level.unwrap_or("all") {
            "all" => Some(Expect::All),
            "only-expected" => Some(Expect::OnlyExpected),
            _ => return Err("expected 'all' or 'only-expected'".into()),
        };
        // Such tests are written for a parser that stops.
        self.parse.max_errors = 1;
        Ok(())
    }

    fn set_pipeline(&mut self, text: &str) -> Result<(), String> {
        self.pipeline =
            text.parse().map_err(|fault: xopt_ir::Diagnostic| fault.messages()[0].text.clone())?;
        self.has_textual_pipeline = true;
        Ok(())
    }

    fn set_elision(&mut self, limit: &str) -> Result<(), String> {
        usize::from_text(limit).map(|limit| self.print.elide_elements_above = Some(limit))
    }
}

fn unknown_flag(written: &str, name: &str) -> xopt_ir::Diagnostic {
    if let Some(why) = Pass::why_missing(name) {
        return error(format_args!("{why}"));
    }
    let known = flags().map(|flag| flag.name).chain(Pass::all().iter().map(|pass| pass.name));
    let dashed: Vec<String> = known.map(|name| format!("--{name}")).collect();
    let hint = did_you_mean(&format!("--{name}"), dashed.iter().map(String::as_str));
    let hint = if hint.is_empty() { "; see --help and --list-passes" } else { &hint };
    error(format_args!("unknown command line argument '{written}'{hint}"))
}
