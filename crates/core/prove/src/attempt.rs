//! One attempt at a proof: all paths, under one bound and one treatment of overlapping buffers.
//!
//! Each way in which a path might show a difference is an obligation. Those that a little work does
//! not settle wait, and then get more in rounds, so that a hard truth cannot hide an easy falsehood.

use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;
use xopt_check::{Claim, Proof};
use xopt_interp::{Cause, Stop, signature};
use xopt_ir::prelude::*;
use xopt_smt::{Answer, Term, smtlib};

use crate::inputs::{Argument, Counterexample, Origin};
use crate::outcome::{Outcome, differences, is_meaningful};
use crate::overlap::placements;
use crate::paths::Paths;
use crate::run::Start;
use crate::state::Session;

/// The work for an obligation when it first comes up, and how much that grows with each round.
const FIRST_WORK: u64 = 40_000;
const GROWTH: u64 = 16;

/// How many solutions may fail to show a difference in the interpreter before no more are sought.
const MAX_FALSE_ALARMS: usize = 8;

const OUT_OF_BUDGET: &str = "the budget ran out; --prove-budget raises it";
const NOT_REPLAYED: &str = "the solver's input shows no difference when it is run, as with \
    math functions, ops with an `eval`, `fastmath`, globals, or the bits of a NaN";

/// How buffers that may overlap are treated.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Overlap {
    /// None does.
    Apart,
    /// Both versions must write them in the same order, and then any overlap is covered.
    InOrder,
    /// Each way gets a path.
    Enumerated,
}

/// A path, as its obligations need it.
struct Context {
    arguments: Vec<Argument>,
    /// Its conditions, and that the first version is defined.
    assumptions: Vec<Term>,
}

struct Obligation {
    context: Rc<Context>,
    /// What must not be possible.
    goal: Term,
    /// Why it is still open.
    why: &'static str,
}

/// What ends an attempt early.
enum Halt {
    Refuted,
    Stuck(Loc, String),
}

pub(crate) struct Attempt<'a> {
    claim: &'a Claim<'a>,
    session: &'a Rc<Session>,
    globals: &'a [[Option<Op>; 2]],
    overlap: Overlap,
    waiting: Vec<Obligation>,
    /// Those with a solution that shows no difference.
    inconclusive: Vec<Obligation>,
    /// Whether some ways to overlap were left out.
    pub(crate) skips_overlaps: bool,
}

impl<'a> Attempt<'a> {
    pub(crate) fn new(
        claim: &'a Claim<'a>,
        session: &'a Rc<Session>,
        globals: &'a [[Option<Op>; 2]],
        overlap: Overlap,
    ) -> Self {
        Attempt {
            claim,
            session,
            globals,
            overlap,
            waiting: Vec::new(),
            inconclusive: Vec::new(),
            skips_overlaps: false,
        }
    }

    /// A proof that is complete holds for the paths that were taken.
    pub(crate) fn prove(&mut self, bound: i64) -> Proof {
        self.session.merges.set(true);
        self.session.has_merged.set(false);
        let mut explored = self.explore(bound);
        if matches!(explored, Err(Halt::Stuck(..)))
            && self.session.has_merged.get()
            && self.left() > 0
        {
            self.session.merges.set(false);
            self.waiting.clear();
            self.inconclusive.clear();
            explored = self.explore(bound);
        }
        if matches!(explored, Err(Halt::Refuted)) || matches!(self.settle(), Err(Halt::Refuted)) {
            return Proof::Refuted;
        }
        let open = Vec::from_iter(self.inconclusive.iter().chain(&self.waiting));
        match (explored, open.first()) {
            // Answers to the obligations would not make a proof, so they are not written out.
            (Err(Halt::Stuck(loc, why)), _) => Proof::Unknown { why, loc, smtlib: String::new() },
            (_, Some(first)) => Proof::Unknown {
                why: first.why.into(),
                loc: Loc::UNKNOWN,
                smtlib: self.smtlib(&open),
            },
            _ => Proof::Complete,
        }
    }

    fn smtlib(&self, open: &[&Obligation]) -> String {
        if !self.claim.options.smtlib {
            return String::new();
        }
        let t = &self.session.numbers.terms;
        let fails =
            |it: &&Obligation| t.and(it.goal, t.all(it.context.assumptions.iter().copied()));
        smtlib(t, t.any(open.iter().map(fails)))
    }

    fn left(&self) -> u64 {
        self.session.deadline.get().saturating_sub(self.session.numbers.terms.work())
    }

    fn explore(&mut self, bound: i64) -> Result<(), Halt> {
        self.session.paths.replace(Paths::new(bound));
        loop {
            let result = self.follow_path();
            let mut paths = self.session.paths.borrow_mut();
            if !paths.is_abandoned || matches!(result, Err(Halt::Refuted)) {
                result?;
            }
            if !paths.advance() {
                return Ok(());
            }
        }
    }

    fn stuck(&self, version: usize, stop: &Stop) -> Halt {
        if stop.cause() == Cause::Steps {
            return Halt::Stuck(Loc::UNKNOWN, OUT_OF_BUDGET.into());
        }
        let error =
            stop.diagnostic(self.claim.programs[version].ir(), self.claim.functions[version]);
        let message = &error.messages()[0];
        let text = message.text.split("; --").next().unwrap_or_default();
        Halt::Stuck(message.loc, text.replace("cannot be interpreted", "is beyond the prover"))
    }

    fn lay_out_arguments(&mut self) -> Result<Vec<Argument>, Stop> {
        let mut paths = self.session.paths.borrow_mut();
        let types = signature(self.claim.programs[0].ir(), self.claim.functions[0]).0;
        let arguments =
            types.iter().enumerate().map(|(index, &ty)| Argument::new(index, ty, &mut paths));
        let mut arguments = arguments.collect::<Result<Vec<_>, _>>()?;
        if self.overlap != Overlap::Enumerated {
            return Ok(arguments);
        }
        let mut by_element = IndexMap::<Type, Vec<(usize, u64)>, FxBuildHasher>::default();
        for (index, argument) in arguments.iter().enumerate() {
            if let Some((view, span)) = &argument.view
                && self.session.shared.contains(&Origin::Argument(index))
            {
                by_element.entry(view.element).or_default().push((index, *span));
            }
        }
        for group in by_element.values().filter(|it| it.len() > 1) {
            let (all, is_complete) = placements(&Vec::from_iter(group.iter().map(|it| it.1)));
            self.session.numbers.terms.charge(all.len() as u64);
            self.skips_overlaps |= !is_complete;
            for (&(index, _), &shift) in group.iter().zip(&all[paths.pick(all.len())]) {
                arguments[index].host = group[0].0;
                arguments[index].shift = shift;
            }
        }
        Ok(arguments)
    }

    fn follow_path(&mut self) -> Result<(), Halt> {
        if self.left() == 0 {
            return Err(Halt::Stuck(Loc::UNKNOWN, OUT_OF_BUDGET.into()));
        }
        let arguments = self.lay_out_arguments().map_err(|stop| self.stuck(0, &stop))?;
        let Attempt { claim, session, globals, .. } = *self;
        let start = Start {
            claim,
            session,
            arguments: &arguments,
            globals,
            keeps_order: self.overlap == Overlap::InOrder,
        };
        let run = |version, is_reversed| -> Result<Outcome, Halt> {
            let outcome = start.run(version, is_reversed);
            match &outcome.end {
                Err(stop) if !is_meaningful(stop) => Err(self.stuck(version, stop)),
                _ => Ok(outcome),
            }
        };
        let old = run(0, false)?;
        // A run that had a choice might have been defined with another.
        if old.doubt.is_none() && old.end.as_ref().is_err_and(|stop| stop.cause() != Cause::Aborted)
        {
            return Ok(());
        }
        let new = run(1, false)?;
        let mut goals =
            IndexSet::<Term, FxBuildHasher>::from_iter(differences(session, &old, &new));
        let mut doubt = old.doubt.or(new.doubt);
        if new.ran_parallel_loop && doubt.is_none() {
            let reversed = run(1, true)?;
            goals.extend(differences(session, &old, &reversed));
            doubt = reversed.doubt;
        }
        let t = &session.numbers.terms;
        let paths = session.paths.borrow();
        let assumptions = paths.conditions.iter().chain(&old.requirements).copied().collect();
        let context = Rc::new(Context { arguments, assumptions });
        let goals = goals.into_iter().map(|goal| (paths.restrict(t, goal), NOT_REPLAYED));
        for (goal, why) in doubt.map(|why| (t.bool(true), why)).into_iter().chain(goals) {
            // Many hard ones must not use up the budget before the later rounds.
            let work = FIRST_WORK / (1 + self.waiting.len() as u64 / 8);
            self.discharge(Obligation { context: context.clone(), goal, why }, work)?;
        }
        Ok(())
    }

    fn discharge(&mut self, obligation: Obligation, work: u64) -> Result<(), Halt> {
        let Session { numbers, variables, solver, .. } = &**self.session;
        let Context { arguments, assumptions } = &*obligation.context;
        let work =
            if self.inconclusive.len() < MAX_FALSE_ALARMS { work.min(self.left()) } else { 0 };
        let answer = match work {
            0 => Answer::Unknown,
            _ => solver.borrow_mut().check(&numbers.terms, obligation.goal, assumptions, work),
        };
        match answer {
            Answer::Unsat => {}
            _ if self.overlap == Overlap::InOrder => {
                return Err(Halt::Stuck(Loc::UNKNOWN, String::new()));
            }
            Answer::Unknown => self.waiting.push(obligation),
            Answer::Sat(model) => {
                if (self.claim.differs_on)(&Counterexample {
                    arguments,
                    numbers,
                    variables,
                    model: &model,
                }) {
                    return Err(Halt::Refuted);
                }
                self.inconclusive.push(obligation);
            }
        }
        Ok(())
    }

    fn settle(&mut self) -> Result<(), Halt> {
        let mut work = FIRST_WORK;
        while !self.waiting.is_empty() && work < self.left() {
            work = work.saturating_mul(GROWTH);
            for obligation in std::mem::take(&mut self.waiting) {
                self.discharge(obligation, work)?;
            }
        }
        self.waiting.iter_mut().for_each(|it| it.why = OUT_OF_BUDGET);
        Ok(())
    }
}
