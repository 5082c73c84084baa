//! The process that runs jobs, and the server's handle to it.
//!
//! Interned types, attributes and names last as long as their process. They come from text that the worker
//! has not seen before, so it counts the bytes of new lines, and retires when they pass its budget.
//! It keeps no state, so the next one has nothing to catch up on.

use std::hash::BuildHasher;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};

use rustc_hash::{FxBuildHasher, FxHashSet};
use xopt_ir::ParseOptions;

use crate::jobs::{self, Answer, Job};

/// How much new text a worker takes, beyond the size of its largest job.
const BUDGET_BYTES: usize = 1 << 20;
/// What a new line costs at least, in the tables that hold its parts.
const LINE_BYTES: usize = 64;
const MAX_ERRORS: usize = 1000;

/// An editor shows any file, so ops of unknown dialects pass in their generic form.
fn for_editing(options: &ParseOptions) -> ParseOptions {
    let mut options = options.clone();
    options.allow_unregistered = true;
    options.max_errors = MAX_ERRORS;
    options
}

/// Runs the jobs that a [server](crate::serve) sends, until it closes the input.
pub fn work(input: &mut dyn Read, out: &mut dyn Write, options: &ParseOptions) -> io::Result<()> {
    // A panic is caught, and becomes an error in the editor.
    std::panic::set_hook(Box::new(|_| {}));
    let options = for_editing(options);
    let mut input = BufReader::new(input);
    let mut seen = FxHashSet::default();
    let mut spent = 0;
    let mut largest = 0;
    loop {
        let mut header = String::new();
        if input.read_line(&mut header)? == 0 {
            return Ok(());
        }
        let (job, length): (Job, usize) = serde_json::from_str(&header)?;
        let mut text = String::with_capacity(length);
        input.by_ref().take(length as u64).read_to_string(&mut text)?;
        let mut size = 0;
        for line in text.lines() {
            size += line.len() + LINE_BYTES;
            if seen.insert(FxBuildHasher.hash_one(line)) {
                spent += line.len() + LINE_BYTES;
            }
        }
        largest = size.max(largest);
        let is_spent = spent > BUDGET_BYTES + largest;
        let reply = serde_json::to_string(&(jobs::run(&job, &text, &options), is_spent))?;
        writeln!(out, "{reply}")?;
        out.flush()?;
    }
}

pub(crate) struct Worker {
    pub(crate) options: ParseOptions,
    /// Without one, jobs run in this process.
    command: Option<Command>,
    child: Option<Child>,
}

impl Worker {
    pub(crate) fn new(command: Option<Command>, options: &ParseOptions) -> Worker {
        let mut worker = Worker { options: for_editing(options), command, child: None };
        worker.replace();
        worker
    }

    pub(crate) fn run(&mut self, job: &Job, text: &str) -> Answer {
        let mut failure = String::new();
        // Something other than this job may have ended the process, so it gets a second try.
        for _ in 0..2 {
            let Some(child) = &mut self.child else { return jobs::run(job, text, &self.options) };
            let outcome = ask(child, job, text);
            if !matches!(outcome, Ok((_, false))) {
                self.replace();
            }
            match outcome {
                Ok((answer, _)) => return answer,
                Err(fault) => failure = format!("xopt crashed on this text: {fault}"),
            }
        }
        Answer::failed(failure)
    }

    fn replace(&mut self) {
        self.stop();
        let start = |it: &mut Command| it.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().ok();
        self.child = self.command.as_mut().and_then(start);
    }

    fn stop(&mut self) {
        if let Some(mut child) = self.child.take() {
            _ = child.kill();
            _ = child.wait();
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.stop();
    }
}

/// The answer, and whether the worker has spent its budget.
fn ask(child: &mut Child, job: &Job, text: &str) -> io::Result<(Answer, bool)> {
    let (Some(input), Some(output)) = (&mut child.stdin, &mut child.stdout) else {
        return Err(io::ErrorKind::BrokenPipe.into());
    };
    input.write_all((serde_json::to_string(&(job, text.len()))? + "\n").as_bytes())?;
    input.write_all(text.as_bytes())?;
    // A dialect's hook may print, too.
    for line in BufReader::new(output).split(b'\n') {
        if let Ok(reply) = serde_json::from_slice(&line?) {
            return Ok(reply);
        }
    }
    Err(io::ErrorKind::UnexpectedEof.into())
}
