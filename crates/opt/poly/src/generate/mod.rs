//! Builds the loops of a plan, by scanning the polyhedra of its statements.

mod index;
mod kernel;
mod pack;
mod squares;
mod statement;
mod unrolled;

use rustc_hash::FxHashMap;
use xopt_arith::{AddI, MulI, ShRSI, SubI, index};
use xopt_ir::prelude::*;
use xopt_presburger::{Budget, Conjunction, Linear};
use xopt_scf as scf;

use crate::Attempt;
use crate::model::{Model, Statement};
use crate::polyhedra::{from_walls, needed, project, walls};
use crate::schedule::{Plan, Schedule, Space, Tile};
use index::extreme;
pub(crate) use index::{bounds, inside};
pub(crate) use statement::has_vector_form;
use statement::{Instance, Memory};

/// Builds at the cursor.
pub(crate) fn generate(
    ir: &mut Ir,
    model: &Model,
    schedule: &Schedule,
    budget: &Budget,
) -> Attempt {
    let space = Space { params: model.params.len() };
    let mut values = vec![None; space.vars()];
    values.iter_mut().zip(&model.params).for_each(|(value, &param)| *value = Some(param));
    let scope = Scope {
        values,
        context: Vec::new(),
        tiling: Vec::new(),
        clamp: None,
        packed: FxHashMap::default(),
    };
    Generator { model, statements: &schedule.statements, space, budget }.plan(
        ir,
        &scope,
        &schedule.plan,
    )
}

struct Generator<'a> {
    model: &'a Model,
    statements: &'a [Statement],
    space: Space,
    budget: &'a Budget,
}

/// What the loops and conditions around the cursor have fixed.
#[derive(Clone)]
struct Scope {
    values: Vec<Option<Value>>,
    /// Walls that are known to hold.
    context: Vec<Linear>,
    /// The walls of the current tiles.
    tiling: Vec<Linear>,
    /// A variable whose loops are cut short: they start no earlier, or end no later.
    clamp: Option<(usize, Option<Value>, Option<Value>)>,
    /// Where values have been packed.
    packed: FxHashMap<Value, pack::Packed>,
}

impl Scope {
    fn value(&self, var: usize) -> Value {
        self.values[var].expect("a form only has variables that are in scope")
    }

    fn linear(&self, ir: &mut Ir, form: &Linear) -> Attempt<Value> {
        index::linear(ir, form, &|var| self.value(var))
    }

    fn with(&self, var: usize, value: Value, facts: &[Linear]) -> Scope {
        let mut inner = self.knowing(facts);
        inner.values[var] = Some(value);
        inner
    }

    fn knowing(&self, facts: &[Linear]) -> Scope {
        Scope { context: [&self.context, facts].concat(), ..self.clone() }
    }
}

type Body<'a> = &'a mut dyn FnMut(&mut Ir, &Scope) -> Attempt;

/// Runs `body` where a condition holds, or just runs it if there is none.
fn when(ir: &mut Ir, condition: Option<Value>, body: impl FnOnce(&mut Ir) -> Attempt) -> Attempt {
    let Some(condition) = condition else { return body(ir) };
    let choice = scf::If::build(ir, condition, &[], |_| Values::new());
    ir.at(Point::Start(choice.then_block(ir)), body)
}

/// A loop in steps of one that carries some values.
fn count(
    ir: &mut Ir,
    [lower, upper]: [Value; 2],
    inits: &[Value],
    body: impl FnOnce(&mut Ir, Value, &[Value]) -> Attempt<Values>,
) -> Attempt<Values> {
    let one = index(ir, 1);
    let mut outcome = Ok(());
    let each = scf::For::build(ir, lower, upper, one, inits, |ir, counter, carried| {
        body(ir, counter, carried)
            .map_err(|why| outcome = Err(why))
            .unwrap_or_else(|()| carried.into())
    });
    outcome.map(|()| each.results(ir))
}

/// A loop over whole blocks of each size in turn, and then one over the steps that are left. The sizes
/// are powers of two. `body` gets its first step and how many to take.
fn in_blocks(
    ir: &mut Ir,
    [mut lower, upper]: [Value; 2],
    sizes: impl IntoIterator<Item = usize>,
    inits: &[Value],
    mut body: impl FnMut(&mut Ir, Value, usize, &[Value]) -> Attempt<Values>,
) -> Attempt<Values> {
    let mut values = Values::from_slice(inits);
    for size in sizes {
        let [zero, width, shift] = [0, size, size.ilog2() as usize].map(|it| index(ir, it as i64));
        let length = SubI::build(ir, upper, lower).result(ir);
        let length = extreme(ir, [length, zero], true);
        let blocks = ShRSI::build(ir, length, shift).result(ir);
        let start_of = |ir: &mut Ir, number: Value| {
            let distance = MulI::build(ir, number, width);
            AddI::build(ir, lower, distance).result(ir)
        };
        values = count(ir, [zero, blocks], &values, |ir, number, carried| {
            let first = start_of(ir, number);
            body(ir, first, size, carried)
        })?;
        lower = start_of(ir, blocks);
    }
    count(ir, [lower, upper], &values, |ir, counter, carried| body(ir, counter, 1, carried))
}

impl Generator<'_> {
    fn plan(&self, ir: &mut Ir, scope: &Scope, plan: &Plan) -> Attempt {
        match plan {
            Plan::Sequence(parts) => parts.iter().try_for_each(|part| self.plan(ir, scope, part)),
            Plan::Statement(statement) => self.pieces(&[*statement]).iter().try_for_each(|piece| {
                let Some(shadow) = self.shadow(scope, piece, &[])? else { return Ok(()) };
                self.guarded(ir, scope, &shadow, &mut |ir, scope| {
                    self.instance(scope, *statement).run(ir, &mut Memory::default())
                })
            }),
            Plan::Points { dim, is_parallel, body } => {
                let var = self.space.coordinate(*dim);
                let pieces = self.pieces(&body.statements());
                self.scan(ir, scope, var, &pieces, *is_parallel, &mut |ir, scope| {
                    self.plan(ir, scope, body)
                })
            }
            Plan::Tiles { tile, is_parallel, body } => {
                let var = self.space.number(*tile);
                let pieces = self.pieces(&body.statements());
                self.scan(
                    ir,
                    &self.tiled(scope, *tile),
                    var,
                    &pieces,
                    *is_parallel,
                    &mut |ir, scope| self.plan(ir, scope, body),
                )
            }
            Plan::Vector { dim, lanes, statement } => self
                .pieces(&[*statement])
                .iter()
                .try_for_each(|piece| self.vector_loop(ir, scope, piece, *statement, *dim, *lanes)),
            Plan::Pack(pack, body) => self.pack(ir, scope, pack, body),
            Plan::Kernel(kernel) => self.kernel(ir, scope, kernel),
        }
    }

    fn pieces(&self, statements: &[usize]) -> Vec<Conjunction> {
        statements.iter().flat_map(|&it| &self.statements[it].pieces).cloned().collect()
    }

    fn instance<'s>(&'s self, scope: &'s Scope, statement: usize) -> Instance<'s> {
        Instance::new(self.model, &self.statements[statement], scope)
    }

    fn tiled(&self, scope: &Scope, tile: Tile) -> Scope {
        let offset = Linear::var(self.space.coordinate(tile.dim)) - self.space.start(tile);
        let tiling =
            [&scope.tiling[..], &[offset.clone(), -offset + (tile.size as i64 - 1)]].concat();
        Scope { tiling, ..scope.clone() }
    }

    fn is_empty<'w>(&self, walls: impl IntoIterator<Item = &'w Linear>) -> Attempt<bool> {
        Ok(from_walls(self.space.vars(), walls).is_empty(self.budget)?)
    }

    /// The walls that a piece in the current tiles sets to the variables in scope and to `more`,
    /// less those that are known. `None` if it has no points here.
    fn shadow(
        &self,
        scope: &Scope,
        piece: &Conjunction,
        more: &[usize],
    ) -> Attempt<Option<Vec<Linear>>> {
        let here = [walls(piece), scope.tiling.clone()].concat();
        if self.is_empty(here.iter().chain(&scope.context))? {
            return Ok(None);
        }
        let keeps = |var: usize| scope.values[var].is_some() || more.contains(&var);
        let shadow = project(&from_walls(self.space.vars(), &here), keeps, self.budget)?;
        needed(self.space.vars(), shadow, &scope.context, self.budget).map(Some)
    }

    fn guarded(&self, ir: &mut Ir, scope: &Scope, walls: &[Linear], body: Body<'_>) -> Attempt {
        let condition = index::inside(ir, walls, &|var| scope.value(var))?;
        when(ir, condition, |ir| body(ir, &scope.knowing(walls)))
    }

    fn implies(&self, scope: &Scope, walls: &[Linear], wall: &Linear) -> Attempt<bool> {
        Ok(walls.contains(wall)
            || from_walls(self.space.vars(), walls.iter().chain(&scope.context))
                .implies(wall, self.budget)?)
    }

    /// Those of `walls` that hold throughout `shadow`.
    fn holding(&self, scope: &Scope, shadow: &[Linear], walls: &[Linear]) -> Attempt<Vec<Linear>> {
        let holds = |wall: &Linear| {
            self.implies(scope, shadow, wall).map(|it| it.then(|| wall.clone())).transpose()
        };
        walls.iter().filter_map(holds).collect()
    }

    /// A loop over the values that `var` has in any of the pieces.
    fn scan(
        &self,
        ir: &mut Ir,
        scope: &Scope,
        var: usize,
        pieces: &[Conjunction],
        is_parallel: bool,
        body: Body<'_>,
    ) -> Attempt {
        let mut shadows: Vec<Vec<Linear>> = Vec::new();
        for piece in pieces {
            shadows.extend(self.shadow(scope, piece, &[var])?);
        }
        for index in (0..shadows.len()).rev() {
            let inner = shadows.remove(index);
            let covers = |outer: &Vec<Linear>| {
                self.holding(scope, &inner, outer).map(|it| it.len() == outer.len())
            };
            if !shadows.iter().map(covers).collect::<Attempt<Vec<bool>>>()?.contains(&true) {
                shadows.insert(index, inner);
            }
        }
        if shadows.is_empty() {
            return Ok(());
        }
        let mut common = Vec::from_iter(indexmap::IndexSet::<Linear>::from_iter(shadows.concat()));
        for shadow in &shadows {
            common = self.holding(scope, shadow, &common)?;
        }
        let (own, outer): (Vec<Linear>, Vec<Linear>) =
            common.into_iter().partition(|wall| wall.has(var));
        self.guarded(ir, scope, &outer, &mut |ir, scope| {
            let value = |var| scope.value(var);
            // The walls that all share are part of each one's bounds, so that they hold in the loop.
            let ranges = shadows.iter().map(|it| {
                bounds(
                    ir,
                    &Vec::from_iter(indexmap::IndexSet::<Linear>::from_iter(
                        [&it[..], &own].concat(),
                    )),
                    var,
                    &value,
                )
            });
            let (lower, upper): (Values, Values) =
                ranges.collect::<Attempt<Vec<_>>>()?.into_iter().map(|[a, b]| (a, b)).unzip();
            let mut range = [extreme(ir, lower, false), extreme(ir, upper, true)];
            match scope.clamp.filter(|clamp| clamp.0 == var) {
                Some((_, start, end)) => {
                    range = [
                        extreme(ir, start.into_iter().chain([range[0]]), true),
                        extreme(ir, end.into_iter().chain([range[1]]), false),
                    ]
                }
                None if own
                    .iter()
                    .any(|it| it.coefficient(var).is_unit() && own.contains(&-it.clone()))
                    && own.len() == 2
                    && shadows.len() == 1 =>
                {
                    return body(ir, &scope.with(var, range[0], &own));
                }
                None => {}
            }
            let mut iteration =
                |ir: &mut Ir, counter: Value| body(ir, &scope.with(var, counter, &own));
            if !is_parallel {
                return count(ir, range, &[], |ir, counter, _| {
                    iteration(ir, counter).map(|()| Values::new())
                })
                .map(drop);
            }
            let one = index(ir, 1);
            let mut outcome = Ok(());
            scf::Parallel::build(ir, &range[..1], &range[1..], &[one], &[], |ir, counters| {
                outcome = iteration(ir, counters[0]);
                scf::Reduce::build(ir, &[], |_, _, total, _| total);
            });
            outcome
        })
    }

    /// Whole vectors, narrower ones if those are very wide, and then the iterations that are left, one by one.
    fn vector_loop(
        &self,
        ir: &mut Ir,
        scope: &Scope,
        piece: &Conjunction,
        statement: usize,
        dim: usize,
        lanes: usize,
    ) -> Attempt {
        let var = self.space.coordinate(dim);
        let Some(shadow) = self.shadow(scope, piece, &[var])? else { return Ok(()) };
        let (own, outer): (Vec<Linear>, Vec<Linear>) =
            shadow.into_iter().partition(|wall| wall.has(var));
        self.guarded(ir, scope, &outer, &mut |ir, scope| {
            let range = bounds(ir, &own, var, &|var| scope.value(var))?;
            let narrower = Some(lanes / 4).filter(|&it| it >= 4);
            in_blocks(ir, range, [lanes].into_iter().chain(narrower), &[], |ir, first, lanes, _| {
                let scope = scope.with(var, first, &[]);
                let mut instance = self.instance(&scope, statement).across(var, lanes);
                instance.run(ir, &mut Memory::default()).map(|()| Values::new())
            })
            .map(drop)
        })
    }
}
