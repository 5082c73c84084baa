//! What a running pass is given beside the IR.

use std::any::Any;
use std::fmt::Display;
use std::rc::Rc;

use xopt_ir::{Diagnostic, Dominance, Ir, Loc, Severity};

use super::OptionValue;

/// Facts about the root of an [`Ir`], which [`PassCx::analysis`] computes on demand.
pub trait Analysis: 'static {
    /// Computes them.
    fn compute(ir: &Ir) -> Self;
}

impl Analysis for Dominance {
    fn compute(_: &Ir) -> Dominance {
        Dominance::new()
    }
}

/// The analyses of one op, as of one revision of its IR.
#[derive(Default)]
pub(super) struct Analyses {
    revision: u64,
    known: Vec<Rc<dyn Any>>,
}

/// Named counts, in the order that they were first added to.
pub(super) type Counts = indexmap::IndexMap<&'static str, u64, rustc_hash::FxBuildHasher>;

/// The cached analyses and the statistics of a running pass.
pub struct PassCx<'a> {
    pub(super) options: &'a [Option<String>],
    pub(super) analyses: &'a mut Analyses,
    pub(super) counts: &'a mut Counts,
    pub(super) remarks: bool,
}

impl PassCx<'_> {
    /// An analysis of the op that the pass runs on. It is computed once, and kept for later passes,
    /// until the IR changes; so what this returns is never stale.
    pub fn analysis<A: Analysis>(&mut self, ir: &Ir) -> Rc<A> {
        let Analyses { revision, known } = &mut *self.analyses;
        if std::mem::replace(revision, ir.revision()) != ir.revision() {
            known.clear();
        }
        known.iter().find_map(|it| it.clone().downcast().ok()).unwrap_or_else(|| {
            let computed = Rc::new(A::compute(ir));
            known.push(computed.clone());
            computed
        })
    }

    /// Runs other passes as part of this one.
    pub fn run(&self, pipeline: &super::Pipeline, ir: &mut Ir) -> xopt_ir::Result {
        pipeline.run_with(ir, super::RunOptions { remarks: self.remarks, ..Default::default() })
    }

    /// Adds to a count that `--mlir-pass-statistics` shows.
    pub fn count(&mut self, name: &'static str, amount: usize) {
        *self.counts.entry(name).or_default() += amount as u64;
    }

    /// Whether [remarks](PassCx::remark) are shown, for when finding what to say takes time.
    pub fn wants_remarks(&self) -> bool {
        self.remarks
    }

    /// Says what the pass did at `loc`, or why it did not. Without `--remarks`, `text` is not even
    /// formatted.
    pub fn remark(&self, ir: &mut Ir, loc: Loc, text: impl Display) {
        if self.remarks {
            ir.emit(Diagnostic::new(Severity::Remark, loc, text));
        }
    }

    /// The value that was given for the option of this number.
    pub fn option<T: OptionValue>(&self, index: usize) -> Option<T> {
        T::from_text(self.options[index].as_ref()?).ok()
    }
}
