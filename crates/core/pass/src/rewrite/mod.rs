//! Applies folds and patterns until nothing changes.

mod budget;
mod constants;
mod dead_code;
mod history;
mod merge_blocks;
mod worklist;

use xopt_ir::{Diagnostic, Fold, Ir, Op, Pattern, Region, Result, Trait};

pub(crate) use budget::FoldBudget;
pub(crate) use constants::Constants;
pub(crate) use dead_code::edit_edges;
use history::History;
use worklist::Worklist;

use crate::manager::{Culprit, Settings, verify_or_repair};

/// Rewrites that one iteration may make: this many, and `REWRITES_PER_OP` for each op that it began with.
const BASE_REWRITES: usize = 100_000;
const REWRITES_PER_OP: usize = 100;
/// Going bottom up, a chain of rewrites can move the same ops or uses again at each link. So once
/// an iteration has touched each op this often on average, the order changes to top down.
const BOTTOM_UP_TOUCHES_PER_OP: usize = 16;

/// A greedy rewrite of all that is in an op, apart from the bodies of isolated ops.
///
/// It erases dead ops, folds, and tries patterns, revisiting whatever a change touches. It also
/// gathers constants at the top, and removes unreachable blocks and unused block arguments.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Rewrite<'a> {
    /// Patterns to try on every op, first to last.
    pub patterns: &'a [Pattern],
    /// Whether each op's canonicalization patterns are tried too.
    pub canonical: bool,
    /// Whether ops are visited first to last, outer before inner. Otherwise it is the reverse.
    pub top_down: bool,
    /// Whether dead blocks and block arguments are removed.
    pub simplify_regions: bool,
    /// Whether blocks that do the same are merged too.
    pub merge_blocks: bool,
    /// How many iterations over all ops there are at most.
    pub max_iterations: usize,
    /// After how many rewrites an iteration ends early.
    pub max_rewrites: usize,
    /// The names of patterns to leave out.
    pub disabled: &'a [String],
    /// If there are any, the names of the only patterns to use.
    pub enabled: &'a [String],
}

impl<'a> Rewrite<'a> {
    /// Folds, and these patterns.
    pub fn new(patterns: &'a [Pattern]) -> Rewrite<'a> {
        Rewrite {
            patterns,
            canonical: false,
            top_down: true,
            simplify_regions: true,
            merge_blocks: false,
            max_iterations: 10,
            max_rewrites: usize::MAX,
            disabled: &[],
            enabled: &[],
        }
    }

    /// The same, with these patterns.
    #[must_use]
    pub fn with(self, patterns: &'a [Pattern]) -> Rewrite<'a> {
        Rewrite { patterns, ..self }
    }

    /// Folds, and the canonicalization patterns.
    pub fn canonical() -> Rewrite<'a> {
        Rewrite { canonical: true, ..Rewrite::new(&[]) }
    }

    /// Rewrites what is in `root`, and returns whether an iteration found nothing more to do.
    ///
    /// It is an error if patterns keep undoing each other, or grow the IR without end.
    pub fn run(&self, ir: &mut Ir, root: impl Into<Op>) -> Result<bool> {
        let was_tracking = ir.track_changes(true);
        let mut driver = Driver {
            config: self,
            settings: Settings::of(ir),
            top_down: self.top_down,
            root: root.into(),
            worklist: Worklist::default(),
            history: History::default(),
            budget: FoldBudget::default(),
            recent: Vec::new(),
            pruned_at: None,
        };
        let settled = (0..self.max_iterations)
            .map(|iteration| driver.iterate(ir, iteration + 1 == self.max_iterations))
            .find(|changed| !matches!(changed, Ok(true)));
        ir.track_changes(was_tracking);
        settled.map_or(Ok(false), |changed| changed.map(|_| true))
    }
}

struct Driver<'a> {
    config: &'a Rewrite<'a>,
    settings: Settings,
    top_down: bool,
    root: Op,
    worklist: Worklist,
    history: History,
    budget: FoldBudget,
    /// The rewrites past the budget, to blame for there being no end to them.
    recent: Vec<&'static str>,
    /// The revision of the IR when it was last rid of dead blocks and cycles.
    pruned_at: Option<u64>,
}

impl Driver<'_> {
    /// Visits every op, and returns whether anything changed.
    fn iterate(&mut self, ir: &mut Ir, is_last: bool) -> Result<bool> {
        let limit = self.settings.rewrite_limit.clone();
        if limit.as_ref().is_some_and(|limit| limit.is_reached()) {
            return Ok(false);
        }
        let verifies = self.settings.verify_each_rewrite;
        let (mut ops, mut graphs) = self.survey(ir);
        if self.config.simplify_regions && self.erase_unreachable(ir, &graphs) {
            (ops, graphs) = self.survey(ir);
        }
        let mut constants = Constants::new(self.root);
        ops.retain(|&op| !ir.has_trait(op, Trait::ConstantLike) || constants.adopt(ir, op));
        ir.take_touched().for_each(|op| self.history.note_change(op));
        let budget = BASE_REWRITES + REWRITES_PER_OP * ops.len();
        let mut touches_left = BOTTOM_UP_TOUCHES_PER_OP * ops.len();
        // Other patterns than the canonical ones may look anywhere.
        if self.config.patterns.is_empty() {
            self.history.drop_settled(ir, &mut ops);
        }
        if self.top_down {
            ops.reverse();
        }
        self.worklist.refill(ops);

        let (mut rewrites, mut erased) = (0, false);
        while rewrites < self.config.max_rewrites
            && let Some(op) = self.worklist.pop()
        {
            if !ir.contains(op) {
                continue;
            }
            let subject = (limit.is_some() || verifies).then(|| (ir.name(op), ir.loc(op)));
            let name = if ir.is_dead(op) {
                ir.erase_op(op);
                erased = true;
                "the removal of dead ops"
            } else if let Some(name) = self.rewrite(ir, op) {
                self.settings.keep_going()?;
                rewrites += 1;
                if rewrites > budget && self.is_endless(name) {
                    return Err(self.endless(ir));
                }
                name
            } else {
                self.history.note_visit(op);
                continue;
            };
            if verifies && let Some((op, loc)) = subject {
                let text = format_args!("{name} left the IR invalid, rewriting this '{op}'");
                verify_or_repair(ir, Ir::verify_shallow).map_err(|fault| fault.note(loc, text))?;
            }
            if let (Some(limit), Some((op, loc))) = (&limit, subject) {
                limit.count(name, op, loc);
                if limit.is_reached() {
                    return Ok(false);
                }
            }
            touches_left = touches_left.saturating_sub(self.revisit_touched(ir));
            if touches_left == 0 && !self.top_down {
                self.top_down = true;
                return self.iterate(ir, is_last).map(|_| true);
            }
        }
        let changed = rewrites > 0 || erased;
        // This looks at every op, so it waits until the cheaper rewrites have settled.
        let is_pruned = graphs.is_empty() || self.pruned_at == Some(ir.revision());
        if !self.config.simplify_regions || is_pruned || changed && !is_last {
            return Ok(changed);
        }
        let mut pruned = self.erase_unreachable(ir, &graphs);
        if changed || pruned || graphs.iter().any(|&it| dead_code::may_have_dead_values(ir, it)) {
            pruned |= dead_code::erase_dead_cycles(ir, self.root);
        }
        self.pruned_at = Some(ir.revision());
        if self.config.merge_blocks {
            for region in graphs {
                pruned |= ir.contains_region(region) && merge_blocks::merge_identical(ir, region);
            }
        }
        Ok(changed | pruned)
    }

    /// The ops to visit, and the regions that have several blocks.
    fn survey(&self, ir: &Ir) -> (Vec<Op>, Vec<Region>) {
        let walk = if self.top_down { ir.walk(self.root) } else { ir.walk_post(self.root) };
        let (mut ops, mut graphs) = (Vec::new(), Vec::new());
        for op in walk.skip_isolated() {
            if op != self.root {
                ops.push(op);
            }
            for &region in ir.regions(op) {
                if (op == self.root || !ir.has_trait(op, Trait::Isolated))
                    && (ir.entry_block(region) != ir.only_block(region) || ir.is_graph(region))
                {
                    graphs.push(region);
                }
            }
        }
        (ops, graphs)
    }

    fn erase_unreachable(&self, ir: &mut Ir, graphs: &[Region]) -> bool {
        let mut changed = false;
        for &region in graphs {
            changed |= ir.contains_region(region) && ir.erase_unreachable_blocks(region);
        }
        changed
    }

    /// Returns how many ops were touched.
    fn revisit_touched(&mut self, ir: &mut Ir) -> usize {
        let is_whole = self.root == ir.root();
        let touched: smallvec::SmallVec<[Op; 8]> = ir.take_touched().collect();
        for &op in &touched {
            if op != self.root && ir.contains(op) && (is_whole || ir.encloses(self.root, op)) {
                self.worklist.push(op);
                self.history.note_change(op);
            }
        }
        touched.len()
    }

    /// Makes one change at an op, and returns the name of the fold or pattern.
    #[inline]
    fn rewrite(&mut self, ir: &mut Ir, op: Op) -> Option<&'static str> {
        let (name, loc) = (ir.name(op), ir.loc(op));
        let culprit = |by| Culprit { by, op: name, loc };
        let applied = culprit("a fold").during(|| fold(ir, op, &self.budget)).or_else(|| {
            let is_canonical = self.config.canonical && !ir.depends_on_index_width(op);
            let canonical = if is_canonical { name.canonical_patterns() } else { &[] };
            let mut patterns = self.config.patterns.iter().chain(canonical).peekable();
            patterns.peek()?;
            if feeds_itself(ir, op) {
                return None;
            }
            let revision = ir.revision();
            let Rewrite { disabled, enabled, .. } = self.config;
            let is_in =
                |names: &[String], it: &Pattern| names.iter().any(|name| it.name().ends_with(name));
            let is_disabled =
                |it: &Pattern| is_in(disabled, it) || !enabled.is_empty() && !is_in(enabled, it);
            let fired = patterns.find(|pattern| {
                let fired = !is_disabled(pattern)
                    && culprit(pattern.name()).during(|| pattern.apply(ir, op)).is_some();
                assert!(
                    fired || ir.revision() == revision,
                    "{} changed the IR and returned None",
                    pattern.name()
                );
                fired
            });
            fired.map(Pattern::name)
        })?;
        tracing::debug!(op = %name, by = applied, at = %loc, "rewrote");
        Some(applied)
    }

    /// Notes a rewrite past the budget, and returns whether enough have been seen to say why.
    fn is_endless(&mut self, name: &'static str) -> bool {
        self.recent.push(name);
        self.recent.len() >= 64
    }

    fn endless(&self, ir: &Ir) -> Diagnostic {
        let mut names = self.recent.clone();
        names.sort_unstable();
        names.dedup();
        let text = format!("is rewritten without end, by {}", names.join(" and "));
        ir.error(self.root, text)
    }
}

/// Whether an op uses its own result, as it can in a graph or in unreachable code. Patterns would
/// unroll such a cycle forever, or replace a value by itself.
#[inline]
fn feeds_itself(ir: &Ir, op: Op) -> bool {
    let is_unordered = |block| !ir.is_entry(block) || ir.is_graph(ir.block_region(block));
    ir.operands(op).any(|operand| ir.defining_op(operand) == Some(op))
        || !ir.regions(op).is_empty()
            && ir.parent_block(op).is_some_and(is_unordered)
            && ir.results(op).flat_map(|result| ir.users(result)).any(|user| ir.encloses(op, user))
}

/// Folds an op, and returns the name of the hook that did it.
#[inline]
fn fold(ir: &mut Ir, op: Op, budget: &FoldBudget) -> Option<&'static str> {
    if ir.has_trait(op, Trait::ConstantLike) {
        return None;
    }
    let (fold, hook) =
        budget.fold(ir.operands(op).filter_map(|it| ir.constant(it)), || ir.fold(op))?;
    match fold {
        Fold::Update(update) => {
            let revision = ir.revision();
            update.apply(ir, op);
            (ir.revision() != revision).then_some(hook)
        }
        Fold::Replace(results) => {
            let values = ir.materialize_all(op, &results)?;
            ir.replace_op(op, values);
            Some(hook)
        }
        _ => None,
    }
}
