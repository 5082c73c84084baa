//! Mending ops that a rewrite of other ops has made invalid.

use crate::{Ir, Op, Result};

/// An op that restricts where its operands are defined, as affine ops do.
///
/// A rewrite that replaces a value by an equal one cannot know of every such rule, so the pass
/// manager lets these ops mend themselves after each pass.
pub trait Repair {
    /// If its operands break its rule, moves them or replaces it by ops that have no such rule.
    fn repair(&self, ir: &mut Ir) -> Result;
}

impl Ir {
    /// Gives each op in the root that implements [`Repair`] the chance to, outer ops first.
    pub fn repair(&mut self) -> Result {
        loop {
            let revision = self.revision();
            let can_repair = |&op: &Op| self.name(op).implements::<dyn Repair>();
            let ops: Vec<Op> = self.walk(self.root()).filter(can_repair).collect();
            for op in ops {
                if self.contains(op)
                    && let Some(it) = self.interface::<dyn Repair>(op)
                {
                    it.repair(self)?;
                }
            }
            if self.revision() == revision {
                return Ok(());
            }
        }
    }
}
