//! One register tile: unrolled code for the steps at which it is full, and plain loops for the rest.

use xopt_arith::{AndI, OrI, Select, XOrI, constant, index};
use xopt_ir::prelude::*;
use xopt_presburger::{Conjunction, Linear};

use super::index::{self, border, extreme, less};
use super::{Generator, Scope, bounds, when};
use crate::polyhedra::{beyond, needed, walls};
use crate::schedule::{Kernel, Space, Tile};
use crate::{Attempt, guard};

/// A wall that holds if `wall` does at every point of some tiles.
pub(super) fn at_worst_corner(
    space: Space,
    wall: &Linear,
    tiles: impl IntoIterator<Item = Tile>,
) -> Linear {
    let mut wall = wall.clone();
    for tile in tiles {
        let var = space.coordinate(tile.dim);
        let offset = if wall.coefficient(var).signum() < 0 { tile.size as i64 - 1 } else { 0 };
        wall.substitute(var, &(space.start(tile) + offset));
    }
    wall
}

/// Whether `end` faces one of `walls` across a few steps.
fn is_near(walls: &[Linear], end: &Linear) -> bool {
    let gaps = walls.iter().map(|wall| wall.clone() + end).filter(Linear::is_constant);
    { gaps }.any(|gap| gap.constant().to_i64().is_some_and(|it| it < 32))
}

impl Kernel {
    pub(super) fn tiles(&self) -> impl Iterator<Item = Tile> + Clone {
        self.unrolled.into_iter().chain(self.vectorized.map(|it| it.0))
    }
}

/// The steps of the first inner loop at which one piece of a statement, and nothing else, fills the tile.
pub(super) struct Stretch {
    pub(super) statement: usize,
    /// What holds at those steps, of the variables in scope and those of the inner loops.
    pub(super) walls: Vec<Linear>,
    runs: Value,
    pub(super) range: [Value; 2],
    /// Whether anything may come before it.
    has_prologue: bool,
}

impl Generator<'_> {
    pub(super) fn kernel(&self, ir: &mut Ir, scope: &Scope, kernel: &Kernel) -> Attempt {
        let mut stretches = Vec::new();
        let everything = self.pieces(&kernel.rest.statements());
        for &statement in &kernel.statements {
            for piece in &self.statements[statement].pieces {
                let own = everything.iter().position(|it| it == piece);
                let others =
                    everything.iter().enumerate().filter(|it| Some(it.0) != own).map(|it| it.1);
                stretches.extend(self.stretch(
                    ir,
                    scope,
                    kernel,
                    statement,
                    piece,
                    &Vec::from_iter(others.chain(&kernel.obstacles)),
                )?);
            }
        }
        // At most one of them runs. If none does, it all counts as what comes after.
        let [no, yes] = [0, 1].map(|it| constant(ir, Type::I1, it));
        let least = index(ir, i64::MIN);
        let mut any = no;
        let mut range = [least; 2];
        for stretch in &mut stretches {
            let none_yet = XOrI::build(ir, any, yes);
            stretch.runs = AndI::build(ir, stretch.runs, none_yet).result(ir);
            any = OrI::build(ir, any, stretch.runs).result(ir);
            range = [0, 1].map(|end| {
                Select::build(ir, stretch.runs, stretch.range[end], range[end]).result(ir)
            });
        }
        let first = kernel.inner.first().map(|&dim| self.space.coordinate(dim));
        let rest = |ir: &mut Ir, start, end| {
            let scope = Scope {
                clamp: first.map(|var| (var, start, end)),
                packed: Default::default(),
                ..scope.clone()
            };
            self.plan(ir, &scope, &kernel.rest)
        };
        if stretches.iter().any(|it| it.has_prologue) {
            when(ir, Some(any), |ir| rest(ir, None, Some(range[0])))?;
        }
        for stretch in &stretches {
            when(ir, Some(stretch.runs), |ir| self.unrolled(ir, scope, kernel, stretch))?;
        }
        let is_left = first.is_none().then(|| XOrI::build(ir, any, yes).result(ir));
        when(ir, is_left, |ir| rest(ir, Some(range[1]), None))
    }

    fn stretch(
        &self,
        ir: &mut Ir,
        scope: &Scope,
        kernel: &Kernel,
        statement: usize,
        piece: &Conjunction,
        others: &[&Conjunction],
    ) -> Attempt<Option<Stretch>> {
        let inner = Vec::from_iter(kernel.inner.iter().map(|&dim| self.space.coordinate(dim)));
        let value = |var| scope.value(var);
        let all = Vec::from_iter(
            walls(piece)
                .iter()
                .chain(&scope.tiling)
                .map(|it| at_worst_corner(self.space, it, kernel.tiles())),
        );
        if self.is_empty(all.iter().chain(&scope.context))? {
            return Ok(None);
        }
        let mut full = needed(self.space.vars(), all, &scope.context, self.budget)?;
        let outer = Vec::from_iter(
            full.iter().filter(|wall| !inner.iter().any(|&var| wall.has(var))).cloned(),
        );
        let mut conditions = Values::from_iter(index::inside(ir, &outer, &value)?);
        let mut range = [0, 1].map(|it| index(ir, it));
        for &var in inner.iter().rev() {
            range = bounds(ir, &full, var, &value)?;
            conditions.push(less(ir, range[0], range[1]));
        }

        let first = inner.first().copied();
        let mut has_prologue = false;
        let starts = Vec::from_iter(
            full.iter()
                .filter(|wall| first.is_some_and(|var| wall.coefficient(var).signum() > 0))
                .cloned(),
        );
        for other in others.iter().copied().chain([piece]) {
            let Some(shadow) = self.shadow(scope, other, first.as_slice())? else { continue };
            for start in &starts {
                has_prologue |= !self.is_empty(
                    shadow.iter().chain(&outer).chain(&scope.context).chain([&beyond(start)]),
                )?;
            }
            if std::ptr::eq(other, piece)
                || self.is_empty(shadow.iter().chain(&full).chain(&scope.context))?
            {
                continue;
            }
            let (own, present): (Vec<Linear>, Vec<Linear>) =
                shadow.into_iter().partition(|wall| first.is_some_and(|var| wall.has(var)));
            let present =
                index::inside(ir, &present, &value)?.unwrap_or_else(|| constant(ir, Type::I1, 1));
            // The stretch ends where the other begins, unless that is at the start of the piece.
            let side =
                |sign: i64| {
                    Vec::from_iter(own.iter().filter(|wall| {
                        first.is_some_and(|var| wall.coefficient(var).signum() == sign)
                    }))
                };
            let is_cut_above = !side(-1).into_iter().any(|end| is_near(&walls(piece), end));
            let facing = side(if is_cut_above { 1 } else { -1 });
            let borders = facing
                .iter()
                .map(|wall| border(ir, wall, first.unwrap_or(0), &value))
                .collect::<Attempt<Values>>()?;
            let end = usize::from(is_cut_above);
            let cut = if borders.is_empty() {
                range[1 - end]
            } else {
                let edge = extreme(ir, borders, is_cut_above);
                extreme(ir, [edge, range[end]], !is_cut_above)
            };
            range[end] = Select::build(ir, present, cut, range[end]).result(ir);
            has_prologue |= first.is_some() && !is_cut_above;
        }
        conditions.push(less(ir, range[0], range[1]));
        let runs = guard::all(ir, conditions).expect("there is a condition");
        full.extend(scope.context.iter().cloned());
        Ok(Some(Stretch { statement, walls: full, runs, range, has_prologue }))
    }
}
