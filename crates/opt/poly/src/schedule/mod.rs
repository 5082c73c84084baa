//! Decides the new loops.
//!
//! Each statement gets a row for each loop around it: a form over its counters. The loops scan the
//! values of the rows, which are the statement's *coordinates*.

mod dependences;
mod kernel;
mod nest;
mod product;
mod recurrence;
mod rows;
mod shape;
mod sharing;

use xopt_ir::prelude::*;
use xopt_presburger::{Budget, Conjunction, Linear};

use crate::model::{Dependence, Model, Statement};
use crate::{Attempt, Target, require};
pub(crate) use kernel::MAX_SQUARE;
pub(crate) use shape::Stride;

/// The most coordinates that a statement may have.
const MAX_DIMS: usize = 8;

/// The variables of the new loops: the parameters, the coordinates, and the numbers of their tiles.
#[derive(Clone, Copy)]
pub(crate) struct Space {
    pub(crate) params: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Level {
    /// Two nests take turns at each.
    Turn,
    Cache,
    Register,
}

/// A coordinate, cut into equal parts.
#[derive(Clone, Copy)]
pub(crate) struct Tile {
    pub(crate) dim: usize,
    pub(crate) size: usize,
    pub(crate) level: Level,
}

impl Space {
    pub(crate) fn vars(self) -> usize {
        self.params + 4 * MAX_DIMS
    }

    pub(crate) fn coordinate(self, dim: usize) -> usize {
        self.params + dim
    }

    pub(crate) fn number(self, tile: Tile) -> usize {
        self.params + MAX_DIMS + 3 * tile.dim + tile.level as usize
    }

    /// The least coordinate in a tile.
    pub(crate) fn start(self, tile: Tile) -> Linear {
        Linear::var(self.number(tile)) * tile.size as i64
    }
}

pub(crate) enum Plan {
    Sequence(Vec<Plan>),
    Statement(usize),
    /// A loop over a coordinate.
    Points {
        dim: usize,
        is_parallel: bool,
        body: Box<Plan>,
    },
    /// A loop over its tiles.
    Tiles {
        tile: Tile,
        is_parallel: bool,
        body: Box<Plan>,
    },
    /// An innermost loop that runs several iterations of a statement at once.
    Vector {
        dim: usize,
        lanes: usize,
        statement: usize,
    },
    /// Computes some values ahead, into a buffer in the order that a kernel will want them.
    Pack(Pack, Box<Plan>),
    Kernel(Kernel),
}

/// One register tile. Where one statement fills it, that runs unrolled, and elsewhere `rest` does.
pub(crate) struct Kernel {
    pub(crate) statements: Vec<usize>,
    /// The loops around the unrolled code, outermost first.
    pub(crate) inner: Vec<usize>,
    pub(crate) unrolled: Option<Tile>,
    /// With the lanes of one vector.
    pub(crate) vectorized: Option<(Tile, usize)>,
    /// Points that must not be run in vectors.
    pub(crate) obstacles: Vec<Conjunction>,
    /// Loops over `inner` and the two tiles, in that order.
    pub(crate) rest: Box<Plan>,
}

#[derive(Clone)]
pub(crate) struct Pack {
    pub(crate) statement: usize,
    /// These vary along `along` and `depth`, and not along `across`.
    pub(crate) values: Vec<Value>,
    pub(crate) along: Tile,
    pub(crate) across: usize,
    pub(crate) depth: Tile,
    /// The cache tile, if all its register tiles are packed at once.
    pub(crate) block: Option<Tile>,
}

impl Plan {
    pub(crate) fn statements(&self) -> Vec<usize> {
        match self {
            Plan::Sequence(parts) => parts.iter().flat_map(Plan::statements).collect(),
            Plan::Statement(statement) | Plan::Vector { statement, .. } => vec![*statement],
            Plan::Points { body, .. } | Plan::Tiles { body, .. } | Plan::Pack(_, body) => {
                body.statements()
            }
            Plan::Kernel(kernel) => kernel.rest.statements(),
        }
    }
}

pub(crate) struct Schedule {
    pub(crate) plan: Plan,
    /// In terms of their coordinates.
    pub(crate) statements: Vec<Statement>,
    /// What is gained, and where.
    pub(crate) notes: Vec<(Loc, String)>,
}

pub(crate) fn schedule(
    ir: &Ir,
    model: &Model,
    target: &Target,
    budget: &Budget,
) -> Attempt<Schedule> {
    let mut scheduler = Scheduler {
        ir,
        model,
        target,
        budget,
        space: Space { params: model.params.len() },
        rows: vec![Vec::new(); model.statements.len()],
        placed: model.statements.clone(),
        notes: Vec::new(),
        is_in_parallel: false,
    };
    let plan = scheduler.arrange(&Vec::from_iter(0..model.statements.len()), &model.dependences)?;
    Ok(Schedule { plan, statements: scheduler.placed, notes: scheduler.notes })
}

struct Scheduler<'a> {
    ir: &'a Ir,
    model: &'a Model,
    target: &'a Target,
    budget: &'a Budget,
    space: Space,
    rows: Vec<Vec<Linear>>,
    placed: Vec<Statement>,
    notes: Vec<(Loc, String)>,
    /// Whether a loop around the current one is parallel.
    is_in_parallel: bool,
}

impl Scheduler<'_> {
    /// Plans statements that share their outer loops. `active` is what those leave unordered.
    fn arrange(&mut self, group: &[usize], active: &[Dependence]) -> Attempt<Plan> {
        let mut clusters: Vec<Vec<usize>> = Vec::new();
        for component in dependences::components(group, active) {
            match clusters.last_mut() {
                Some(last) if self.gains_by_fusing(last, &component, active)? => {
                    last.extend(component)
                }
                _ => clusters.push(component),
            }
        }
        let mut rest = &clusters[..];
        let mut plans = Vec::new();
        while let Some(cluster) = rest.first() {
            let lone = Vec::from_iter(rest.iter().take_while(|it| it.len() == 1).map(|it| it[0]));
            let (plan, taken) = match self.plan_turns(&lone, active)? {
                Some(turns) => turns,
                None => (self.arrange_cluster(cluster, &dependences::among(cluster, active))?, 1),
            };
            plans.push(plan);
            rest = &rest[taken..];
        }
        Ok(Plan::Sequence(plans))
    }

    fn arrange_cluster(&mut self, cluster: &[usize], active: &[Dependence]) -> Attempt<Plan> {
        let first = self.rows[cluster[0]].len();
        if self.add_all_rows(cluster, active)? {
            self.place(cluster)?;
            return self.plan_nest(cluster, active, first..self.rows[cluster[0]].len());
        }
        // They part ways further in, which the outermost loop alone leaves the most room for.
        self.truncate(cluster, first);
        require!(
            first < MAX_DIMS && self.add_band(cluster, active, false)? > 0,
            "no order of its loops was found"
        );
        // A loop that is free and has unit strides is better left for the inside.
        let strided = |statement: usize| {
            let accesses = &self.model.statements[statement].accesses;
            let row = &self.rows[statement][first];
            row.last_var().is_none_or(|var| {
                accesses.iter().any(|it| it.stride(self.ir, var) == Stride::Other)
            })
        };
        if self.rows[cluster[0]].len() > first + 1
            && !self.deepest(cluster).into_iter().any(strided)
            && self.is_free(active, first)?
        {
            cluster.iter().for_each(|&it| _ = self.rows[it].remove(first));
        }
        self.share_loop(cluster, active, first)
    }

    /// Keeps statements together in the loop over one coordinate, and plans the inside afresh.
    fn share_loop(
        &mut self,
        cluster: &[usize],
        active: &[Dependence],
        first: usize,
    ) -> Attempt<Plan> {
        self.truncate(cluster, first + 1);
        let is_parallel = self.should_spread(active, first, self.missing_rows(cluster) + 1)?;
        if is_parallel {
            self.note(cluster, "its outer loop runs in parallel".into());
        }
        let inner = self.inside(active, first)?;
        let was_in_parallel = self.is_in_parallel;
        self.is_in_parallel |= is_parallel;
        let body = self.arrange(cluster, &inner);
        self.is_in_parallel = was_in_parallel;
        Ok(Plan::Points { dim: first, is_parallel, body: Box::new(body?) })
    }

    /// Whether a loop may run on threads, and does enough work in `depth` dimensions to pay for them.
    fn should_spread(&self, active: &[Dependence], dim: usize, depth: usize) -> Attempt<bool> {
        Ok(self.target.is_parallel
            && !self.is_in_parallel
            && depth >= 2
            && self.is_free(active, dim)?)
    }

    /// Two nests are fused if the second streams through an array that the first has written, and
    /// they have a common innermost loop that is as good as their own.
    fn gains_by_fusing(
        &mut self,
        earlier: &[usize],
        later: &[usize],
        active: &[Dependence],
    ) -> Attempt<bool> {
        let both = [earlier, later].concat();
        let first = self.rows[later[0]].len();
        let depth = self.missing_rows(later);
        let streamed = |statement: usize| {
            let accesses = self.model.statements[statement].accesses.iter();
            accesses.filter(|it| {
                it.subscripts.iter().filter(|form| !form.is_constant()).count() >= first + depth
            })
        };
        let is_shared =
            |buffer| later.iter().any(|&it| streamed(it).any(|access| access.buffer == buffer));
        let shares = earlier
            .iter()
            .any(|&it| streamed(it).any(|access| access.is_write && is_shared(access.buffer)));
        if !shares
            || depth < 2
            || both.len() > 4
            || both.iter().any(|&it| self.missing_rows(&[it]) != depth)
        {
            return Ok(false);
        }
        let active = dependences::among(&both, active);
        let gains = self.add_band(&both, &active, false)? == depth
            && self.missing_rows(&both) == 0
            && self.place(&both).is_ok()
            && {
                let streams = self.streaming_dims(&both, &active, first..first + depth)?;
                streams.first().is_some_and(|&dim| self.strided_accesses(&both, dim) == 0)
            };
        self.truncate(&both, first);
        Ok(gains)
    }

    fn note(&mut self, group: &[usize], text: String) {
        let deepest =
            group.iter().map(|&it| &self.model.statements[it]).max_by_key(|it| it.counters.len());
        let counter = deepest.and_then(|it| it.counters.last()).map(|it| it.0);
        let innermost =
            counter.and_then(|it| self.ir.value_block(it)).map(|it| self.ir.block_owner(it));
        self.notes.push((innermost.map_or(Loc::UNKNOWN, |op| self.ir.loc(op)), text));
    }
}
