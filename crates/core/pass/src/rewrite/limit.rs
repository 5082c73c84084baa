//! Cuts rewriting short, so that a search can find the rewrite that does harm.

use std::cell::Cell;

use xopt_ir::{Loc, OpName, Workers};

/// A change that a [`Rewrite`](super::Rewrite) made.
#[derive(Clone, Copy)]
#[non_exhaustive]
#[doc(hidden)]
pub struct Applied {
    /// How many changes had been made, with this one.
    pub number: usize,
    /// The fold or pattern.
    pub name: &'static str,
    /// The op that it was applied to.
    pub op: OpName,
    /// Where that op was.
    pub loc: Loc,
}

thread_local! {
    static LIMIT: Cell<Option<usize>> = const { Cell::new(None) };
    static LAST: Cell<Option<Applied>> = const { Cell::new(None) };
}

/// Runs `work` on one thread, where all [`Rewrite`](super::Rewrite)s together make at most `limit`
/// changes, and returns the last.
#[doc(hidden)]
pub fn with_rewrite_limit<T: Send>(
    limit: usize,
    work: impl FnOnce() -> T + Send,
) -> (T, Option<Applied>) {
    Workers::new(1).run(|| {
        LIMIT.set(Some(limit));
        (work(), LAST.get())
    })
}

fn made() -> usize {
    LAST.get().map_or(0, |last| last.number)
}

pub(super) fn is_set() -> bool {
    LIMIT.get().is_some()
}

pub(super) fn is_reached() -> bool {
    LIMIT.get().is_some_and(|limit| made() >= limit)
}

/// Notes a change, and returns whether it is the last that is allowed.
pub(super) fn count(name: &'static str, (op, loc): (OpName, Loc)) -> bool {
    LAST.set(Some(Applied { number: made() + 1, name, op, loc }));
    is_reached()
}
