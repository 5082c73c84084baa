//! Tile-level fusion: nests that traverse the same arrays share a loop over planes, or over tiles of a
//! few rows, so that the later ones find the data in the cache. Each keeps the inner loops that suit it.
//! For `y = A x; z = A' y`, eight rows of `A` serve the first nest and then the second.
//!
//! Invariant: no dependence runs backward along the shared dimension.

use xopt_ir::Value;
use xopt_loops::Attempt;
use xopt_presburger::Linear;

use super::cost::CHAINS;
use super::dependences::all;
use super::plan::TileLevel;
use super::{Group, LoopOver, MAX_DIMS, Plan, Scheduler, Tile};
use crate::statement::Access;

/// With more iterations than this for each element, a nest does not wait for memory.
const MAX_REUSE: usize = 128;
/// With no more rows or planes than this, an array is taken to stay in the cache anyway.
const MAX_CACHED_ROWS: usize = 32;

/// How a statement goes through an array.
struct Traversal {
    buffer: Value,
    /// The induction variable of the outermost subscript that moves.
    leading: usize,
    /// How many subscripts move.
    rank: usize,
}

/// Consecutive statements that traverse arrays in common.
#[derive(Default)]
struct Chain {
    statements: Vec<usize>,
    /// For each, the induction variable of the loop to share.
    leading: Vec<usize>,
    rank: usize,
}

impl Scheduler<'_> {
    /// The induction variables that no hyperplane has yet. None at all if a hyperplane mixes several.
    fn open_ivs(&self, statement: usize) -> Vec<usize> {
        let ivs = self.model.statements[statement].ivs.iter().filter_map(|it| it.1.last_var());
        let is_open = |&var: &usize| !self.hyperplanes[statement].iter().any(|it| it.has(var));
        let open = Vec::from_iter(ivs.filter(is_open));
        if open.len() == self.missing_dims(&[statement]) { open } else { Vec::new() }
    }

    fn traversals(&self, statement: usize) -> Vec<Traversal> {
        let open = self.open_ivs(statement);
        let statement = &self.model.statements[statement];
        let follows =
            |of: &Linear| open.iter().copied().find(|&it| (of - Linear::var(it)).is_constant());
        let traversal = |access: &Access| {
            let moves = |subscript: &&Linear| open.iter().any(|&var| subscript.has(var));
            let moving = Vec::from_iter(access.subscripts.iter().filter(moves));
            let [first, .., last] = moving[..] else { return None };
            let [leading, column] = [follows(first)?, follows(last)?];
            // Its other loops must be short, and must not be able to share loads across the leading one.
            let mut reuse = 1;
            for &var in open.iter().filter(|&&var| !access.has(var)) {
                reuse = statement
                    .trip_count(self.ir, var)
                    .checked_mul(reuse)
                    .filter(|&it| it <= MAX_REUSE)?;
            }
            let shares = statement.accesses.iter().any(|it| it.has(column) && !it.has(leading));
            let suits = leading != column && (reuse == 1 || !shares);
            suits.then_some(Traversal { buffer: access.buffer, leading, rank: moving.len() })
        };
        statement.accesses.iter().filter_map(traversal).collect()
    }

    /// The longest chain from the first statement on. Statements with a single loop may lie within it.
    fn longest_chain(&self, statements: &[usize]) -> Chain {
        let mut best = Chain::default();
        for Traversal { buffer, rank, .. } in self.traversals(statements[0]) {
            let mut leading = Vec::new();
            let mut buffers = vec![buffer];
            for &statement in statements {
                let mut own = self.traversals(statement);
                own.retain(|it| it.rank == rank);
                if let Some(shared) = own.iter().find(|it| buffers.contains(&it.buffer)) {
                    buffers.extend(
                        own.iter().filter(|it| it.leading == shared.leading).map(|it| it.buffer),
                    );
                    leading.push(shared.leading);
                    if leading.len() > best.leading.len() {
                        let statements = statements[..leading.len()].into();
                        best = Chain { statements, leading: leading.clone(), rank };
                    }
                } else if rank == 2
                    && let [only] = self.open_ivs(statement)[..]
                {
                    leading.push(only);
                } else {
                    break;
                }
            }
        }
        best
    }

    /// Plans as many of the statements as can be fused with the first. They are in an order that the
    /// dependences allow. Also returns how many that is; or `None`, with nothing changed, if it is just one.
    pub(super) fn plan_tile_fusion(
        &mut self,
        group: &Group,
        mut statements: &[usize],
    ) -> Attempt<Option<(Plan, usize)>> {
        while statements.len() > 1 {
            let chain = self.longest_chain(statements);
            let length @ 2.. = chain.statements.len() else { break };
            let group = group.subset(&chain.statements);
            let dim = self.dims(&group);
            if !self.add_chain_hyperplanes(&group, &chain.leading)? {
                self.truncate(&group, dim);
                statements = &statements[..length - 1];
            } else if chain.rank == 2 {
                return Ok(Some((self.fuse_tiles_of_rows(&group, dim)?, length)));
            } else {
                self.remark(&group, "fused with its neighbours, plane by plane");
                return Ok(Some((self.share_loop(&group, dim)?, length)));
            }
        }
        Ok(None)
    }

    /// Gives each its leading induction variable and then its others, and returns whether that is legal
    /// and worth it.
    fn add_chain_hyperplanes(&mut self, group: &Group, leading: &[usize]) -> Attempt<bool> {
        let first = self.dims(group);
        let mut suits = true;
        for (&statement, &leading) in group.statements.iter().zip(leading) {
            let others = self.open_ivs(statement).into_iter().filter(|&var| var != leading);
            self.hyperplanes[statement]
                .extend([leading].into_iter().chain(others).map(Linear::var));
            suits &= self.hyperplanes[statement].len() <= MAX_DIMS;
            suits &=
                self.model.statements[statement].trip_count(self.ir, leading) > MAX_CACHED_ROWS;
        }
        let is_legal = |&statement: &usize| {
            let dims = Vec::from_iter(first..self.hyperplanes[statement].len());
            Ok(self.unsatisfied_inside(&group.subset(&[statement]), &dims)?.is_some())
        };
        Ok(suits && self.is_forward(group, first)? && all(&group.statements, is_legal)?)
    }

    fn fuse_tiles_of_rows(&mut self, group: &Group, dim: usize) -> Attempt<Plan> {
        self.apply_hyperplanes(group)?;
        let size = group.statements.iter().map(|&it| self.max_lanes(it)).fold(CHAINS, usize::max);
        self.remark(group, format!("fused with its neighbours, in tiles of {size} rows"));
        let tile = Tile { dim, size, level: TileLevel::Fusion };
        let (loops, mut inside) = self.enter(group, [LoopOver::Tiles(tile)], 2)?;
        // One tile is too little work to share among threads.
        inside.may_parallelize = false;
        let mut plans = Vec::new();
        for &statement in &group.statements {
            let own = inside.subset(&[statement]);
            plans.push(self.plan_nest(&own, dim..self.dims(&own))?);
        }
        Ok(Plan::Sequence(plans).inside(&loops))
    }
}
