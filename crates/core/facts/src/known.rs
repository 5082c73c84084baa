//! The stack of facts that are in force.

use crate::Bounds;
use crate::term::{Linear, Term};

/// New facts that are looked through, before it is quicker to take one of them to matter.
const MAX_NEWS: usize = 32;

/// What is known of one term. The numbers are places in [`Known`].
#[derive(Clone, Copy, Default)]
pub(crate) struct Learnt {
    pub(crate) bounds: Option<u32>,
    /// The latest relation that has it as an atom.
    pub(crate) relation: Option<u32>,
    /// The older leaf that it equals.
    pub(crate) alias: Option<Term>,
}

/// An expression that is not negative, as one of its atoms sees it.
pub(crate) struct Relation {
    pub(crate) expr: Linear,
    /// The atom's coefficient.
    pub(crate) times: i64,
    /// The leaves of the other atoms.
    pub(crate) others: u64,
    /// The atom's relation before this one.
    pub(crate) older: Option<u32>,
}

#[derive(Default)]
pub(crate) struct Known {
    pub(crate) bounds: Vec<(Bounds, FactId)>,
    pub(crate) relations: Vec<Relation>,
    /// The leaves that any fact is about.
    pub(crate) constrained: u64,
    /// The leaves that any relation is about.
    pub(crate) related: u64,
    /// Names the set of facts that is in force. It is 0 while there are none.
    pub(crate) epoch: u32,
    pub(crate) epochs: u32,
    /// The facts that are in force, oldest first.
    pub(crate) stack: Vec<Fact>,
    /// The terms that are known to be safe from overflow, and those known to fit their types.
    pub(crate) safe: Vec<Term>,
    pub(crate) fitting: Vec<Term>,
}

/// One change to what is known of a term.
pub(crate) struct Fact {
    pub(crate) about: Term,
    pub(crate) leaves: u64,
    /// The epoch that it started.
    pub(crate) epoch: u32,
    pub(crate) before: Learnt,
}

/// A fact by its place and its epoch, or by default none at all.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct FactId {
    /// How many facts there were, with this one.
    pub(crate) count: u32,
    pub(crate) epoch: u32,
}

impl Known {
    /// The latest bounds that were learnt for a term.
    #[inline]
    pub(crate) fn bounds_of(&self, learnt: Learnt) -> Option<&(Bounds, FactId)> {
        learnt.bounds.map(|at| &self.bounds[at as usize])
    }

    #[inline]
    pub(crate) fn is_in_force(&self, id: FactId) -> bool {
        id.count == 0
            || self.stack.get(id.count as usize - 1).is_some_and(|it| it.epoch == id.epoch)
    }

    /// Whether a fact that is in force, and later than an epoch, may be about part of a term.
    #[inline]
    pub(crate) fn has_news(&self, since: u32, term: Term, leaves: u64) -> bool {
        for (age, fact) in self.stack.iter().rev().enumerate() {
            if fact.epoch <= since {
                break;
            } else if fact.leaves & !leaves == 0 && fact.about <= term || age == MAX_NEWS {
                return true;
            }
        }
        false
    }
}
