//! What a symbolic run came to, and the conditions under which one does not refine another.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use xopt_interp::{Cause, Stop};
use xopt_smt::Term;

use crate::inputs::{Name, Origin};
use crate::numbers::Number;
use crate::state::{Effect, Label, Session};

pub(crate) struct Outcome {
    pub(crate) end: Result<End, Stop>,
    pub(crate) effects: Vec<Effect>,
    /// It is undefined unless all these hold.
    pub(crate) requirements: IndexSet<Term, FxBuildHasher>,
    /// Why another outcome would be right too.
    pub(crate) doubt: Option<&'static str>,
    pub(crate) ran_parallel_loop: bool,
}

/// What a function leaves when it returns.
pub(crate) struct End {
    pub(crate) results: Vec<Effect>,
    /// The lanes that it wrote to each input, by their first bytes, unless it freed that.
    pub(crate) buffers: Vec<(Origin, Option<BTreeMap<usize, Number>>)>,
}

/// Whether a stop is part of what a program means, rather than a limit of the prover.
pub(crate) fn is_meaningful(stop: &Stop) -> bool {
    matches!(stop.cause(), Cause::Undefined | Cause::Poison | Cause::Aborted)
}

/// The conditions under which `new` does not refine `old`, given that `old` is defined. That has
/// returned or aborted, and `new` has not run into a limit.
pub(crate) fn differences(session: &Session, old: &Outcome, new: &Outcome) -> Vec<Term> {
    let t = &session.numbers.terms;
    let mut found =
        Vec::from_iter(new.requirements.difference(&old.requirements).map(|&it| t.not(it)));
    let is_comparable = compare_effects(session, &old.effects, &new.effects, &mut found)
        && match (&old.end, &new.end) {
            (Ok(old), Ok(new)) => {
                compare_effects(session, &old.results, &new.results, &mut found)
                    && compare_buffers(session, old, new, &mut found)
            }
            (Err(_), Err(stop)) => stop.cause() == Cause::Aborted,
            _ => false,
        };
    if !is_comparable {
        found.push(t.bool(true));
    }
    found.retain(|&it| it != t.bool(false));
    found
}

/// Whether the two have the same form.
fn compare_effects(
    session: &Session,
    old: &[Effect],
    new: &[Effect],
    found: &mut Vec<Term>,
) -> bool {
    for (old, new) in old.iter().zip(new).filter(|it| it.0.label != Label::Poison) {
        if old.label != new.label || old.numbers.len() != new.numbers.len() {
            return false;
        }
        found.extend(
            old.numbers
                .iter()
                .zip(&new.numbers)
                .map(|(&old, &new)| session.numbers.differs(old, new)),
        );
    }
    old.len() == new.len()
}

fn compare_buffers(session: &Session, old: &End, new: &End, found: &mut Vec<Term>) -> bool {
    let Session { numbers, variables, .. } = session;
    for ((origin, old), (new_origin, new)) in old.buffers.iter().zip(&new.buffers) {
        let Some(old) = old else { continue };
        let (Some(new), true) = (new, origin == new_origin) else { return false };
        let only_new = new.iter().filter(|it| !old.contains_key(it.0));
        for (&byte, number) in old.iter().chain(only_new) {
            let name = Name { origin: *origin, byte, sort: number.sort, epoch: None };
            let [old, new] = [old, new]
                .map(|it| it.get(&byte).copied().unwrap_or_else(|| variables.get(numbers, name)));
            found.push(numbers.differs(old, new));
        }
    }
    old.buffers.len() == new.buffers.len()
}
