//! Changes of layout. For one tile of the axis that runs across the lanes, a nest becomes up to three kinds:
//!
//! 1. *Packs* compute operands ahead, into panels in which the lanes lie side by side.
//! 2. The *main* nest has the sums.
//! 3. If its results would not lie side by side, it leaves them in panels, and a *drain* does the rest.
//!
//! Each is a dense nest again, and gets a tiling of its own. So a transposed operand, a convolution's filter or a row
//! that is summed all come down to the same transposing copy.

use xopt_ir::Mixed::{self, Constant};
use xopt_ir::prelude::*;

use super::nest::{Access, Axes, CARRIED, DenseNest, Id, Node, Position, set_of};
use crate::statement::fills_bytes;

#[derive(Clone, Default)]
pub(super) struct Layout {
    pub(super) packed: Vec<Id>,
    pub(super) is_drained: bool,
    /// The outer axes that are scanned around the panels.
    pub(super) around: Vec<usize>,
}

pub(super) struct Parts {
    pub(super) packs: Vec<DenseNest>,
    pub(super) main: DenseNest,
    pub(super) drain: Option<DenseNest>,
}

/// Makes a panel of some elements, with a row for each point of some axes. Gives it, and the step of each axis.
pub(super) type NewPanel<'a> = dyn FnMut(Type, &[usize]) -> (Value, Vec<Mixed>) + 'a;

impl Layout {
    /// The one in which the loads that `is_wanted` picks are packed, with all that is made of them alone.
    pub(super) fn new(
        nest: &DenseNest,
        across: usize,
        is_wanted: impl Fn(&Access) -> bool,
    ) -> Layout {
        let varies = nest.dependences();
        let streams =
            |id: Id| varies[id] >> across & 1 == 1 && varies[id] & set_of(&nest.inner) != 0;
        let wanted = Vec::from_iter(
            nest.in_loops()
                .into_iter()
                .filter(|&id| streams(id) && nest.load(id).is_some_and(&is_wanted)),
        );
        let outside: Axes = wanted.iter().fold(0, |axes, &id| axes | varies[id]);
        let is_ahead = |id: Id| {
            varies[id] & (set_of(&nest.outer) | CARRIED) & !outside == 0
                && fills_bytes(nest.nodes[id].1)
        };
        let mut packed = Vec::new();
        let mut is_open = vec![false; nest.nodes.len()];
        nest.sums.iter().for_each(|sum| is_open[sum.next] = true);
        for id in (0..nest.nodes.len()).rev() {
            if !is_open[id] || !streams(id) {
                continue;
            } else if is_ahead(id) && nest.needed_by([id]).iter().any(|it| wanted.contains(it)) {
                packed.push(id);
            } else if let Node::Compute(_, operands) = &nest.nodes[id].0 {
                operands.iter().for_each(|&operand| is_open[operand] = true);
            }
        }
        // If no axis has them side by side, they are stored lane by lane.
        let is_row = |axis: usize| nest.stores.iter().all(|it| it.0.at.steps[axis] == Constant(1));
        let is_drained = !is_row(across) && nest.outer.iter().copied().any(is_row);
        let around = nest
            .outer
            .iter()
            .copied()
            .filter(|&axis| axis != across && outside >> axis & 1 == 1)
            .collect();
        Layout { packed, is_drained, around }
    }

    pub(super) fn has_panels(&self) -> bool {
        self.is_drained || !self.packed.is_empty()
    }

    /// The axes that give the rows of each panel.
    pub(super) fn rows_of_panels(&self, nest: &DenseNest, across: usize) -> Vec<Vec<usize>> {
        let varies = nest.dependences();
        let of_pack = |&id: &Id| {
            nest.inner.iter().copied().filter(|axis| varies[id] >> axis & 1 == 1).collect()
        };
        let within = nest
            .outer
            .iter()
            .copied()
            .filter(|axis| *axis != across && !self.around.contains(axis));
        self.packed.iter().map(of_pack).chain(self.is_drained.then(|| within.collect())).collect()
    }

    /// Splits a nest that has been cut down to one tile.
    pub(super) fn split(&self, nest: &DenseNest, across: usize, new_panel: &mut NewPanel) -> Parts {
        let mut main = nest.clone();
        main.outer.retain(|axis| !self.around.contains(axis));
        let mut panel = |element: Type, rows: &[usize]| {
            let (buffer, steps) = new_panel(element, rows);
            let mut at = Position::ZERO;
            at.steps[across] = Constant(1);
            rows.iter().zip(steps).for_each(|(&axis, step)| at.steps[axis] = step);
            Access { buffer, element, at, is_panel: true }
        };
        let rows = self.rows_of_panels(nest, across);
        let mut packs = Vec::new();
        for (&id, rows) in self.packed.iter().zip(&rows) {
            let access = panel(nest.nodes[id].1, rows);
            let outer = [rows, &[across][..]].concat();
            let stores = vec![(access.clone(), id)];
            packs.push(
                DenseNest {
                    outer,
                    inner: Vec::new(),
                    sums: Vec::new(),
                    stores,
                    guard: None,
                    ..nest.clone()
                }
                .flattened(None),
            );
            main.nodes[id].0 = Node::Load(access);
        }
        let drain = rows.last().filter(|_| self.is_drained).map(|rows| {
            let mut drain = DenseNest { inner: Vec::new(), sums: Vec::new(), ..main.clone() };
            main.stores.clear();
            for (id, (node, ty)) in drain.nodes.iter_mut().enumerate() {
                if let Node::Sum(_) = node {
                    main.stores.push((panel(*ty, rows), id));
                    *node = Node::Load(main.stores[main.stores.len() - 1].0.clone());
                }
            }
            drain.flattened(None)
        });
        Parts { packs, main: main.flattened(Some(across)), drain }
    }
}
