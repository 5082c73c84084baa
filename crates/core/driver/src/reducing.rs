//! `--reduce`: the test that judges candidates, and the file that holds the best one.

mod passes;
mod program;
mod symptom;

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::hash::BuildHasher;
use std::io::{self, IsTerminal, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use xopt_ir::{Ir, Reader, Result, Source, Workers};
use xopt_reduce::{Form, Judge};

use crate::args::{Args, Word};
use crate::files::{self, Output};
use crate::{Streams, error};
use passes::with_one_pass_less;
use program::{Cleanup, run_with_timeout};
use symptom::Symptom;

const FIRST_TIMEOUT: Duration = Duration::from_secs(60);
/// A candidate gets this many times as long as the input took, but no less than the minimum.
const TIMEOUT_FACTOR: u32 = 10;
const MIN_TIMEOUT: Duration = Duration::from_secs(2);

enum Test {
    Program(PathBuf),
    /// This binary, which must fail on a candidate as it does on the input.
    Own {
        words: Vec<Word>,
        symptom: Option<Symptom>,
    },
}

struct Session<'a> {
    test: Test,
    folder: PathBuf,
    candidate: PathBuf,
    output: &'a PathBuf,
    timeout: Duration,
    err: &'a mut (dyn Write + Send),
    shows_progress: bool,
    runs: usize,
    /// What a program has said of each text, by its hash.
    verdicts: HashMap<u64, bool>,
    best: Vec<u8>,
    first_ops: Option<usize>,
    ops: Option<usize>,
}

pub(crate) fn reduce(
    args: &Args,
    program: Option<&PathBuf>,
    streams: &mut Streams<'_>,
    owns_process: bool,
) -> Result {
    let output = args.output.as_ref().filter(|&it| files::named_file(Some(it)).is_some());
    let output =
        output.ok_or_else(|| error("--reduce needs -o FILE, for the best result so far"))?;
    let input = files::named_file(args.input.as_ref());
    if input
        .and_then(|it| it.canonicalize().ok())
        .is_some_and(|it| output.canonicalize().is_ok_and(|out| out == it))
    {
        return Err(error("-o names the input, which --reduce never changes"));
    }
    let test = match program {
        // A bare name is looked up in the PATH, unless it is a file here.
        Some(path) if path.is_file() => Test::Program(Path::new(".").join(path)),
        Some(path) => Test::Program(path.clone()),
        None if owns_process => {
            let is_kept = |it: &&Word| {
                !["", "from", "o", "reduce", "reduce-timeout"].contains(&it.flag.as_str())
            };
            Test::Own { words: args.words.iter().filter(is_kept).cloned().collect(), symptom: None }
        }
        None => return Err(error("--reduce needs a PROGRAM, unless it is reached through `main`")),
    };
    let mut source = files::read(args.input.as_ref(), streams.input)?;
    if args.from.unwrap_or_else(|| Reader::for_source(&source)).is_some() {
        // Candidates are MLIR text, whatever the input is.
        let ir = args.read(&source)?;
        ir.verify()?;
        source = Source::new("<input as text>", ir.to_string());
    }
    let folder = tempfile::Builder::new().prefix("xopt-reduce-").tempdir();
    let folder = folder
        .map_err(|fault| error(format_args!("cannot make a folder for candidates: {fault}")))?;
    let _cleanup = Cleanup::of_folder(folder.path());
    let mut session = Session {
        test,
        folder: folder.path().into(),
        candidate: folder.path().join("candidate.mlir"),
        output,
        timeout: args.reduce_timeout.unwrap_or(FIRST_TIMEOUT),
        err: streams.err,
        shows_progress: owns_process && io::stderr().is_terminal(),
        runs: 0,
        verdicts: HashMap::new(),
        best: source.text().into(),
        first_ops: None,
        ops: None,
    };
    if owns_process {
        // A cut may make a hook panic, which only rules that candidate out.
        std::panic::set_hook(Box::new(|_| {}));
    }
    let outcome = Workers::enter(|| session.run(args, &source));
    session.show("");
    outcome.map(|()| session.report())
}

impl Session<'_> {
    fn run(&mut self, args: &Args, source: &Source) -> Result {
        let is_own = matches!(self.test, Test::Own { .. });
        if !is_own {
            verify_parts(args, source)?;
        }
        let start = Instant::now();
        self.check_input(source)?;
        self.timeout =
            args.reduce_timeout.unwrap_or(MIN_TIMEOUT.max(start.elapsed() * TIMEOUT_FACTOR));
        self.save()?;
        self.shrink_passes()?;
        let source = self.choose_part(args, source)?;
        match args.read(&source) {
            // Parts that are valid apart may clash in one module.
            Ok(ir) if is_own || ir.verify().is_ok() => self.shrink_ir(args, &source, ir)?,
            _ => self.shrink_lines(args)?,
        }
        self.save()
    }

    /// The first part that is interesting alone, or else the whole.
    fn choose_part(&mut self, args: &Args, source: &Source) -> Result<Source> {
        for part in parts(args, source) {
            if part.text() != source.text() && self.test(part.text())? {
                self.best = part.text().into();
                self.save()?;
                return Ok(part);
            }
        }
        Ok(source.clone())
    }

    fn shrink_ir(&mut self, args: &Args, source: &Source, mut ir: Ir) -> Result {
        let forms = forms(args, source, &ir);
        loop {
            let text = self.best.clone();
            let Some(smaller) = xopt_reduce::reduce(ir, &text, &forms, self)? else {
                self.show("");
                _ = writeln!(
                    self.err,
                    "the input is not interesting once xopt has printed it, so it shrinks by lines"
                );
                return self.shrink_lines(args);
            };
            ir = smaller;
            if !self.shrink_passes()? {
                return Ok(());
            }
        }
    }

    fn shrink_lines(&mut self, args: &Args) -> Result {
        let text = String::from_utf8_lossy(&self.best).into_owned();
        match self.test {
            Test::Own { .. } => xopt_reduce::reduce_lines(&text, self)?,
            Test::Program(_) => {
                xopt_reduce::reduce_lines(&text, &mut ValidOnly { args, judge: self })?
            }
        }
        self.shrink_passes().map(drop)
    }

    /// Fails unless the input is interesting. With no program, this is where its symptom is learned.
    fn check_input(&mut self, source: &Source) -> Result {
        let name = source.name();
        let dull = |why: String| error(format_args!("'{name}' is not interesting: {why}"));
        let Some(found) = self.execute(source.text())? else {
            let seconds = self.timeout.as_secs_f64();
            return Err(dull(format!(
                "the test timed out after {seconds} s; see --reduce-timeout"
            )));
        };
        let status = found.status;
        match &mut self.test {
            Test::Program(_) if status.success() => {}
            Test::Program(path) => {
                return Err(dull(format!("'{}' ends with {status}", path.display())));
            }
            Test::Own { .. } if status.success() || status.code() == Some(3) => {
                return Err(dull(
                    "this command line shows no panic, error or difference on it".into(),
                ));
            }
            Test::Own { symptom, .. } => *symptom = Some(found),
        }
        Ok(())
    }

    /// How the test ended, unless it timed out.
    fn execute(&mut self, text: &[u8]) -> Result<Option<Symptom>> {
        let log = self.folder.join("errors");
        let unwritable = |fault| error(format_args!("cannot write a candidate: {fault}"));
        fs::write(&self.candidate, text).map_err(unwritable)?;
        let mut command;
        match &self.test {
            Test::Program(path) => {
                command = Command::new(path);
                command.arg(&self.candidate).stderr(Stdio::null());
            }
            Test::Own { words, .. } => {
                command = crate::this_program();
                command.arg(&self.candidate).args(words.iter().flat_map(|it| &it.written));
                // Its reproducers go with the folder.
                command.env("TMPDIR", &self.folder).stderr(File::create(&log).map_err(unwritable)?);
            }
        }
        self.runs += 1;
        let ops = self.ops.map_or(format!("{} bytes", self.best.len()), |it| format!("{it} ops"));
        self.show(&format!("{ops} left, at run {} of the test", self.runs));
        let status =
            run_with_timeout(command.stdout(Stdio::null()), self.timeout).map_err(|fault| {
                let path = Path::new(command.get_program());
                let why = start_failure(path, &fault);
                error(format_args!("cannot run the test '{}': {why}", path.display()))
            })?;
        let errors = fs::read(log).unwrap_or_default();
        Ok(status.map(|it| Symptom::new(it, &String::from_utf8_lossy(&errors))))
    }

    fn test(&mut self, text: &[u8]) -> Result<bool> {
        let hash = self.verdicts.hasher().hash_one(text);
        if let Some(&verdict) = self.verdicts.get(&hash) {
            return Ok(verdict);
        }
        let found = self.execute(text)?;
        if let Test::Own { symptom, .. } = &self.test {
            return Ok(found == *symptom);
        }
        let verdict = found.is_some_and(|it| it.status.success());
        self.verdicts.insert(hash, verdict);
        Ok(verdict)
    }

    /// Drops each pass that the symptom does not need. Returns whether there was any.
    fn shrink_passes(&mut self) -> Result<bool> {
        let Test::Own { words, .. } = &self.test else { return Ok(false) };
        let mut kept = words.clone();
        let mut has_shrunk = false;
        let mut next = 0;
        while let Some(fewer) = with_one_pass_less(&kept).into_iter().nth(next) {
            self.set_words(&fewer);
            if self.test(&self.best.clone())? {
                kept = fewer;
                has_shrunk = true;
            } else {
                next += 1;
            }
        }
        self.set_words(&kept);
        Ok(has_shrunk)
    }

    fn set_words(&mut self, new: &[Word]) {
        if let Test::Own { words, .. } = &mut self.test {
            *words = new.to_vec();
        }
    }

    /// The flags that show the symptom, as a shell takes them.
    fn flags(&self) -> Option<String> {
        let Test::Own { words, .. } = &self.test else { return None };
        let quoted = |word: &OsString| {
            let word = word.to_string_lossy().replace('\n', " ");
            let is_plain =
                word.chars().all(|it| it.is_ascii_alphanumeric() || "-_=./,:@".contains(it));
            if is_plain {
                format!(" {word}")
            } else {
                format!(" '{}'", word.replace('\'', "'\\''"))
            }
        };
        Some(words.iter().flat_map(|it| &it.written).map(quoted).collect())
    }

    fn save(&self) -> Result {
        let mut nowhere = io::sink();
        let mut output = Output::open(Some(self.output), &mut nowhere)?;
        let header = self.flags().map(|it| format!("// RUN: xopt %s{it}\n")).unwrap_or_default();
        let written = output.writer.write_all(&[header.as_bytes(), &self.best].concat());
        written
            .and_then(|()| output.close(true))
            .map_err(|fault| error(format_args!("cannot write the output: {fault}")))
    }

    fn show(&mut self, progress: &str) {
        if self.shows_progress {
            _ = write!(self.err, "\r\x1b[K{progress}");
        }
    }

    fn report(&mut self) {
        let size = match self.first_ops.zip(self.ops) {
            Some((before, after)) => format!("{before} ops to {after}"),
            None => format!("the input to {} bytes", self.best.len()),
        };
        _ = writeln!(self.err, "reduced {size} in {} runs of the test", self.runs);
        if let Some(flags) = self.flags() {
            _ = writeln!(self.err, "to see it: xopt {}{flags}", self.output.display());
        }
    }
}

impl Judge for Session<'_> {
    fn is_interesting(&mut self, text: &str) -> Result<bool> {
        self.test(text.as_bytes())
    }

    fn keep(&mut self, text: &str, ops: Option<usize>) -> Result {
        self.best = text.into();
        self.ops = ops;
        self.first_ops = self.first_ops.or(ops);
        self.save()
    }
}

/// Passes on only the candidates that parse and verify.
struct ValidOnly<'a> {
    args: &'a Args,
    judge: &'a mut dyn Judge,
}

impl Judge for ValidOnly<'_> {
    fn is_interesting(&mut self, text: &str) -> Result<bool> {
        let verify = || verify_parts(self.args, &Source::new("<candidate>", text));
        if !matches!(catch_unwind(AssertUnwindSafe(verify)), Ok(Ok(()))) {
            return Ok(false);
        }
        self.judge.is_interesting(text)
    }

    fn keep(&mut self, text: &str, ops: Option<usize>) -> Result {
        self.judge.keep(text, ops)
    }
}

/// The modules of a text, which are several only under `--split-input-file`.
fn parts(args: &Args, source: &Source) -> Vec<Source> {
    match &args.split_marker {
        Some(marker) => files::split(source, marker),
        None => vec![source.clone()],
    }
}

fn verify_parts(args: &Args, source: &Source) -> Result {
    parts(args, source).iter().try_for_each(|part| args.read(part)?.verify())
}

/// Why a program did not start. The system says "not found" also of a script whose interpreter is missing.
fn start_failure(program: &Path, fault: &io::Error) -> String {
    if fault.kind() != io::ErrorKind::NotFound {
        return fault.to_string();
    }
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let is_in_path = program.components().count() == 1
        && std::env::split_paths(&folders).any(|it| it.join(program).is_file());
    if program.is_file() || is_in_path {
        return "the interpreter that its `#!` line names is missing".into();
    }
    "it is not found".into()
}

/// The ways to write candidates, plainest first. A test may need the generic form, locations, or the comments at the top.
fn forms(args: &Args, source: &Source, ir: &Ir) -> Vec<Form> {
    let text = String::from_utf8_lossy(source.text());
    let comments = String::from_iter(
        text.split_inclusive('\n').take_while(|it| it.starts_with("//") && it.ends_with('\n')),
    );
    let must_verify = ir.verify().is_ok();
    let mut all = Vec::new();
    for header in ["", &comments] {
        for (generic, debug_info) in [(false, false), (true, false), (false, true), (true, true)] {
            let mut print = args.print.clone();
            print.generic |= generic || !must_verify;
            print.debug_info |= debug_info;
            print.elide_elements_above = None;
            all.push(Form { header: header.into(), print, parse: args.parse.clone(), must_verify });
        }
    }
    all
}
