//! Working on many isolated ops at once, through plain `&mut`.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

use rayon::prelude::*;

use super::storage::Unit;
use super::{Ir, Op};
use crate::{Trait, Workers};

impl Ir {
    /// The isolated ops with regions that are in `op`, and in no other isolated op between.
    pub fn isolated_children(&self, op: impl Into<Op>) -> Vec<Op> {
        let op = op.into();
        if self.regions(op).first().is_none_or(|region| self.unit(region.unit).children.is_empty())
        {
            return Vec::new();
        }
        let inside = self.walk(op).skip_isolated().skip(1);
        inside
            .filter(|&op| self.has_trait(op, Trait::Isolated) && !self.regions(op).is_empty())
            .collect()
    }

    /// Runs `work` on each of some isolated ops in parallel, and returns its answers in order.
    ///
    /// `work` gets an `Ir` whose [root](Ir::root) is the op, and the op's place in `ops`. It may
    /// change the op's attributes and body, and [add symbols](Ir::declare_symbol). It may read the ops around it, as they were at the
    /// start, but not the bodies of the others in `ops`.
    #[track_caller]
    pub fn for_each_isolated<T: Send>(
        &mut self,
        ops: &[Op],
        work: impl Fn(&mut Ir, usize) -> T + Sync,
    ) -> Vec<T> {
        let mut parts: Vec<Box<Ir>> = ops.iter().map(|&op| self.split_off(op)).collect();
        let shared = Arc::new(std::mem::replace(self, Ir::around(Unit::new())));
        for part in &mut parts {
            part.outer = Some((shared.clone(), shared.data(part.root).clone()));
        }
        // The parts rejoin even after a panic, so that whoever catches it still has the IR.
        let answers = catch_unwind(AssertUnwindSafe(|| {
            let parts = parts.par_iter_mut().enumerate();
            let each = |(index, part): (usize, &mut Box<Ir>)| {
                part.home.warm();
                work(part, index)
            };
            Workers::enter(|| parts.map(each).collect())
        }));
        let roots: Vec<_> =
            parts.iter_mut().filter_map(|part| Some(part.outer.take()?.1)).collect();
        *self = Arc::into_inner(shared).expect("every part has let go of its surroundings");
        let mut staged = Vec::new();
        let largest =
            parts.iter().map(|it| &it.home).max_by_key(|it| it.values.len()).map(|it| it.id);
        for (part, root) in parts.into_iter().zip(roots) {
            let Ir {
                root: op,
                home,
                nested,
                pending,
                warnings,
                staging,
                revision,
                has_index_layout,
                ..
            } = *part;
            self.has_index_layout |= has_index_layout;
            self.nested.insert(Box::new(home));
            self.nested.append(nested);
            if revision > 0 {
                self.store_attrs(op, root.props, root.attrs);
                self.set_loc(op, root.loc);
            }
            pending.into_iter().for_each(|diagnostic| self.emit(diagnostic));
            warnings.into_iter().for_each(|(about, warning)| self.warn_once(about, warning));
            staged.push((op, staging));
        }
        self.adopt_staged(staged);
        if let (Some(id), None) = (largest, &self.outer) {
            self.make_home(id);
        }
        answers.unwrap_or_else(|panic| resume_unwind(panic))
    }

    #[track_caller]
    fn split_off(&mut self, op: Op) -> Box<Ir> {
        let inner = self.regions(op).first().map(|region| region.unit).filter(|&it| it != op.unit);
        let Some(home) = inner.and_then(|id| self.remove_unit(id)) else {
            panic!("'{}' is not an isolated op inside the root, or is listed twice", self.name(op))
        };
        let mut pending: Vec<_> = home.children.iter().copied().collect();
        let mut part = Box::new(Ir { root: op, ..Ir::around(*home) });
        part.has_index_layout = self.has_index_layout;
        part.run_settings = self.run_settings.clone();
        while let Some(id) = pending.pop() {
            let unit = self.remove_unit(id).expect("ops that run apart cannot hold one another");
            pending.extend(&unit.children);
            part.nested.insert(unit);
        }
        part
    }
}
