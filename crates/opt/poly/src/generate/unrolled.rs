//! The unrolled code of a register tile, and what it keeps in registers.

use xopt_ir::prelude::*;
use xopt_presburger::Linear;

use super::kernel::Stretch;
use super::squares::Square;
use super::statement::{Cells, Instance, Memory};
use super::{Generator, Scope, bounds, in_blocks};
use crate::Attempt;
use crate::model::Access;
use crate::polyhedra::from_walls;
use crate::schedule::{Kernel, MAX_SQUARE, Stride, Tile};

/// How far ahead of a load its prefetch is.
const PREFETCH_STEPS: usize = 24;

/// Cells whose values pass from step to step in registers.
struct Carried<'a> {
    /// The instance and the access that reach them.
    instance: usize,
    access: &'a Access,
    cells: Cells,
}

struct Unrolled<'a> {
    kernel: &'a Kernel,
    stretch: &'a Stretch,
    held: &'a [Carried<'a>],
    relayed: &'a [Carried<'a>],
    squares: &'a [Square],
}

impl Generator<'_> {
    /// The instances that one step runs, in order.
    fn instances<'s>(
        &'s self,
        scope: &'s Scope,
        kernel: &Kernel,
        statement: usize,
    ) -> Vec<Instance<'s>> {
        let columns = kernel.vectorized.map(|it| it.0);
        let lanes = kernel.vectorized.map_or(1, |it| it.1);
        let offsets = |tile: Option<Tile>, step: usize| {
            (0..tile.map_or(1, |it| it.size) as i64)
                .step_by(step)
                .map(move |offset| tile.map(|tile| (tile, offset)))
        };
        let instance = |row: Option<(Tile, i64)>, column: Option<(Tile, i64)>| {
            let place = |it: Instance<'s>, (tile, offset): (Tile, i64)| {
                it.at(self.space.coordinate(tile.dim), self.space.start(tile) + offset)
            };
            let placed = row.into_iter().chain(column).fold(self.instance(scope, statement), place);
            placed.across(columns.map_or(0, |tile| self.space.coordinate(tile.dim)), lanes)
        };
        offsets(kernel.unrolled, 1)
            .flat_map(|row| offsets(columns, lanes).map(move |column| (row, column)))
            .map(|(row, column)| instance(row, column))
            .collect()
    }

    /// Whether the cells that a store reaches stay the same through the inner loops, and are only
    /// ever reached by its subscripts.
    fn can_hold(
        &self,
        ir: &Ir,
        kernel: &Kernel,
        stretch: &Stretch,
        store: &Access,
    ) -> Attempt<bool> {
        let statement = &self.statements[stretch.statement];
        let is_still = !kernel.inner.is_empty()
            && kernel.inner.iter().all(|&dim| !store.has(self.space.coordinate(dim)));
        if !is_still
            || statement
                .other_buffers
                .iter()
                .any(|&it| self.model.may_overlap(ir, it, store.buffer))
        {
            return Ok(false);
        }
        // The store's place in the tile takes variables of its own.
        let vars = self.space.vars();
        let tiles = Vec::from_iter(kernel.tiles());
        let twin = |var: usize| {
            tiles
                .iter()
                .position(|it| self.space.coordinate(it.dim) == var)
                .map_or(var, |it| vars + it)
        };
        let mut both = from_walls(vars + tiles.len(), &stretch.walls);
        for &tile in &tiles {
            for var in [self.space.coordinate(tile.dim), twin(self.space.coordinate(tile.dim))] {
                let offset = Linear::var(var) - self.space.start(tile);
                both.add_inequality(-offset.clone() + (tile.size as i64 - 1));
                both.add_inequality(offset);
            }
        }
        for other in statement
            .accesses
            .iter()
            .filter(|it| self.model.may_overlap(ir, it.buffer, store.buffer))
        {
            let mut meeting = both.clone();
            store
                .subscripts
                .iter()
                .zip(&other.subscripts)
                .for_each(|(a, b)| meeting.add_equality(a.rename(twin) - b));
            let is_plain = other.buffer == store.buffer && ir.ty(store.buffer).layout().is_none();
            if !is_plain
                || other.subscripts != store.subscripts && !meeting.is_empty(self.budget)?
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The cells that live in registers through the inner loops.
    fn held(
        &self,
        ir: &Ir,
        scope: &Scope,
        kernel: &Kernel,
        stretch: &Stretch,
    ) -> Attempt<Vec<Carried<'_>>> {
        let instances = self.instances(scope, kernel, stretch.statement);
        let mut held = Vec::<Carried<'_>>::new();
        for access in self.statements[stretch.statement].accesses.iter().filter(|it| it.is_write) {
            let mut own: Vec<Carried<'_>> = Vec::new();
            for (instance, cells) in instances.iter().map(|it| it.cells(access)).enumerate() {
                if own.iter().chain(&held).all(|it| it.cells != cells) {
                    own.push(Carried { instance, access, cells });
                }
            }
            let are_apart = (0..own.len())
                .all(|last| own[..last].iter().all(|it| it.cells.misses(ir, &own[last].cells)));
            if are_apart && self.can_hold(ir, kernel, stretch, access)? {
                held.extend(own);
            }
        }
        Ok(held)
    }

    /// The cells that a step reads and the step before has written.
    fn relayed(&self, scope: &Scope, kernel: &Kernel, statement: usize) -> Vec<Carried<'_>> {
        let ([dim], mut relayed) = (&kernel.inner[..], Vec::<Carried<'_>>::new()) else {
            return Vec::new();
        };
        let var = self.space.coordinate(*dim);
        let accesses = &self.statements[statement].accesses;
        for (instance, it) in self.instances(scope, kernel, statement).iter().enumerate() {
            for access in accesses.iter().filter(|it| !it.is_write && it.has(var)) {
                let cells = it.cells(access);
                let is_written = accesses
                    .iter()
                    .any(|store| store.is_write && it.cells(store) == cells.next(var));
                if is_written && relayed.iter().all(|it| it.cells != cells) {
                    relayed.push(Carried { instance, access, cells });
                }
            }
        }
        relayed
    }

    fn load_all(
        &self,
        ir: &mut Ir,
        instances: &[Instance<'_>],
        all: &[Carried<'_>],
    ) -> Attempt<Values> {
        all.iter().map(|it| instances[it.instance].load(ir, it.access, &it.cells)).collect()
    }

    pub(super) fn unrolled(
        &self,
        ir: &mut Ir,
        scope: &Scope,
        kernel: &Kernel,
        stretch: &Stretch,
    ) -> Attempt {
        let held = self.held(ir, scope, kernel, stretch)?;
        let relayed = self.relayed(scope, kernel, stretch.statement);
        let start = match kernel.inner.first() {
            Some(&dim) => scope.with(self.space.coordinate(dim), stretch.range[0], &[]),
            None => scope.clone(),
        };
        let instances = self.instances(&start, kernel, stretch.statement);
        let first =
            [self.load_all(ir, &instances, &held)?, self.load_all(ir, &instances, &relayed)?]
                .concat();
        let squares = match (&kernel.inner[..], kernel.unrolled, kernel.vectorized) {
            (&[dim], None, Some((tile, lanes @ ..=MAX_SQUARE))) => {
                let vars = [tile.dim, dim].map(|it| self.space.coordinate(it));
                self.squares(ir, &self.statements[stretch.statement], &instances, vars, lanes)
            }
            _ => Vec::new(),
        };
        let code = Unrolled { kernel, stretch, held: &held, relayed: &relayed, squares: &squares };
        let last = if kernel.inner.is_empty() {
            self.steps(ir, scope, &code, 1, &first)?
        } else {
            self.inner_loops(ir, scope, &code, 0, &first)?
        };
        held.iter().zip(last).try_for_each(|(it, value)| {
            instances[it.instance].store(ir, it.access, &it.cells, value)
        })
    }

    /// The inner loops from number `depth` on. They carry the held cells and then the relayed ones.
    fn inner_loops(
        &self,
        ir: &mut Ir,
        scope: &Scope,
        code: &Unrolled<'_>,
        depth: usize,
        values: &[Value],
    ) -> Attempt<Values> {
        let var = self.space.coordinate(code.kernel.inner[depth]);
        let range = match depth {
            0 => code.stretch.range,
            _ => bounds(ir, &code.stretch.walls, var, &|var| scope.value(var))?,
        };
        let side = code.squares.first().map(Square::side);
        in_blocks(ir, range, side, values, |ir, first, count, carried| {
            let scope = scope.with(var, first, &[]);
            if depth + 1 < code.kernel.inner.len() {
                self.inner_loops(ir, &scope, code, depth + 1, carried)
            } else {
                self.steps(ir, &scope, code, count, carried)
            }
        })
    }

    /// One step, or as many as a square has columns.
    fn steps(
        &self,
        ir: &mut Ir,
        scope: &Scope,
        code: &Unrolled<'_>,
        count: usize,
        values: &[Value],
    ) -> Attempt<Values> {
        let mut memory = Memory::default();
        let (held, relayed) = values.split_at(code.held.len());
        memory.held.extend(code.held.iter().map(|it| it.cells.clone()).zip(held.iter().copied()));
        memory
            .known
            .extend(code.relayed.iter().map(|it| it.cells.clone()).zip(relayed.iter().copied()));
        let at_first = self.instances(scope, code.kernel, code.stretch.statement);
        let along = code.kernel.inner.last().map_or(0, |&dim| self.space.coordinate(dim));
        let squares = if count > 1 { code.squares } else { &[] };
        squares.iter().try_for_each(|it| it.load(ir, &at_first[0], &mut memory))?;
        for step in 0..count as i64 {
            let instances = self.instances(scope, code.kernel, code.stretch.statement).into_iter();
            let mut instances =
                Vec::from_iter(instances.map(|it| it.at(along, Linear::var(along) + step)));
            instances.iter_mut().try_for_each(|it| it.run(ir, &mut memory))?;
            if code.held.is_empty() {
                self.prefetch(ir, code, &instances)?;
            }
        }
        squares.iter().try_for_each(|it| it.store(ir, &at_first[0], &memory))?;
        let mut next = Values::from_iter(memory.held.values().take(held.len()).copied());
        for it in code.relayed {
            let cells = (0..count).fold(it.cells.clone(), |cells, _| cells.next(along));
            let known = memory.get(&cells);
            next.push(known.map_or_else(|| at_first[it.instance].load(ir, it.access, &cells), Ok)?);
        }
        Ok(next)
    }

    /// Hardware does not foresee a walk down a column, so each array that has one is asked for early.
    fn prefetch(&self, ir: &mut Ir, code: &Unrolled<'_>, instances: &[Instance<'_>]) -> Attempt {
        let ([dim], Some(last)) = (&code.kernel.inner[..], instances.last()) else { return Ok(()) };
        let var = self.space.coordinate(*dim);
        let mut asked = Vec::new();
        for access in self.statements[code.stretch.statement].accesses.iter().rev() {
            if access.stride(ir, var) == Stride::Other && !asked.contains(&access.buffer) {
                let ahead =
                    (0..PREFETCH_STEPS).fold(last.cells(access), |cells, _| cells.next(var));
                last.prefetch(ir, &ahead)?;
                asked.push(access.buffer);
            }
        }
        Ok(())
    }
}
