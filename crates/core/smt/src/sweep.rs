//! SAT sweeping (Kuehlmann et al., 2002), on terms: merges those inside a formula that are equal.
//!
//! If two long computations differ by one small rewrite in each step, no solver can compare their
//! ends. But once `x & 255` is shown to be the low byte of `x`, what is built on them is the same term,
//! up to the next such place. Terms are candidates if they agree on some random values, and are
//! compared near their tops only, with variables for what lies deeper.
//!
//! Invariant: a term and its replacement are equal for all values of the variables.

use std::hash::BuildHasher;
use std::rc::Rc;

use fastrand::Rng;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use xopt_num::Int;

use crate::terms::Args;
use crate::{Term, Terms};

const SAMPLES: usize = 12;

/// Of this many terms with the same samples, a new one is compared with those few that share the
/// most with it.
const MAX_CLASS: usize = 1024;
const MAX_CANDIDATES: usize = 3;

/// How far below two candidates their terms are looked into, at first and at last.
const WINDOWS: [usize; 2] = [3, 6];

/// What is known of the terms that were swept. Later formulas tend to share most of them.
#[derive(Debug, Default)]
pub(crate) struct Sweeper {
    replacements: FxHashMap<Term, Term>,
    samples: FxHashMap<Term, Rc<[Int]>>,
    classes: FxHashMap<Rc<[Int]>, Vec<Member>>,
}

#[derive(Debug)]
struct Member {
    term: Term,
    /// The terms just below it, but for constants, in order.
    near: Vec<Term>,
}

/// Half of the values are floats near one, as random bits soon turn all floats into NaN.
fn sample(width: u32, round: usize, seed: u64) -> Int {
    let mut rng = Rng::with_seed(seed);
    match (round % 4, width) {
        (0 | 1, 32) => Int::new(32, (rng.f32() * 4.0 - 2.0).to_bits().into()),
        (0 | 1, 64) => Int::new(64, (rng.f64() * 4.0 - 2.0).to_bits() as i64),
        (2, _) => Int::new(width, rng.i64(-1..4)),
        _ => Int::from_i128(width, rng.i128(..)),
    }
}

/// The terms down to some depth below `roots`, and those that lie at that depth.
fn window(t: &Terms, roots: &[Term], depth: usize) -> (FxHashSet<Term>, Vec<Term>) {
    let mut near = FxHashSet::from_iter(roots.iter().copied());
    let mut level = roots.to_vec();
    for _ in 0..depth {
        level =
            level.iter().flat_map(|&it| t.node(it).args).filter(|&it| near.insert(it)).collect();
    }
    (near, level)
}

/// That two terms differ, with variables for all that is over `depth` below them.
fn differ_near_top(t: &Terms, a: Term, b: Term, depth: usize) -> Term {
    let mut level = window(t, &[a, b], depth).1;
    level.retain(|&it| !t.node(it).args.is_empty());
    let variables = FxHashMap::from_iter(level.into_iter().map(|it| (it, t.variable(t.width(it)))));
    t.substitute(t.ne(a, b), |it| variables.get(&it).copied())
}

impl Sweeper {
    /// A formula of the same value. It is the given one if [`Terms::work`] passes `end` first.
    pub(crate) fn sweep(
        &mut self,
        t: &Terms,
        formula: Term,
        end: u64,
        mut is_unsat: impl FnMut(Term) -> bool,
    ) -> Term {
        for term in t.cone(&[formula], |it| self.replacements.contains_key(&it)) {
            if self.replacements.contains_key(&term) {
                continue;
            }
            if t.work() > end {
                return formula;
            }
            let node = t.node(term);
            let args = Args::from_iter(node.args.iter().map(|arg| self.replacements[arg]));
            let rebuilt =
                if args == node.args { term } else { t.make(node.kind, node.width, &args) };
            let replacement = match self.replacements.get(&rebuilt) {
                Some(&known) => known,
                None => self.representative(t, rebuilt, &mut is_unsat),
            };
            self.replacements.extend([(term, replacement), (rebuilt, replacement)]);
        }
        self.replacements[&formula]
    }

    fn representative(
        &mut self,
        t: &Terms,
        term: Term,
        is_unsat: &mut impl FnMut(Term) -> bool,
    ) -> Term {
        let samples = self.sample(t, term);
        // So few samples say too little of a condition.
        if t.width(term) == 1 {
            return term;
        }
        let class = self.classes.entry(samples).or_default();
        let mut near = Vec::from_iter(window(t, &[term], WINDOWS[0]).0);
        near.retain(|&it| t.as_constant(it).is_none());
        near.sort_unstable();
        let recent = &class[class.len().saturating_sub(MAX_CLASS)..];
        t.charge(recent.len() as u64 / 4);
        let shared =
            |other: &Member| other.near.iter().filter(|it| near.binary_search(it).is_ok()).count();
        // One that lies below is mostly equal by chance, as a maximum is to an operand.
        let others = recent.iter().filter(|it| !near.contains(&it.term));
        let mut candidates =
            Vec::from_iter(others.map(|it| (shared(it), it.term)).filter(|it| it.0 > 0));
        candidates.sort_unstable();
        for &(_, other) in candidates.iter().rev().take(MAX_CANDIDATES) {
            if WINDOWS.iter().any(|&depth| is_unsat(differ_near_top(t, term, other, depth))) {
                return other;
            }
        }
        class.push(Member { term, near });
        term
    }

    fn sample(&mut self, t: &Terms, root: Term) -> Rc<[Int]> {
        for term in t.cone(&[root], |it| self.samples.contains_key(&it)) {
            if self.samples.contains_key(&term) {
                continue;
            }
            let node = t.node(term);
            let value = |round: usize| {
                let args =
                    Vec::from_iter(node.args.iter().map(|arg| self.samples[arg][round].clone()));
                let unknown = || {
                    sample(node.width, round, FxBuildHasher.hash_one((&node.kind, &args, round)))
                };
                node.kind.evaluate(node.width, &args).unwrap_or_else(unknown)
            };
            self.samples.insert(term, (0..SAMPLES).map(value).collect());
            t.charge(SAMPLES as u64 / 2);
        }
        self.samples[&root].clone()
    }
}
