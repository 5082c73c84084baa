//! Symbolic execution by replay: the ways through both functions, one after another, depth first.
//!
//! Where a run must know a value, a fork lists those that it can have. The next run takes the same
//! options up to the last fork that has another, and then that.
//!
//! Invariant: the paths together cover every input, unless [`Paths::is_cut`] is set.

use rustc_hash::FxHashMap;
use xopt_interp::Stop;
use xopt_ir::prelude::*;
use xopt_smt::{Answer, Kind, Solver, Term, Terms};

use crate::numbers::Number;

/// The most values of an integer that are all tried, whatever they are.
const MAX_VALUES: usize = 16;

/// For each unit of the bound, how often one path may fork.
const FORKS_PER_BOUND: usize = 72;

/// The work for finding whether a path can be taken. If that is not enough, it is taken.
const FEASIBILITY_WORK: u64 = 50_000;

struct Fork {
    options: Vec<Scalar>,
    taken: usize,
}

#[derive(Default)]
pub(crate) struct Paths {
    /// The greatest size or count that is tried, where there are too many to try all.
    pub(crate) bound: i64,
    /// Whether some inputs were left out.
    pub(crate) is_cut: bool,
    /// Whether the current path was given up, as it leads only to those.
    pub(crate) is_abandoned: bool,
    forks: Vec<Fork>,
    /// How many of the forks the current path has passed.
    passed: usize,
    /// What holds on the current path.
    pub(crate) conditions: Vec<Term>,
    /// The terms that it makes constant.
    constants: FxHashMap<Term, Term>,
}

impl Paths {
    pub(crate) fn new(bound: i64) -> Paths {
        Paths { bound, ..Paths::default() }
    }

    /// Goes on to the next path, if there is one.
    pub(crate) fn advance(&mut self) -> bool {
        self.passed = 0;
        self.is_abandoned = false;
        self.conditions.clear();
        self.constants.clear();
        while let Some(last) = self.forks.last_mut() {
            last.taken += 1;
            if last.taken < last.options.len() {
                return true;
            }
            self.forks.pop();
        }
        false
    }

    fn fork(&mut self, options: impl FnOnce(&mut Paths) -> Vec<Scalar>) -> Option<Scalar> {
        if self.passed == self.forks.len() {
            let options = options(self);
            self.forks.push(Fork { options, taken: 0 });
        }
        let fork = &self.forks[self.passed];
        self.passed += 1;
        fork.options.get(fork.taken).cloned()
    }

    /// One of the numbers below `count`, which is not zero.
    pub(crate) fn pick(&mut self, count: usize) -> usize {
        let picked = self.fork(|_| (0..count).map(|it| Int::new(64, it as i64).into()).collect());
        picked.and_then(|it| it.into_int()?.to_u64()).expect("there is an option") as usize
    }

    /// A size, up to the bound.
    pub(crate) fn pick_size(&mut self) -> i64 {
        self.is_cut = true;
        self.pick(self.bound as usize + 1) as i64
    }

    /// A term, simplified by what the path has decided.
    pub(crate) fn restrict(&self, t: &Terms, term: Term) -> Term {
        if self.constants.is_empty() {
            return term;
        }
        t.substitute(term, |it| self.constants.get(&it).copied())
    }

    /// The value of an integer on this path.
    pub(crate) fn decide(
        &mut self,
        t: &Terms,
        solver: &mut Solver,
        number: Number,
    ) -> Result<Scalar, Stop> {
        let [value, poison] = [number.value, number.poison].map(|it| self.restrict(t, it));
        match [poison, value].map(|it| t.as_constant(it)) {
            [Some(poison), _] if poison.is_one() => return Ok(Scalar::Poison),
            [Some(_), Some(value)] => return Ok(value.into()),
            _ => {}
        }
        let Some(scalar) = self.fork(|paths| paths.options(t, solver, value, poison)) else {
            self.is_abandoned = true;
            return Err(Stop::unsupported("it is beyond the bounds"));
        };
        self.assume(t, [number.poison, poison], (scalar == Scalar::Poison).into());
        if let Scalar::Int(int) = &scalar {
            self.assume(t, [number.value, value], int.clone());
        }
        Ok(scalar)
    }

    /// Notes the value of a term, which is given as it was asked for and as restricted.
    fn assume(&mut self, t: &Terms, [asked, restricted]: [Term; 2], value: Int) {
        if t.as_constant(restricted).is_some() {
            return;
        }
        let constant = t.constant(value.clone());
        self.conditions.push(t.eq(restricted, constant));
        self.constants.extend([(asked, constant), (restricted, constant)]);
        if let Some(opposite) = t.complement(restricted) {
            self.constants.insert(opposite, t.not(constant));
        }
        // A size is often an extension of an argument, which others are computed from.
        if let Some([narrow]) = t.args_of(&Kind::Extend(Sign::Signed), restricted) {
            self.constants.insert(narrow, t.constant(value.resize(t.width(narrow), Sign::Signed)));
        }
    }

    fn options(
        &mut self,
        t: &Terms,
        solver: &mut Solver,
        value: Term,
        poison: Term,
    ) -> Vec<Scalar> {
        if self.forks.len() >= FORKS_PER_BOUND * self.bound as usize {
            self.is_cut = true;
            return Vec::new();
        }
        let width = t.width(value);
        let mut check = |goal| solver.check(t, goal, &self.conditions, FEASIBILITY_WORK);
        let is = |int: &Int| t.and(t.not(poison), t.eq(value, t.constant(int.clone())));
        let mut values = Vec::new();
        let mut is_other = t.not(poison);
        let mut is_complete = false;
        while width > 1 && values.len() <= MAX_VALUES {
            let answer = check(is_other);
            is_complete = matches!(answer, Answer::Unsat);
            let Answer::Sat(model) = answer else { break };
            let found = model.value(t, value);
            is_other = t.and(is_other, t.not(is(&found)));
            values.push(found);
        }
        if !is_complete {
            self.is_cut |= width > 1;
            let small = if width > 1 { -1..=self.bound } else { 0..=1 };
            values = small.map(|it| Int::new(width, it)).collect();
            values.retain(|it| !matches!(check(is(it)), Answer::Unsat));
        }
        let mut options = Vec::from_iter(values.into_iter().map(Scalar::Int));
        if !matches!(check(poison), Answer::Unsat) {
            options.push(Scalar::Poison);
        }
        options
    }
}
