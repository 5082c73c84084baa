//! Decides whether conditions can hold together, by the cheapest means first.
//!
//! Conditions that share no variable are solved apart. Costly operations, such as products and
//! floats, are at first left unknown beyond some depth: a formula with no solution then has none,
//! and most rewrites depend on little more than the top of a term, or on equal operands.

use std::collections::VecDeque;

use fastrand::Rng;
use rustc_hash::{FxHashMap, FxHashSet};
use xopt_num::{Int, Sign};

use crate::blast::blast;
use crate::circuit::{self, BATCH_BITS, Circuit};
use crate::sat::{self, Search};
use crate::sweep::Sweeper;
use crate::terms::Args;
use crate::{Floats, Kind, Term, Terms};

/// How many costly operations deep an attempt looks.
#[derive(Clone, Copy)]
struct Precision {
    /// Down to here they are exact.
    exact: u32,
    /// Down to here they are unknown functions, and below they are variables.
    applied: u32,
}

const ATTEMPTS: [Precision; 5] = [
    Precision { exact: 0, applied: 0 },
    Precision { exact: 0, applied: u32::MAX },
    Precision { exact: 1, applied: 1 },
    Precision { exact: 3, applied: 3 },
    Precision { exact: u32::MAX, applied: u32::MAX },
];

/// How many other uses of a function each is compared with.
const MAX_CONGRUENCES: usize = 16;

/// A formula of more terms is swept first.
const SMALL_FORMULA: usize = 100;

const MAX_GATES: u64 = 2_000_000;

/// How many gates are simulated on a batch for a unit of work.
const GATES_PER_UNIT: u64 = 128;

/// Whether some conditions can hold together.
#[derive(Debug)]
pub enum Answer {
    /// They cannot.
    Unsat,
    /// They hold for these values, and some choice of the [unknown functions](Kind::Apply).
    Sat(Model),
    /// The work allowed was not enough.
    Unknown,
}

/// Values for variables.
#[derive(Debug, Default)]
pub struct Model(FxHashMap<Term, Int>);

impl Model {
    /// The value of a term. Variables that did not matter are zero, as unknown functions are.
    pub fn value(&self, t: &Terms, term: Term) -> Int {
        let mut values = FxHashMap::<Term, Int>::default();
        for term in t.cone(&[term], |_| false) {
            let node = t.node(term);
            let args = Vec::from_iter(node.args.iter().map(|arg| values[arg].clone()));
            let value =
                node.kind.evaluate(node.width, &args).or_else(|| self.0.get(&term).cloned());
            values.insert(term, value.unwrap_or_else(|| Int::new(node.width, 0)));
        }
        values[&term].clone()
    }
}

/// Remembers the circuits that it has searched, as each element of an array tends to give the same.
#[derive(Debug, Default)]
pub struct Solver {
    /// The work that was not enough for each, or `None` if it has no solution.
    searched: FxHashMap<Circuit, Option<u64>>,
    sweeper: Sweeper,
    /// The work that the sweeper had when it began.
    sweeper_work: u64,
}

impl Solver {
    /// Looks for values under which `goal` and all `assumptions` hold. It adds roughly `limit` to
    /// [`Terms::work`], at most.
    pub fn check(&mut self, t: &Terms, goal: Term, assumptions: &[Term], limit: u64) -> Answer {
        if t.as_constant(goal).is_some_and(|it| it.is_zero()) {
            return Answer::Unsat;
        }
        let end = t.work().saturating_add(limit);
        let mut model = Model::default();
        for group in independent_groups(t, &[&[goal], assumptions].concat()) {
            let formula = self.sweep(t, t.all(group), end);
            match self.check_group(t, formula, end) {
                Answer::Sat(part) => model.0.extend(part.0),
                other => return other,
            }
        }
        Answer::Sat(model)
    }

    /// Takes at most half of the work that is left.
    fn sweep(&mut self, t: &Terms, formula: Term, end: u64) -> Term {
        if t.cone(&[formula], |_| false).len() <= SMALL_FORMULA {
            return formula;
        }
        let left = end.saturating_sub(t.work());
        let mut sweeper = std::mem::take(&mut self.sweeper);
        // With much more work, it may merge terms that it had to leave apart.
        if left / 4 > self.sweeper_work {
            sweeper = Sweeper::default();
            self.sweeper_work = left;
        }
        let swept = sweeper.sweep(t, formula, t.work() + left / 2, |differ| {
            matches!(self.check_group(t, differ, t.work() + left / 4), Answer::Unsat)
        });
        self.sweeper = sweeper;
        swept
    }

    fn check_group(&mut self, t: &Terms, formula: Term, end: u64) -> Answer {
        let depths = costly_depths(t, formula);
        for precision in ATTEMPTS {
            let is_exact = !depths.values().any(|&it| it > precision.exact);
            let left = end.saturating_sub(t.work());
            let limit = if is_exact { left } else { left / 8 };
            let answer = match on_integers(t, formula, &depths, precision, limit) {
                Some(formula) => self.check_integers(t, formula, limit),
                None => Answer::Unknown,
            };
            if is_exact || matches!(answer, Answer::Unsat) {
                return answer;
            }
        }
        Answer::Unknown
    }

    fn check_integers(&mut self, t: &Terms, formula: Term, limit: u64) -> Answer {
        let Some((circuit, inputs)) = blast(t, formula, limit.min(MAX_GATES) as usize) else {
            return Answer::Unknown;
        };
        match self.searched.get(&circuit) {
            Some(None) => return Answer::Unsat,
            Some(&Some(tried)) if limit / 2 <= tried => return Answer::Unknown,
            _ => {}
        }
        let bits = match search(t, &circuit, limit) {
            Search::Found(bits) => bits,
            Search::Exhausted => {
                self.searched.insert(circuit, None);
                return Answer::Unsat;
            }
            Search::GaveUp => {
                self.searched.insert(circuit, Some(limit));
                return Answer::Unknown;
            }
        };
        let mut model = Model::default();
        for ((variable, bit), _) in inputs.into_iter().zip(bits).filter(|it| it.1) {
            let width = t.width(variable);
            let value = model.0.entry(variable).or_insert_with(|| Int::new(width, 0));
            *value = value.or(&Int::from(true).resize(width, Sign::Unsigned).shl(bit));
        }
        Answer::Sat(model)
    }
}

/// Tries all inputs if there are few, and otherwise random ones and then the SAT solver.
fn search(t: &Terms, circuit: &Circuit, limit: u64) -> Search {
    let batch_cost = 1 + circuit.gates.len() as u64 / GATES_PER_UNIT;
    let all_batches = 1u64 << circuit.inputs.saturating_sub(BATCH_BITS).min(63);
    let mut batches_run = 0;
    let (found, is_whole) = if all_batches <= limit / batch_cost {
        let input = |input, batch| {
            batches_run = batch + 1;
            circuit::counting(input, batch)
        };
        (circuit.simulate(all_batches, input), true)
    } else {
        let mut rng = Rng::with_seed(limit);
        let input = |_, batch| {
            batches_run = batch + 1;
            circuit::random(&mut rng)
        };
        (circuit.simulate(limit / 16 / batch_cost, input), false)
    };
    t.charge(batches_run * batch_cost);
    match found {
        Some(bits) => Search::Found(bits),
        None if is_whole => Search::Exhausted,
        None => {
            let (outcome, work) = sat::search(circuit, limit);
            t.charge(work);
            outcome
        }
    }
}

/// Splits conditions into groups that share no variable. That of the first comes first.
fn independent_groups(t: &Terms, conditions: &[Term]) -> Vec<Vec<Term>> {
    // A union-find forest, whose root is the first condition of each group.
    let mut parents = Vec::from_iter(0..conditions.len());
    let root = |parents: &mut [usize], mut index: usize| {
        while parents[index] != index {
            parents[index] = parents[parents[index]];
            index = parents[index];
        }
        index
    };
    let mut owners = FxHashMap::<Term, usize>::default();
    for (index, &condition) in conditions.iter().enumerate() {
        let cone = t.cone(&[condition], |it| owners.contains_key(&it));
        for term in cone.into_iter().filter(|&it| t.as_constant(it).is_none()) {
            let owner = *owners.entry(term).or_insert(index);
            let [a, b] = [owner, index].map(|it| root(&mut parents, it));
            parents[a.max(b)] = a.min(b);
        }
    }
    let mut groups = vec![Vec::new(); conditions.len()];
    for (index, &condition) in conditions.iter().enumerate() {
        groups[root(&mut parents, index)].push(condition);
    }
    groups.retain(|group| !group.is_empty());
    groups
}

/// For each costly operation, the fewest such on a path from `root` to it, itself included.
fn costly_depths(t: &Terms, root: Term) -> FxHashMap<Term, u32> {
    let mut depths = FxHashMap::default();
    let mut seen = FxHashSet::default();
    let mut pending = VecDeque::from([(root, 0)]);
    while let Some((term, above)) = pending.pop_front() {
        if !seen.insert(term) {
            continue;
        }
        let node = t.node(term);
        if matches!(node.kind, Kind::Mul | Kind::Div | Kind::Rem | Kind::Float(..)) {
            depths.insert(term, above + 1);
            pending.extend(node.args.iter().map(|&arg| (arg, above + 1)));
        } else {
            node.args.iter().for_each(|&arg| pending.push_front((arg, above)));
        }
    }
    t.charge(seen.len() as u64 / 4);
    depths
}

/// A formula with floats spelled out, and with variables for hidden terms and unknown functions.
/// By Ackermann's reduction, it says that a function gives equal results for equal arguments.
fn on_integers(
    t: &Terms,
    formula: Term,
    depths: &FxHashMap<Term, u32>,
    precision: Precision,
    limit: u64,
) -> Option<Term> {
    let depth = |term| depths.get(&term).copied().unwrap_or(0);
    let is_hidden = |term| depth(term) > precision.applied;
    let end = t.work().saturating_add(limit);
    let mut new = FxHashMap::<Term, Term>::default();
    let mut uses = FxHashMap::<(Kind, [u32; 3]), Vec<(Args, Term)>>::default();
    let mut facts = Vec::new();
    for term in t.cone(&[formula], is_hidden) {
        let node = t.node(term);
        if t.work() > end {
            return None;
        }
        if is_hidden(term) {
            new.insert(term, t.variable(node.width));
            continue;
        }
        let args = Args::from_iter(node.args.iter().map(|arg| new[arg]));
        let replacement = match node.kind {
            _ if matches!(node.kind, Kind::Apply(_)) || depth(term) > precision.exact => {
                let result = t.variable(node.width);
                // Counterparts in two versions of a term tend to lie equally deep.
                let others = uses
                    .entry((node.kind.clone(), [node.width, t.width(args[0]), depth(term)]))
                    .or_default();
                for (other_args, other) in others.iter().take(MAX_CONGRUENCES) {
                    let are_equal = |args: &[Term]| {
                        t.all(args.iter().zip(other_args).map(|(&a, &b)| t.eq(a, b)))
                    };
                    let mut is_same_use = are_equal(&args);
                    if node.kind.is_commutative() {
                        is_same_use = t.or(
                            is_same_use,
                            are_equal(&[&[args[1], args[0]], &args[2..]].concat()),
                        );
                    }
                    facts.push(t.or(t.not(is_same_use), t.eq(result, *other)));
                }
                others.push((args, result));
                result
            }
            Kind::Float(op, format) => Floats::new(t, format)?.expand(op, &args),
            _ if args == node.args => term,
            kind => t.make(kind, node.width, &args),
        };
        new.insert(term, replacement);
    }
    Some(t.and(new[&formula], t.all(facts)))
}
