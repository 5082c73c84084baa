//! Holds each function of one version of a program to that of an earlier one.

use std::cell::{OnceCell, RefCell};
use std::hash::BuildHasher;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};
use xopt_interp::{
    Cause, Choices, Estimates, Global, Limits, Memory, Program, RunValue, Stop, signature,
};
use xopt_ir::prelude::*;
use xopt_ir::{Function, Indices, Visibility, points};

use crate::CheckOptions;
use crate::compare::{GlobalPair, Mismatch, Side, refines, values, viewed_as};
use crate::proof::{Claim, Proof, ProveOptions, Prover, Witness};
use crate::symbols::{Symbol, contract};
use crate::trial::{Known, Outcome, Trial};

/// The second version may take this many times the steps of the first, and `SPARE_STEPS` more.
const SLOWDOWN: u64 = 64;
const SPARE_STEPS: u64 = 100_000;
/// The second version may take this many times the stack of the first, and in any case the limit.
const STACK_GROWTH: u64 = 8;
/// Each of this many approximate ops is tried with every rounding.
const MAX_NUDGED_OPS: usize = 5;

const TOO_LARGE: &str = "it passed a limit on steps or memory";
const UNSUPPORTED: &str = "it has ops that cannot be interpreted";

/// What came of checking a function, on one input or on all.
pub(crate) enum Verdict {
    Agrees,
    /// The prover had the last word, and found no difference.
    Proof(Proof),
    /// It was private, so it is up to its callers.
    Removed,
    Skipped(&'static str),
    /// The two differ on an input on which the first has more than one right outcome.
    Excused(&'static str),
    /// Notes on the input and on both outcomes.
    Differs(Vec<(Loc, String)>),
}

pub(crate) struct Versions<'a> {
    programs: [Program<'a>; 2],
    symbols: &'a [Symbol],
    globals: Vec<GlobalPair<'a>>,
    globals_start_alike: OnceCell<bool>,
    /// Whether the program has a global that may be written.
    has_state: bool,
    /// The declared functions, and perhaps the unregistered ops, of the first version.
    foreign: Known,
    /// Whether one of xopt's passes made the second version.
    is_ours: bool,
    options: CheckOptions,
    /// The functions of the first version that took part in a run on which both agreed.
    pub(crate) covered: RefCell<FxHashSet<Op>>,
}

/// How the roundings of approximate ops bear on a difference.
enum Roundings {
    Explain,
    AreTooMany,
    DoNotExplain,
}

/// Whether a type is another, or is that of a buffer for it.
fn holds_same(old: Type, new: Type) -> bool {
    old == new
        || old.is_tensor()
            && new.is_memref()
            && old.shape() == new.shape()
            && old.element() == new.element()
}

fn differs(why: impl Into<String>) -> Verdict {
    Verdict::Differs(vec![(Loc::UNKNOWN, why.into())])
}

pub(crate) fn is_defined_function(ir: &Ir, op: Op) -> bool {
    ir.name(op).implements::<dyn Function>() && ir.function_body(op).is_some()
}

/// Why a run that stopped says nothing about a pass. `None` if it does.
fn excuse(outcome: &Outcome) -> Option<&'static str> {
    match outcome.end.as_ref().err()?.cause() {
        Cause::Aborted => None,
        Cause::Undefined | Cause::Poison => Some("it was undefined on every input tried"),
        Cause::Unsupported => Some(UNSUPPORTED),
        Cause::Steps | Cause::Stack | Cause::OtherLimit => Some(TOO_LARGE),
    }
}

/// Whether an op of `function`, or of a symbol that it leads to, may give another number.
fn allows_inexact_result(ir: &Ir, function: Op) -> bool {
    let mut pending = vec![function];
    let mut seen = FxHashSet::default();
    while let Some(function) = pending.pop() {
        for op in ir.walk(function) {
            if ir.arith_flags(op).intersects(ArithFlags::INEXACT) {
                return true;
            }
            let symbols = ir.attr_values(op).filter_map(|attr| ir.resolve_symbol(op, attr));
            pending.extend(symbols.filter(|&symbol| seen.insert(symbol)));
        }
    }
    false
}

impl<'a> Versions<'a> {
    /// Unregistered ops are taken as calls to the outside if `is_ours`. That is only fair to a
    /// tool that knows no more about them than we do.
    pub(crate) fn new(
        [before, after]: [&'a Ir; 2],
        symbols: &'a [Symbol],
        is_ours: bool,
        options: CheckOptions,
    ) -> Versions<'a> {
        // What a private constant holds only shows in what is computed from it.
        let globals = symbols.iter().filter(|it| {
            before.interface::<dyn Global>(it.before).is_some_and(|global| {
                before.visibility(it.before) != Visibility::Private || !global.is_constant(before)
            })
        });
        let foreign_name = |op: Op| match before.name(op) {
            name if !name.is_registered() => is_ours.then(|| (name.to_string(), None)),
            name if name.implements::<dyn Function>() && before.function_body(op).is_none() => {
                let (inputs, results) = signature(before, op);
                before
                    .symbol_name(op)
                    .map(|name| (format!("@{name}"), Some(Type::function(inputs, results))))
            }
            _ => None,
        };
        Versions {
            programs: [before, after].map(Program::new),
            symbols,
            globals_start_alike: OnceCell::new(),
            has_state: globals.clone().next().is_some(),
            globals: globals.filter_map(|it| Some((&*it.name, [it.before, it.after?]))).collect(),
            foreign: before.walk(before.root()).filter_map(foreign_name).collect(),
            is_ours,
            options,
            covered: RefCell::default(),
        }
    }

    /// Finds what has changed for outside code about a symbol that it defines or may use.
    pub(crate) fn check_contract(&self, symbol: &Symbol) -> Option<Verdict> {
        let [before, after] = self.programs.each_ref().map(|it| it.ir());
        let old = symbol.before;
        let new = symbol.after?;
        let is_public = before.visibility(old) == Visibility::Public;
        let is_declared =
            before.name(old).implements::<dyn Function>() && before.function_body(old).is_none();
        let has_changed = contract(before, old) != contract(after, new);
        if is_public && after.visibility(new) != Visibility::Public {
            Some(differs("it is no longer public"))
        } else if is_public && has_changed {
            Some(differs("it is public, and its type or its calling convention changed"))
        } else if is_declared && has_changed {
            Some(Verdict::Skipped("its calling convention changed"))
        } else {
            None
        }
    }

    /// Holds a public global, which others may read before any function runs, to what it was.
    pub(crate) fn check_global(&self, symbol: &Symbol) -> Verdict {
        let Some(new) = symbol.after else {
            let why = "it is public, and was removed";
            // A refutation is an input on which a function differs, and this has none.
            return if self.options.prove.is_some() { Verdict::Skipped(why) } else { differs(why) };
        };
        let contents = |version: usize, op: Op| {
            let mut memory = Memory::new(self.options.limits);
            let memref = memory.global(self.programs[version].ir(), op).ok()?;
            Some((memref, memory))
        };
        let Some((old, new)) = contents(0, symbol.before).zip(contents(1, new)) else {
            return Verdict::Skipped(UNSUPPORTED);
        };
        let new = (viewed_as(&old.0, new.0), new.1);
        let [old, new] = [old, new]
            .map(|(memref, memory)| RunValue::new(memref.element, &memref.into(), &memory));
        match values(|| "its first value".into(), &old, &new) {
            Ok(()) => Verdict::Agrees,
            Err(mismatch) => differs(format!("the difference is in {}", mismatch.what)),
        }
    }

    /// A proof takes both versions of a global to hold the same at each call, and so at the first.
    fn globals_start_alike(&self) -> bool {
        let is_shared =
            |it: &&Symbol| it.is_changed && self.globals.iter().any(|pair| pair.1[0] == it.before);
        let agrees = |symbol| matches!(self.check_global(symbol), Verdict::Agrees);
        *self.globals_start_alike.get_or_init(|| self.symbols.iter().filter(is_shared).all(agrees))
    }

    pub(crate) fn check(&self, symbol: &Symbol) -> Verdict {
        let [before, after] = self.programs.each_ref().map(|it| it.ir());
        let old = symbol.before;
        let is_public = before.visibility(old) == Visibility::Public;
        let Some(new) = symbol.after.filter(|&new| is_defined_function(after, new)) else {
            return if is_public {
                differs("it is public, and was removed")
            } else {
                Verdict::Removed
            };
        };
        let [was, is] = [signature(before, old), signature(after, new)].map(|it| [it.0, it.1]);
        let is_comparable = was.iter().zip(is).all(|(was, is)| {
            was.len() == is.len() && was.iter().zip(is).all(|(&a, &b)| holds_same(a, b))
        });
        if !is_comparable || was != is && !self.is_ours {
            // A conversion of ours changes types on purpose.
            return if is_public && !self.is_ours {
                differs("it is public, and its type changed")
            } else {
                Verdict::Skipped("its type changed")
            };
        }
        let tested = self.test(symbol, [old, new]);
        match self.options.prove {
            Some(options) if !matches!(tested, Verdict::Differs(_)) => {
                self.prove([old, new], options)
            }
            _ => tested,
        }
    }

    fn prove(&self, functions: [Op; 2], options: ProveOptions) -> Verdict {
        let Some(Prover(prove)) = Prover::linked() else {
            return Verdict::Skipped("no prover is linked in");
        };
        if !self.globals_start_alike() {
            return Verdict::Skipped("a global may start with another value");
        }
        let report = RefCell::new(None);
        let differs_on = |witness: &dyn Witness| {
            let mut limits = self.options.limits;
            limits.steps = limits.steps.max(options.budget);
            let trial = Trial {
                seed: 0,
                number: 0,
                constants: &[],
                foreign: &self.foreign,
                types: &[],
                may_alias: &[],
                room: limits.steps,
                has_state: false,
                witness: Some(witness),
            };
            let mut first = trial.run(&self.programs[0], functions[0], limits, Choices::default());
            let Verdict::Differs(notes) = self.judge(&trial, functions, limits, &mut first) else {
                return false;
            };
            report.replace(Some(notes));
            true
        };
        let proof = prove(&Claim {
            programs: &self.programs,
            functions,
            globals: self.globals.iter().map(|it| it.1).collect(),
            is_foreign: &|name| self.foreign.contains_key(name),
            differs_on: &differs_on,
            options,
        });
        report.take().map_or(Verdict::Proof(proof), Verdict::Differs)
    }

    fn test(&self, symbol: &Symbol, [old, new]: [Op; 2]) -> Verdict {
        let before = self.programs[0].ir();
        let results = before.walk(old).flat_map(|op| before.results(op));
        let constants: Vec<Scalar> =
            results.filter_map(|it| before.constant(it)?.as_splat()).collect();
        let args = 0..signature(before, old).0.len();
        let may_alias: Vec<bool> =
            args.map(|arg| before.arg_attr(old, arg, "llvm.noalias").is_none()).collect();
        let mut limits = self.options.limits;
        let budget = limits.steps;
        let mut spent = 0u64;
        let mut longest = 0u64;
        let mut trial = Trial {
            seed: self.options.seed ^ FxBuildHasher.hash_one(&symbol.name),
            number: 0,
            constants: &constants,
            foreign: &self.foreign,
            types: signature(before, old).0,
            may_alias: &may_alias,
            room: budget / 2,
            has_state: self.has_state,
            witness: None,
        };
        let (mut skipped, mut doubt) = (None, None);
        let (mut agreed, mut excused) = (0, 0);
        while trial.number < self.options.inputs && spent < budget {
            let mut first = trial.run(&self.programs[0], old, limits, Choices::default());
            match self.judge(&trial, [old, new], limits, &mut first) {
                Verdict::Agrees => agreed += 1,
                Verdict::Skipped(UNSUPPORTED) => (excused, doubt) = (usize::MAX, Some(UNSUPPORTED)),
                Verdict::Skipped(why) => _ = skipped.get_or_insert(why),
                Verdict::Excused(why) => {
                    (excused, doubt) = (excused.saturating_add(1), doubt.or(Some(why)))
                }
                differs => return differs,
            }
            let is_last = trial.number >= usize::from(self.has_state);
            if is_last && may_alias.is_empty() && first.events.iter().all(|it| it.is_output()) {
                break;
            }
            // Extreme bounds make endless loops, which must not use up what the others need.
            longest = longest.max(if first.end.is_ok() { first.record.steps } else { 0 });
            limits.steps = longest.saturating_mul(4).max(budget / 128).min(budget);
            spent = spent.saturating_add(first.cost.get());
            trial.number += 1;
        }
        // A few inputs on which any two functions agree, such as 0, show nothing.
        if agreed > excused {
            return Verdict::Agrees;
        }
        self.covered.borrow_mut().remove(&old);
        Verdict::Skipped(doubt.or(skipped).unwrap_or("no inputs were asked for"))
    }

    fn judge(
        &self,
        trial: &Trial<'_>,
        [old, new]: [Op; 2],
        limits: Limits,
        first: &mut Outcome,
    ) -> Verdict {
        if let Some(why) = excuse(first) {
            return Verdict::Skipped(why);
        }
        let before = self.programs[0].ir();
        let mut generous = limits;
        generous.steps = first.record.steps.saturating_mul(SLOWDOWN).saturating_add(SPARE_STEPS);
        generous.stack = limits.stack.max(first.memory.stack_peak().saturating_mul(STACK_GROWTH));
        for reversed in [false, true] {
            let choices = Choices { reverses_parallel_loops: reversed, estimates: None };
            let mut second = trial.run(&self.programs[1], new, generous, choices);
            match second.end.as_ref().err().map(Stop::cause) {
                Some(Cause::Unsupported) => return Verdict::Skipped(UNSUPPORTED),
                Some(Cause::OtherLimit) => return Verdict::Skipped(TOO_LARGE),
                _ => {}
            }
            let Err(mismatch) = self.compare((old, first), (1, new, &mut second)) else {
                if second.record.ran_parallel_loop { continue } else { break }
            };
            if let Some(why) = self.latitude(trial, old, limits, first) {
                return Verdict::Excused(why);
            }
            match self.roundings(trial, [old, new], generous, reversed) {
                Roundings::Explain => break,
                Roundings::AreTooMany => {
                    return Verdict::Skipped("it depends on the last bits of many math functions");
                }
                Roundings::DoNotExplain => {}
            }
            let inputs = trial.describe(signature(before, old).0, limits);
            let mut notes: Vec<_> = inputs.into_iter().map(|line| (Loc::UNKNOWN, line)).collect();
            let Mismatch { what, sides: [was, is], loc } = mismatch;
            let order = if reversed { ", when parallel loops run in reverse" } else { "" };
            notes.push((Loc::UNKNOWN, format!("the difference is in {what}{order}")));
            notes.extend([(Loc::UNKNOWN, format!("before: {was}")), (loc, format!("after: {is}"))]);
            return Verdict::Differs(notes);
        }
        self.covered.borrow_mut().extend(&first.record.entered);
        Verdict::Agrees
    }

    /// Another tool may have computed some approximate ops ahead of time, with its own library.
    /// Those are the ones that only the first version runs, so it runs again with each rounding.
    fn roundings(
        &self,
        trial: &Trial<'_>,
        [old, new]: [Op; 2],
        limits: Limits,
        reversed: bool,
    ) -> Roundings {
        if self.is_ours || reversed {
            return Roundings::DoNotExplain;
        }
        let run = |version: usize, function: Op, estimates: Estimates| {
            let choices = Choices { estimates: Some(estimates), ..Choices::default() };
            trial.run(&self.programs[version], function, limits, choices)
        };
        let mut second = run(1, new, Estimates::default());
        let mut asked =
            run(0, old, Estimates::default()).record.estimates.unwrap_or_default().asked;
        let kept = second.record.estimates.take().unwrap_or_default().asked;
        asked.retain(|question, _| !kept.contains_key(question));
        // A result that is computed ahead of time comes from the same operands on every input.
        let other_input = Trial { number: trial.number + 1, ..*trial };
        let choices = Choices { estimates: Some(Estimates::default()), ..Choices::default() };
        let again = other_input.run(&self.programs[0], old, limits, choices).record;
        let again = again.estimates.unwrap_or_default().asked;
        let varies = |op: Op| again.iter().any(|it| *it.1 == op && !asked.contains_key(it.0));
        let mut folded: IndexSet<Op> = asked.values().copied().collect();
        folded.retain(|&op| !varies(op));
        if folded.len() > MAX_NUDGED_OPS {
            return Roundings::AreTooMany;
        }
        let is_nudged = |choice: &Indices| choice.iter().any(|&by| by != 1);
        for choice in points(&vec![3; folded.len()]).filter(is_nudged) {
            let nudges = folded.iter().zip(choice).map(|(&op, by)| (op, by as i8 - 1)).collect();
            let mut first = run(0, old, Estimates { nudges, ..Estimates::default() });
            if self.compare((old, &mut first), (1, new, &mut second)).is_ok() {
                return Roundings::Explain;
            }
        }
        Roundings::DoNotExplain
    }

    fn compare(
        &self,
        (old, first): (Op, &mut Outcome),
        (version, new, second): (usize, Op, &mut Outcome),
    ) -> Result<(), Mismatch> {
        let globals: Vec<_> =
            self.globals.iter().map(|&(name, ops)| (name, [ops[0], ops[version]])).collect();
        let old = Side { ir: self.programs[0].ir(), function: old, outcome: first };
        refines(
            [old, Side { ir: self.programs[version].ir(), function: new, outcome: second }],
            &globals,
        )
    }

    /// Why the first version has more than one right outcome on this input, if it has.
    fn latitude(
        &self,
        trial: &Trial<'_>,
        old: Op,
        limits: Limits,
        first: &mut Outcome,
    ) -> Option<&'static str> {
        let program = &self.programs[0];
        let is_racy = |first: &mut Outcome| {
            let choices = Choices { reverses_parallel_loops: true, estimates: None };
            let mut reversed = trial.run(program, old, limits, choices);
            self.compare((old, first), (0, old, &mut reversed)).is_err()
        };
        let assumed_away = if self.is_ours { None } else { first.record.assumed_away };
        if let Some(why) = first.record.unspecified.or(assumed_away) {
            Some(why)
        } else if allows_inexact_result(program.ir(), old) {
            Some("fastmath flags let its results vary")
        } else {
            (first.record.ran_parallel_loop && is_racy(first))
                .then_some("it depends on the order of a parallel loop")
        }
    }
}
