//! `--check-passes` and `--check-against`.

use std::io::Read;

use xopt_check::{Checker, Difference};
use xopt_ir::{Ir, Reader, Result, Source};
use xopt_pass::{Pipeline, RunOptions};

use crate::args::Args;
use crate::observer::Reporter;
use crate::{Failure, error, files};

pub(crate) struct Checks<'a, 'err> {
    args: &'a Args,
    reporter: &'a Reporter<'err>,
    checker: Checker,
    /// The parts of the file that the input is checked against.
    others: Vec<Source>,
    differences: usize,
}

impl<'a, 'err> Checks<'a, 'err> {
    pub(crate) fn new(
        args: &'a Args,
        reporter: &'a Reporter<'err>,
        parts: usize,
        stdin: &mut dyn Read,
    ) -> Result<Self> {
        let mut others = Vec::new();
        if let Some(path) = &args.check_against {
            if files::named_file(Some(path)).or(files::named_file(args.input.as_ref())).is_none() {
                return Err(error("only one of the two files can be standard input"));
            }
            let other = files::read(Some(path), stdin)?;
            others = args
                .split_marker
                .as_ref()
                .map_or_else(|| vec![other.clone()], |it| files::split(&other, it));
            if others.len() != parts {
                let name = other.name();
                let count = others.len();
                return Err(error(format_args!(
                    "the input has {parts} parts, but '{name}' has {count}"
                )));
            }
        }
        Ok(Checks {
            args,
            reporter,
            checker: Checker::new(args.check_options()),
            others,
            differences: 0,
        })
    }

    /// Runs the passes, and returns whether none was found to be wrong.
    pub(crate) fn run_pipeline(
        &mut self,
        pipeline: &Pipeline,
        ir: &mut Ir,
        options: RunOptions<'_>,
    ) -> Result<bool> {
        if !self.args.check_passes {
            return pipeline.run_with(ir, options).map(|()| true);
        }
        let difference = self.checker.run_pipeline(pipeline, ir, options)?;
        Ok(difference.map(|it| self.report(it)).is_none())
    }

    /// Holds a part of the other file to `before`, and returns whether that part is valid.
    pub(crate) fn compare(&mut self, before: &Ir, part: usize) -> bool {
        let source = &self.others[part];
        match self
            .args
            .read_as(Reader::for_source(source), source)
            .and_then(|ir| ir.verify().map(|()| ir))
        {
            Ok(after) => {
                if let Some(difference) = self.checker.compare(before, &after) {
                    self.report(difference);
                }
                true
            }
            Err(fault) => {
                self.reporter.say(&fault.to_string());
                false
            }
        }
    }

    pub(crate) fn take_smtlib(&mut self) -> String {
        self.checker.take_smtlib()
    }

    /// Only the first difference gets a reproducer, so that one run leaves one file.
    fn report(&mut self, Difference { mut report, reproducer, .. }: Difference) {
        if self.differences == 0
            && let Some(text) = reproducer
        {
            report = crate::reproducer::save(self.args, &text, report);
        }
        self.differences += 1;
        self.reporter.say(&report.to_string());
    }

    /// Says how much was checked, and gives the outcome of the whole run.
    pub(crate) fn finish(self, succeeded: bool) -> Result<(), Failure> {
        if self.args.check_passes || self.args.check_against.is_some() {
            self.reporter.say(&self.checker.to_string());
        }
        if self.differences > 0 {
            Err(Failure::Difference)
        } else if !succeeded {
            Err(Failure::Reported)
        } else if self.checker.unchecked() > 0 {
            Err(Failure::Unchecked)
        } else {
            Ok(())
        }
    }
}
