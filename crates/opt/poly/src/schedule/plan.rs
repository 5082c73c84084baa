//! The schedule tree that the scheduler makes and the generator builds.

use indexmap::IndexSet;
use xopt_ir::{Loc, Value};
use xopt_presburger::{Conjunction, Linear};

use crate::statement::Statement;
use crate::target::TargetMachine;

/// What is gained, and where.
pub(crate) type Remarks = IndexSet<(Loc, String)>;

/// The most schedule dimensions that a statement may have.
pub(super) const MAX_DIMS: usize = 8;
const TILE_LEVELS: usize = 4;

/// The variables of the new loops: the parameters, the schedule dimensions, the numbers of their tiles, and that of a
/// wavefront of tiles.
#[derive(Clone, Copy)]
pub(crate) struct Space {
    pub(crate) params: usize,
}

#[derive(Clone, Copy)]
pub(crate) enum TileLevel {
    /// Several nests run in each tile, one after the other.
    Fusion,
    Cache,
    Register,
    /// One vector of a register tile.
    Vector,
}

/// A schedule dimension, cut into equal parts.
#[derive(Clone, Copy)]
pub(crate) struct Tile {
    pub(crate) dim: usize,
    pub(crate) size: usize,
    pub(crate) level: TileLevel,
}

impl Tile {
    pub(super) fn cache(dim: usize, size: usize) -> Tile {
        Tile { dim, size: size.max(2), level: TileLevel::Cache }
    }

    pub(super) fn register(dim: usize, size: usize) -> Tile {
        Tile { dim, size, level: TileLevel::Register }
    }
}

impl Space {
    pub(crate) fn vars(self) -> usize {
        self.wavefront_var() + 1
    }

    pub(crate) fn wavefront_var(self) -> usize {
        self.params + MAX_DIMS * (1 + TILE_LEVELS)
    }

    pub(crate) fn var(self, dim: usize) -> usize {
        self.params + dim
    }

    pub(crate) fn tile_var(self, tile: Tile) -> usize {
        self.params + MAX_DIMS + TILE_LEVELS * tile.dim + tile.level as usize
    }

    /// The first point of the current tile.
    pub(crate) fn start(self, tile: Tile) -> Linear {
        Linear::var(self.tile_var(tile)) * tile.size as i64
    }

    /// The inequalities that keep a variable in the current tile.
    pub(crate) fn within(self, tile: Tile, var: usize) -> [Linear; 2] {
        let offset = Linear::var(var) - self.start(tile);
        [offset.clone(), offset.negate() + tile.size as i64]
    }

    /// An inequality that holds if the given one does at every point of some tiles.
    pub(crate) fn throughout(
        self,
        mut of: Linear,
        tiles: impl IntoIterator<Item = Tile>,
    ) -> Linear {
        for tile in tiles {
            let var = self.var(tile.dim);
            let worst = if of.coefficient(var).signum() < 0 { tile.size as i64 - 1 } else { 0 };
            of.substitute(var, &(self.start(tile) + worst));
        }
        of
    }
}

pub(crate) enum Plan {
    Sequence(Vec<Plan>),
    Statement(usize),
    Loop(Loop, Box<Plan>),
    /// An innermost loop that runs several iterations of a statement at once.
    Vector {
        dim: usize,
        lanes: usize,
        statement: usize,
    },
    /// Computes some values ahead, into a buffer in the order that a kernel will want them.
    Pack(Pack, Box<Plan>),
    /// One register tile. Where one statement fills it, the kernel runs. Elsewhere the plan does, which
    /// has loops over the inner dimensions and the points of the tile.
    Kernel(Kernel, Box<Plan>),
    Offer(Box<Offer>),
}

/// A nest for the planner of dense nests, and what to do if that declines.
pub(crate) struct Offer {
    pub(crate) statement: Statement,
    /// Those of its own loops, in their original order.
    pub(crate) vars: Vec<usize>,
    pub(crate) target: TargetMachine,
    pub(crate) loc: Loc,
    pub(crate) otherwise: Plan,
    /// What `otherwise` gains.
    pub(crate) remarks: Remarks,
}

#[derive(Clone, Copy)]
pub(crate) struct Loop {
    pub(crate) over: LoopOver,
    pub(crate) is_parallel: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum LoopOver {
    /// The values of a schedule dimension.
    Points(usize),
    Tiles(Tile),
    /// The diagonals of a grid of tiles. The loops over both kinds of tile come next.
    Wavefronts([Tile; 2]),
}

/// A micro-kernel: the unrolled code for a full register tile, with the loops just around it.
#[derive(Clone, Default)]
pub(crate) struct Kernel {
    pub(crate) statements: Vec<usize>,
    /// The dimensions outside the register tile, and those of the loops in it. Outermost first.
    pub(crate) outer: Vec<usize>,
    pub(crate) inner: Vec<usize>,
    pub(crate) unrolled: Option<Tile>,
    pub(crate) vectorized: Option<Tile>,
    /// Of one vector, if there are any.
    pub(crate) lanes: usize,
    /// Whether each lane runs a step behind the one before, and takes its results.
    pub(crate) is_wavefront: bool,
    /// Points that must not be run in vectors.
    pub(crate) obstacles: Vec<Conjunction>,
}

impl Kernel {
    pub(crate) fn tiles(&self) -> impl Iterator<Item = Tile> {
        self.unrolled.into_iter().chain(self.vectorized)
    }

    /// The dimensions within the register tile, outermost first.
    pub(super) fn order(&self) -> Vec<usize> {
        self.inner.iter().copied().chain(self.tiles().map(|tile| tile.dim)).collect()
    }
}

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
            Plan::Loop(_, body) | Plan::Pack(_, body) | Plan::Kernel(_, body) => body.statements(),
            Plan::Offer(offer) => offer.otherwise.statements(),
        }
    }

    pub(crate) fn has_offer(&self) -> bool {
        match self {
            Plan::Sequence(parts) => parts.iter().any(Plan::has_offer),
            Plan::Loop(_, body) => body.has_offer(),
            other => matches!(other, Plan::Offer(_)),
        }
    }

    /// Puts loops around it, the first outermost.
    pub(super) fn inside(self, loops: &[Loop]) -> Plan {
        loops.iter().rfold(self, |body, &outer| Plan::Loop(outer, Box::new(body)))
    }

    pub(super) fn after_packing(self, pack: Pack) -> Plan {
        if pack.values.is_empty() { self } else { Plan::Pack(pack, Box::new(self)) }
    }
}
