//! The unrolled code of a register tile, with scalar replacement across iterations.
//!
//! An element that stays the same through the inner loops, as `c[i][j]` does while `k` runs, is promoted
//! to a register. One that an iteration stores and the next loads, as `a[i][j - 1]`, is forwarded in one.

use xopt_ir::prelude::*;
use xopt_loops::Attempt;
use xopt_memref::Prefetch;
use xopt_presburger::Linear;

use super::access::WidenedAccess;
use super::transpose::TransposedBlock;
use super::{Instance, Memory, Scope};
use crate::control::in_blocks;
use crate::lanes::MAX_TRANSPOSED_LANES;
use crate::polyhedra::polyhedron;
use crate::schedule::{Kernel, Tile};
use crate::statement::{Access, Stride};

/// How many iterations ahead of a load its prefetch is.
const PREFETCH_DISTANCE: i64 = 24;
/// The hint to keep a line in every cache.
const PREFETCH_LOCALITY: i32 = 3;

/// The iterations of the first inner loop in which one statement, and nothing else, fills the tile.
pub(super) struct SteadyState {
    pub(super) statement: usize,
    /// What holds in them, of the variables in scope and those of the inner loops.
    pub(super) context: Vec<Linear>,
    pub(super) runs: Value,
    pub(super) range: [Value; 2],
    /// Whether anything may come before it.
    pub(super) has_prologue: bool,
}

/// The inner loops carry the promoted elements and then the forwarded ones.
struct KernelBody<'a> {
    kernel: &'a Kernel,
    state: &'a SteadyState,
    promoted: Vec<WidenedAccess>,
    forwarded: Vec<WidenedAccess>,
    blocks: Vec<TransposedBlock>,
}

impl Scope<'_> {
    pub(super) fn unrolled(&self, ir: &mut Ir, kernel: &Kernel, state: &SteadyState) -> Attempt {
        let statement = &self.statements[state.statement];
        let instances = self.instances(kernel, state.statement);
        let mut body = KernelBody {
            kernel,
            state,
            promoted: Vec::new(),
            forwarded: Vec::new(),
            blocks: Vec::new(),
        };
        for store in statement.stores() {
            let mut own = Vec::<WidenedAccess>::new();
            for new in instances.iter().map(|it| it.widen(ir, store)) {
                if own.iter().chain(&body.promoted).all(|it| it.elements != new.elements) {
                    own.push(new);
                }
            }
            let is_apart = |last: usize| {
                own[..last].iter().all(|it| it.elements.misses(ir, &own[last].elements))
            };
            if (0..own.len()).all(is_apart) && self.can_promote(ir, &body, store)? {
                body.promoted.extend(own);
            }
        }
        if let [dim] = kernel.inner[..] {
            let along = self.space.var(dim);
            for instance in &instances {
                for window in &self.windows {
                    let store = instance.widen(ir, &window.store);
                    let column = |lag: i64| WidenedAccess {
                        elements: store.elements.advanced(along, lag),
                        ..store
                    };
                    body.forwarded.extend(window.carried().map(column));
                }
                let is_written = |load: &Access| {
                    statement.stores().any(|it| self.model.may_alias(ir, it.buffer, load.buffer))
                };
                // Those that never change are made before the loop.
                for load in statement
                    .loads()
                    .filter(|it| kernel.vectorized.is_some() && !it.has(along) && !is_written(it))
                {
                    let load = instance.widen(ir, load);
                    if body.forwarded.iter().all(|it| it.elements != load.elements) {
                        body.forwarded.push(load);
                    }
                }
                for load in statement.loads().filter(|it| it.has(along)) {
                    let load = instance.widen(ir, load);
                    let next = load.elements.advanced(along, 1);
                    let is_new = body.forwarded.iter().all(|it| it.elements != load.elements);
                    if is_new && statement.stores().any(|it| instance.elements(it) == next) {
                        body.forwarded.push(load);
                    }
                }
            }
            if let (None, Some(tile)) = (kernel.unrolled, kernel.vectorized)
                && kernel.lanes <= MAX_TRANSPOSED_LANES
            {
                let vars = [self.space.var(tile.dim), along];
                body.blocks = self.transposed_blocks(ir, statement, &instances, vars, kernel.lanes);
            }
        }

        let mut start = self.values.clone();
        start.0.extend(kernel.inner.first().map(|&dim| (self.space.var(dim), state.range[0])));
        let carried = body.promoted.iter().chain(&body.forwarded);
        let inits: Values = carried.map(|it| it.load(ir, &start)).collect::<Attempt<_>>()?;
        let results = self.inner_loops(ir, &body, 0, 1, &inits)?;
        body.promoted.iter().zip(results).try_for_each(|(it, value)| it.store(ir, &start, value))
    }

    /// The instances that one iteration runs, in order.
    fn instances(&self, kernel: &Kernel, statement: usize) -> Vec<Instance<'_>> {
        let offsets = |tile: Option<Tile>| 0..tile.map_or(1, |it| it.size) as i64;
        let mut instances = Vec::new();
        for row in offsets(kernel.unrolled) {
            for column in offsets(kernel.vectorized).step_by(kernel.lanes.max(1)) {
                let mut instance = Instance::new(self, statement);
                if let Some(tile) = kernel.unrolled {
                    instance = instance.at(self.space.var(tile.dim), self.space.start(tile) + row);
                }
                if let Some(tile) = kernel.vectorized {
                    let var = self.space.var(tile.dim);
                    instance =
                        instance.at(var, self.space.start(tile) + column).across(var, kernel.lanes);
                }
                instances.push(instance);
            }
        }
        instances
    }

    /// Whether the elements that a store reaches stay the same through the inner loops, and are only
    /// ever reached by its subscripts.
    fn can_promote(&self, ir: &Ir, body: &KernelBody, store: &Access) -> Attempt<bool> {
        let statement = &self.statements[body.state.statement];
        let inner = &body.kernel.inner;
        let may_alias = |buffer: Value| self.model.may_alias(ir, buffer, store.buffer);
        let is_invariant =
            !inner.is_empty() && !inner.iter().any(|&dim| store.has(self.space.var(dim)));
        if !is_invariant || statement.other_buffers.iter().copied().any(may_alias) {
            return Ok(false);
        }
        // The store's place in the tile takes variables of its own.
        let vars = self.space.vars();
        let tiles = Vec::from_iter(body.kernel.tiles());
        let tile_of = |var: usize| tiles.iter().position(|it| self.space.var(it.dim) == var);
        let twin = |var: usize| tile_of(var).map_or(var, |index| vars + index);
        let mut both = body.state.context.clone();
        for (index, &tile) in tiles.iter().enumerate() {
            both.extend(self.space.within(tile, self.space.var(tile.dim)));
            both.extend(self.space.within(tile, vars + index));
        }
        for other in statement.accesses.iter().filter(|it| may_alias(it.buffer)) {
            let mut meeting = polyhedron(vars + tiles.len(), &both);
            for (mine, theirs) in store.subscripts.iter().zip(&other.subscripts) {
                meeting.add_equality(mine.rename(twin) - theirs);
            }
            let is_plain = other.buffer == store.buffer && ir.ty(store.buffer).layout().is_none();
            if !is_plain
                || other.subscripts != store.subscripts && !meeting.is_empty(self.budget)?
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The inner loops from number `depth` on; or if there are none, `count` iterations of the last.
    fn inner_loops(
        &self,
        ir: &mut Ir,
        body: &KernelBody,
        depth: usize,
        count: usize,
        carried: &[Value],
    ) -> Attempt<Values> {
        let Some(&dim) = body.kernel.inner.get(depth) else {
            return self.iterations(ir, body, count, carried);
        };
        let var = self.space.var(dim);
        let SteadyState { context, range, .. } = body.state;
        let range = if depth == 0 { *range } else { self.values.range(ir, context, var)? };
        let sizes = if body.blocks.is_empty() { &[1][..] } else { &[body.kernel.lanes, 1] };
        let block = |ir: &mut Ir, first, count, carried: &[Value]| {
            self.with(var, first).inner_loops(ir, body, depth + 1, count, carried)
        };
        Ok(in_blocks(ir, range, sizes, carried, block)?.0)
    }

    /// One iteration, or as many as a transposed block has columns.
    fn iterations(
        &self,
        ir: &mut Ir,
        body: &KernelBody,
        count: usize,
        carried: &[Value],
    ) -> Attempt<Values> {
        let elements = |access: &WidenedAccess| access.elements.clone();
        let (promoted, forwarded) = carried.split_at(body.promoted.len());
        let mut memory = Memory {
            promoted: body.promoted.iter().map(elements).zip(promoted.iter().copied()).collect(),
            known: body.forwarded.iter().map(elements).zip(forwarded.iter().copied()).collect(),
        };
        let along = body.kernel.inner.last().map_or(0, |&dim| self.space.var(dim));
        let blocks = if count > 1 { &body.blocks[..] } else { &[] };
        blocks.iter().rev().try_for_each(|it| it.load(ir, &self.values, &mut memory))?;
        for iteration in 0..count as i64 {
            let instances = self.instances(body.kernel, body.state.statement).into_iter();
            let mut instances =
                Vec::from_iter(instances.map(|it| it.at(along, Linear::var(along) + iteration)));
            instances.iter_mut().try_for_each(|it| it.run(ir, &mut memory))?;
            if promoted.is_empty() && body.kernel.inner.len() == 1 {
                self.prefetch(ir, body.state.statement, &instances[instances.len() - 1], along)?;
            }
        }
        blocks.iter().try_for_each(|it| it.store(ir, &self.values, &memory))?;
        let mut next = Values::from_iter(memory.promoted.values().take(promoted.len()).copied());
        for load in &body.forwarded {
            let load =
                WidenedAccess { elements: load.elements.advanced(along, count as i64), ..*load };
            next.push(memory.get(&load.elements).map_or_else(|| load.load(ir, &self.values), Ok)?);
        }
        Ok(next)
    }

    /// Hardware does not foresee a walk down a column, so each array that has one is asked for early.
    fn prefetch(&self, ir: &mut Ir, statement: usize, last: &Instance, along: usize) -> Attempt {
        let mut asked = Vec::new();
        for access in self.statements[statement].accesses.iter().rev() {
            if access.stride(ir, along) == Stride::Other && !asked.contains(&access.buffer) {
                let ahead = last.elements(access).advanced(along, PREFETCH_DISTANCE);
                let indices = ahead.indices(ir, &self.values, ahead.lanes - 1)?;
                Prefetch::build(ir, access.buffer, &indices, false, PREFETCH_LOCALITY, true);
                asked.push(access.buffer);
            }
        }
        Ok(())
    }
}
