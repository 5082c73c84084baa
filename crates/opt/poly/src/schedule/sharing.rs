//! Lets nests that sweep the same arrays take turns, a plane or a few rows at a time, so that the later
//! ones find them in the cache. Each keeps the inner loops that suit it.

use xopt_ir::prelude::*;
use xopt_presburger::Linear;

use super::kernel::CHAINS;
use super::nest::Step;
use super::{Level, MAX_DIMS, Plan, Scheduler, Tile, dependences};
use crate::Attempt;
use crate::model::{Access, Dependence};

/// With more steps than this for each element, a nest does not wait for memory.
const MAX_STEPS: usize = 128;

/// How a statement goes through an array.
#[derive(Clone, Copy)]
struct Sweep {
    buffer: Value,
    /// The counter that picks the outermost subscript that moves.
    leading: usize,
    /// How many subscripts move.
    rank: usize,
}

impl Scheduler<'_> {
    /// The counters that no row has yet. None at all if a row mixes several.
    fn open_counters(&self, statement: usize) -> Vec<usize> {
        let counters = self.model.statements[statement].counters.iter();
        let open = counters.filter_map(|it| it.1.last_var());
        let open = open.filter(|&var| self.rows[statement].iter().all(|row| !row.has(var)));
        Some(Vec::from_iter(open))
            .filter(|it| it.len() == self.missing_rows(&[statement]))
            .unwrap_or_default()
    }

    fn sweeps(&self, statement: usize) -> Vec<Sweep> {
        let open = self.open_counters(statement);
        let accesses = &self.model.statements[statement].accesses;
        let sweep = |access: &Access| {
            let moving = access.subscripts.iter().filter(|it| open.iter().any(|&var| it.has(var)));
            let [first, .., last] = Vec::from_iter(moving.clone())[..] else { return None };
            let follows = |form: &Linear| {
                open.iter().copied().find(|&var| (form.clone() - Linear::var(var)).is_constant())
            };
            let leading = follows(first)?;
            let column = follows(last)?;
            let rank = moving.count();
            // Its other loops must be short, and must not be able to share loads across the leading one.
            let mut others = open.iter().filter(|&&var| !access.has(var));
            let steps = others.try_fold(1, |steps: usize, &var| {
                Some(steps * self.model.statements[statement].extent(self.ir, var))
                    .filter(|&it| it <= MAX_STEPS)
            })?;
            let is_reused = |it: &Access| it.has(column) && !it.has(leading);
            (leading != column && (steps == 1 || !accesses.iter().any(is_reused)))
                .then_some(Sweep { buffer: access.buffer, leading, rank })
        };
        accesses.iter().filter_map(sweep).collect()
    }

    /// The statements from the first on that sweep arrays in common, each with its leading counter, and
    /// the rank of those arrays. Statements with a single loop may lie between them.
    fn sweeping(&self, statements: &[usize]) -> (Vec<(usize, usize)>, usize) {
        let mut best = (Vec::new(), 0);
        for start in self.sweeps(statements[0]) {
            let mut row = Vec::new();
            let mut swept = vec![start.buffer];
            let mut length = 0;
            for &statement in statements {
                let sweeps = Vec::from_iter(
                    self.sweeps(statement).into_iter().filter(|it| it.rank == start.rank),
                );
                if let Some(&Sweep { leading, .. }) =
                    sweeps.iter().find(|it| swept.contains(&it.buffer))
                {
                    swept.extend(
                        sweeps.iter().filter(|it| it.leading == leading).map(|it| it.buffer),
                    );
                    row.push((statement, leading));
                    length = row.len();
                } else if let ([only], 2) = (&self.open_counters(statement)[..], start.rank) {
                    row.push((statement, *only));
                } else {
                    break;
                }
            }
            if length > best.0.len() {
                row.truncate(length);
                best = (row, start.rank);
            }
        }
        best
    }

    /// Plans as many of the statements as can take turns with the first. They are in an order that the
    /// dependences allow. Also returns how many that is; or `None`, with nothing changed, if it is just one.
    pub(super) fn plan_turns(
        &mut self,
        statements: &[usize],
        active: &[Dependence],
    ) -> Attempt<Option<(Plan, usize)>> {
        let mut most = statements.len();
        while most > 1 {
            let (members, rank) = self.sweeping(&statements[..most]);
            let group = Vec::from_iter(members.iter().map(|it| it.0));
            if group.len() < 2 {
                break;
            }
            let first = self.rows[group[0]].len();
            let active = dependences::among(&group, active);
            if self.add_turn_rows(&members, &active)? {
                let plan = if rank == 2 {
                    self.take_turns_by_rows(&group, &active, first)?
                } else {
                    self.note(&group, "takes turns with its neighbours, every plane".into());
                    self.share_loop(&group, &active, first)?
                };
                return Ok(Some((plan, group.len())));
            }
            self.truncate(&group, first);
            most = group.len() - 1;
        }
        Ok(None)
    }

    /// Gives each its leading counter and then its others, and returns whether they may take turns so.
    fn add_turn_rows(
        &mut self,
        members: &[(usize, usize)],
        active: &[Dependence],
    ) -> Attempt<bool> {
        let first = self.rows[members[0].0].len();
        for &(statement, leading) in members {
            let others = self.open_counters(statement).into_iter().filter(|&var| var != leading);
            self.rows[statement].extend([leading].into_iter().chain(others).map(Linear::var));
        }
        let is_long = |&(statement, leading): &(usize, usize)| {
            self.rows[statement].len() <= MAX_DIMS
                && self.model.statements[statement].extent(self.ir, leading) > 4 * CHAINS
        };
        let mut suits = members.iter().all(is_long) && self.is_forward(active, first)?;
        for &(statement, _) in members {
            let own = dependences::among(&[statement], active);
            let dims = Vec::from_iter(first..self.rows[statement].len());
            suits = suits && self.inside_all(&own, &dims)?.is_some();
        }
        Ok(suits)
    }

    fn take_turns_by_rows(
        &mut self,
        group: &[usize],
        active: &[Dependence],
        dim: usize,
    ) -> Attempt<Plan> {
        self.place(group)?;
        let lanes = |&it: &usize| self.placed[it].max_lanes(self.ir, self.target);
        let size = group.iter().map(lanes).fold(CHAINS, usize::max);
        self.note(group, format!("takes turns with its neighbours, every {size} rows"));
        let turns = [Step::Tiles(Tile { dim, size, level: Level::Turn })];
        self.plan_steps(group, active, &turns, 2, &mut |it, _| {
            // One turn is too little work to share among threads.
            it.is_in_parallel = true;
            let plan = |&statement: &usize| {
                let own = dependences::among(&[statement], active);
                it.plan_nest(&[statement], &own, dim..it.rows[statement].len())
            };
            Ok(Plan::Sequence(group.iter().map(plan).collect::<Attempt<_>>()?))
        })
    }
}
