//! `--lower-to`: finds the lowerings that lead to some dialects, and their order.

use std::sync::LazyLock;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use xopt_ir::did_you_mean;
use xopt_ir::prelude::*;

use super::{AttachedRules, covers};
use crate::prelude::*;
use crate::{Pass, Pipeline, RunOptions};

/// How often one lowering may run. More means that lowerings undo one another.
const MAX_RUNS: usize = 8;

/// Runs the lowerings that leave only some dialects or ops: --lower-to=arith,cf,func,memref.
#[pass(name = "lower-to")]
fn lower_to_pass(
    root: Op,
    ir: &mut Ir,
    _: &mut PassCx,
    /// The dialects or ops that may remain, beside `builtin`.
    target: Vec<String>,
) -> Result {
    let example = "as in --lower-to=arith,cf,func,memref";
    ensure!(
        ir,
        root,
        !target.is_empty(),
        "cannot be lowered without a list of dialects, {example}"
    );
    lower_to(ir, &Vec::from_iter(target.iter().map(String::as_str)))
}

/// Runs the lowerings that leave only the dialects or ops in `target`, and `builtin`.
///
/// A lowering is a [`pass`](macro@crate::pass) that says what it `consumes` and `produces`. The
/// error names an op that no chain of them leads from.
pub fn lower_to(ir: &mut Ir, target: &[&str]) -> Result {
    let planner = Planner::new(target);
    let (mut runs, mut idle) = (Vec::<&Lowering>::new(), Vec::<&Lowering>::new());
    loop {
        let unwanted = first_of_each_unwanted(ir, target);
        let choices = unwanted.keys().filter_map(|&name| planner.choose(name, &idle));
        let choices = Vec::from_iter(choices);
        // One that feeds another goes first, so that the other need not run twice.
        let is_fed = |pass: &Lowering| {
            choices.iter().any(|it| it.name != pass.name && planner.feeds(it, pass))
        };
        let next = choices.iter().find(|pass| !is_fed(pass)).or(choices.first());
        let Some(&pass) = next else {
            return Diagnostic::collect(
                unwanted.values().map(|&op| Err(no_route(ir, op, target, &idle))),
            );
        };
        if runs.iter().filter(|it| it.name == pass.name).count() == MAX_RUNS {
            let mut names = Vec::from_iter(runs[runs.len() / 2..].iter().map(|it| it.name));
            names.sort_unstable();
            names.dedup();
            return Err(ir.error(
                ir.root(),
                format_args!("is lowered without end, by {}", names.join(" and ")),
            ));
        }
        let revision = ir.revision();
        Pipeline::new().add(pass.name, "")?.run(ir)?;
        if ir.revision() == revision {
            idle.push(pass);
        } else {
            idle.clear();
            runs.push(pass);
        }
    }
}

/// A pass, with what it consumes and produces by its own rules and by those attached to it.
struct Lowering {
    name: &'static str,
    consumes: Vec<&'static str>,
    produces: Vec<&'static str>,
    preference: i32,
}

static LOWERINGS: LazyLock<Vec<Lowering>> = LazyLock::new(|| {
    let lowering = |pass: &&Pass| {
        let (mut consumes, mut produces) = (pass.consumes.to_vec(), pass.produces.to_vec());
        for rules in AttachedRules::of(pass.name) {
            consumes.extend(rules.consumes);
            produces.extend(rules.produces.iter().filter(|it| !pass.produces.contains(it)));
        }
        Lowering { name: pass.name, consumes, produces, preference: pass.preference }
    };
    Pass::all().iter().filter(|pass| !pass.consumes.is_empty()).map(lowering).collect()
});

fn first_of_each_unwanted(ir: &Ir, target: &[&str]) -> IndexMap<OpName, Op, FxBuildHasher> {
    let mut first = IndexMap::<_, _, FxBuildHasher>::default();
    for op in ir.walk(ir.root()) {
        first.entry(ir.name(op)).or_insert(op);
    }
    first.retain(|&name, _| !covers(target, name) && name.dialect_name() != "builtin");
    first
}

/// `tried` are the lowerings that had nothing more to do. They run again, to say why.
fn no_route(ir: &mut Ir, op: Op, target: &[&str], tried: &[&Lowering]) -> Diagnostic {
    let (name, loc) = (ir.name(op), ir.loc(op));
    let error = ir.error(op, format_args!("has no route to {}", target.join(", ")));
    let takes_it = |pass: &&Lowering| covers(&pass.consumes, name);
    if let Some(pass) = tried.iter().copied().find(takes_it) {
        let options = RunOptions { remarks: true, ..RunOptions::default() };
        _ = Pipeline::new().add(pass.name, "").and_then(|it| it.run_with(ir, options));
        return error.note(loc, format_args!("the pass '{}' leaves it as it is", pass.name));
    }
    let is_unknown = |it: &&&str| !it.contains('.') && ir.dialects().dialect(it).is_none();
    let hints = target.iter().filter(is_unknown).map(|it| did_you_mean(it, [name.dialect_name()]));
    let hint = String::from_iter(hints);
    if let Some(pass) = LOWERINGS.iter().find(takes_it) {
        let products = pass.produces.join(", ");
        let text = format!("the pass '{}' only leads to {products}{hint}", pass.name);
        return error.note(loc, text);
    }
    error.note(loc, format_args!("no linked pass lowers it{hint}"))
}

/// Whether two names, each of a dialect or an op, have an op in common.
fn overlap(a: &str, b: &str) -> bool {
    let is_in = |op: &str, dialect: &str| op.split('.').next() == Some(dialect);
    a == b || is_in(a, b) || is_in(b, a)
}

/// Whether `consumer` takes anything that `producer` makes.
fn takes_from(consumer: &Lowering, producer: &Lowering) -> bool {
    producer.produces.iter().any(|made| consumer.consumes.iter().any(|it| overlap(it, made)))
}

struct Planner<'a> {
    target: &'a [&'a str],
    /// The lowerings from which a chain leads to the target, the nearest first.
    useful: Vec<&'static Lowering>,
}

impl<'a> Planner<'a> {
    fn new(target: &'a [&'a str]) -> Planner<'a> {
        let mut planner = Planner { target, useful: Vec::new() };
        let mut rest = Vec::from_iter(LOWERINGS.iter());
        loop {
            let arrives = |pass: &mut &Lowering| {
                pass.produces.is_empty() || planner.dead_ends(pass) < pass.produces.len()
            };
            let next = Vec::from_iter(rest.extract_if(.., arrives));
            if next.is_empty() {
                return planner;
            }
            planner.useful.extend(next);
        }
    }

    /// How many of the things that a pass may produce lead nowhere.
    fn dead_ends(&self, pass: &Lowering) -> usize {
        let onward = || self.target.iter().chain(self.useful.iter().flat_map(|it| &it.consumes));
        pass.produces.iter().filter(|made| !onward().any(|it| overlap(it, made))).count()
    }

    fn choose(&self, op: OpName, idle: &[&Lowering]) -> Option<&'static Lowering> {
        let is_fresh = |pass: &Lowering| idle.iter().all(|it| it.name != pass.name);
        let suitable = self.useful.iter().filter(|it| covers(&it.consumes, op) && is_fresh(it));
        suitable.min_by_key(|pass| (self.dead_ends(pass), -pass.preference)).copied()
    }

    /// Whether what `first` makes may come to `second`, directly or through other lowerings.
    fn feeds(&self, first: &Lowering, second: &Lowering) -> bool {
        let mut reached = vec![first];
        let mut rest = self.useful.clone();
        while let Some(pass) = reached.pop() {
            if takes_from(second, pass) {
                return true;
            }
            reached.extend(rest.extract_if(.., |it| takes_from(it, pass)));
        }
        false
    }
}
