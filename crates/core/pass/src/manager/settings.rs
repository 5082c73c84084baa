//! What a run carries down to the rewrites and conversions in its passes.
//!
//! They are given only the IR, so the settings travel with that.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use xopt_ir::{Diagnostic, Ir, Loc, OpName, Result};

/// A change that a [`Rewrite`](crate::Rewrite) made.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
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

/// Lets all the [`Rewrite`](crate::Rewrite)s of a run make only so many changes together, so that a
/// search can find the one that does harm. Such a run uses one thread.
#[derive(Debug)]
pub struct RewriteLimit {
    max: usize,
    last: Mutex<Option<Applied>>,
}

impl RewriteLimit {
    /// Allows `max` changes.
    pub fn new(max: usize) -> RewriteLimit {
        RewriteLimit { max, last: Mutex::new(None) }
    }

    /// The last change that was made.
    pub fn last(&self) -> Option<Applied> {
        *self.last.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn made(&self) -> usize {
        self.last().map_or(0, |last| last.number)
    }

    pub(crate) fn is_reached(&self) -> bool {
        self.made() >= self.max
    }

    pub(crate) fn count(&self, name: &'static str, op: OpName, loc: Loc) {
        let applied = Applied { number: self.made() + 1, name, op, loc };
        *self.last.lock().unwrap_or_else(PoisonError::into_inner) = Some(applied);
    }
}

#[derive(Clone, Default)]
pub(crate) struct Settings {
    pub(crate) verify_each_rewrite: bool,
    pub(crate) rewrite_limit: Option<Arc<RewriteLimit>>,
    pub(crate) cancel: Option<Arc<AtomicBool>>,
}

impl Settings {
    /// Those of the pipeline that is running on `ir`, if one is.
    pub(crate) fn of(ir: &Ir) -> Settings {
        ir.run_settings().and_then(|it| it.downcast_ref()).cloned().unwrap_or_default()
    }

    /// Fails if the run has been cancelled.
    #[inline]
    pub(crate) fn keep_going(&self) -> Result {
        if self.cancel.as_ref().is_some_and(|flag| flag.load(Ordering::Relaxed)) {
            return Err(Diagnostic::error(Loc::UNKNOWN, "the run was cancelled"));
        }
        Ok(())
    }
}
