//! `--scev-raise-affine`

mod edits;
mod flattened;
mod forms;
mod structure;

use rustc_hash::FxHashMap;
use xopt_ir::prelude::*;
use xopt_pass::prelude::*;
use {xopt_memref as memref, xopt_scf as scf};

use super::erase_dead_ops;
use crate::analysis::Place;
use crate::expand::{Site, cast};
use crate::{Expr, Extreme, Kind, LoopId, ScalarEvolution, Span};
use edits::{Bounds, Edit, Map, Recomputed};
use forms::{Counter, Draft, Drafter};

/// Makes affine loops, conditions and accesses of those of scf, cf and memref, where it can prove
/// that they are.
#[pass(name = "scev-raise-affine", per_scope)]
fn scev_raise_affine(root: Op, ir: &mut Ir, cx: &mut PassCx) -> Result {
    if !ir.has_trait(root, Trait::AffineScope) || ir.index_width(root) != 64 {
        return Ok(());
    }
    for region in ir.regions(root).to_vec() {
        structure::structure(ir, region);
    }
    let scev = ScalarEvolution::new(ir, root);
    let (counters, symbols, views) = Default::default();
    let mut raiser = Raiser { scev, root, counters, symbols, views };
    let ops: Vec<Op> = ir.walk(root).skip_isolated().skip(1).collect();
    let edits: Vec<(Op, Edit)> =
        ops.into_iter().filter_map(|op| Some((op, raiser.plan(ir, op)?))).collect();
    cx.count("num-raised", edits.len());
    if !edits.is_empty() {
        edits::apply(ir, &raiser.scev, edits);
        erase_dead_ops(ir, root);
    }
    Ok(())
}

struct Raiser {
    scev: ScalarEvolution,
    root: Op,
    counters: FxHashMap<LoopId, Counter>,
    /// The latest index for each reading of an expression.
    symbols: FxHashMap<(Expr, Sign), Value>,
    /// The latest view of each buffer with rows of each length.
    views: FxHashMap<(Value, Expr), Value>,
}

/// An op that is being raised.
struct Subject {
    op: Op,
    place: Place,
    facts: Vec<Expr>,
    /// Itself, or the op around it that is at the top of the scope.
    top: Op,
}

impl Raiser {
    fn plan(&mut self, ir: &mut Ir, op: Op) -> Option<Edit> {
        let is_access = ir.is::<memref::Load>(op) || ir.is::<memref::Store>(op);
        (is_access || !ir.regions(op).is_empty()).then_some(())?;
        let place = self.scev.known.place_of(ir, op)?;
        let scope = ir.ancestors(op).find(|&it| it != op && ir.has_trait(it, Trait::AffineScope));
        let top = ir
            .regions(self.root)
            .iter()
            .find_map(|&it| ir.ancestor_in(it, op))
            .filter(|_| scope == Some(self.root))?;
        let subject = Subject { op, place, facts: self.scev.resolved_facts(place), top };
        if is_access {
            self.plan_access(ir, &subject)
        } else if let Some(op) = ir.cast::<scf::If>(op) {
            self.plan_if(ir, op, &subject)
        } else if let Some(op) = ir.cast::<scf::For>(op) {
            self.plan_for(ir, op, &subject)
        } else if let Some(op) = ir.cast::<scf::While>(op) {
            self.plan_while(ir, op, &subject)
        } else {
            let affine = ir.cast::<xopt_affine::For>(op)?;
            let id = self.scev.loop_of(ir, op)?;
            let origin = (self.scev.resolve(self.scev.known.info(id).span?.from), Sign::Signed);
            let is_rectangular =
                affine.lower_bound_map(ir).dims() + affine.upper_bound_map(ir).dims() == 0;
            self.counters.insert(
                id,
                Counter { origin, lead: 0, step: affine.step(ir).into(), is_rectangular },
            );
            None
        }
    }

    fn drafter(&self, facts: &[Expr]) -> Drafter<'_> {
        Drafter::new(&self.scev.exprs, facts, &self.counters)
    }

    fn evolution(&mut self, ir: &Ir, value: Value, subject: &Subject) -> Expr {
        let local = self.scev.local(ir, value, subject.place);
        self.scev.resolve(local)
    }

    /// An index that is fixed in the scope, and is a reading of an expression.
    fn symbol(
        &mut self,
        ir: &mut Ir,
        (expr, sign): (Expr, Sign),
        subject: &Subject,
    ) -> Option<Value> {
        if let Kind::Unknown(value) = *self.scev.exprs.kind(expr)
            && xopt_affine::is_valid_symbol(ir, value, subject.op)
        {
            return self.scev.is_expandable(ir, expr, subject.op.into()).then_some(value);
        }
        let known = self.symbols.get(&(expr, sign)).copied();
        known.filter(|&it| ir.value_block(it) == ir.parent_block(subject.top)).or_else(|| {
            let width = self.scev.exprs.width(expr);
            let narrow = self.scev.is_expandable(ir, expr, subject.top.into()).then(|| {
                self.scev.build(ir, expr, crate::expand::type_of(width, Type::INDEX), subject.top)
            })?;
            ir.focus(subject.top);
            let value = cast(ir, narrow, Type::INDEX, sign);
            self.scev.keep(ir);
            self.symbols.insert((expr, sign), value);
            Some(value)
        })
    }

    fn bind(&mut self, ir: &mut Ir, draft: Draft, subject: &Subject) -> Option<Map> {
        let symbols = draft
            .symbols
            .iter()
            .map(|&it| self.symbol(ir, it, subject))
            .collect::<Option<Values>>()?;
        let map = AffineMap::new(draft.dims.len(), symbols.len(), &draft.results);
        Some(Map { map, dims: draft.dims, symbols })
    }

    /// The loops around an op such that, wherever it runs, it also ran an iteration earlier.
    fn steady_loops(&self, ir: &Ir, op: Op) -> Vec<LoopId> {
        let mut loops = Vec::new();
        let mut inner = op;
        while let Some(block) = ir.parent_block(inner)
            && let Some(id) = self.scev.known.places.get(&block).and_then(|place| place.within)
            && self.scev.loop_op(id) == Some(ir.block_owner(block))
        {
            loops.push(id);
            if !self.counters.get(&id).is_some_and(|it| it.is_rectangular) {
                break;
            }
            inner = ir.block_owner(block);
        }
        loops
    }

    fn plan_access(&mut self, ir: &mut Ir, subject: &Subject) -> Option<Edit> {
        let access = ir.interface::<dyn memref::Access>(subject.op)?;
        let buffer = access.buffer(ir);
        let indices = access.subscripts(ir).1;
        // The affine ops have no place for these.
        ["nontemporal", "alignment"]
            .iter()
            .all(|it| ir.attr(subject.op, it).is_none())
            .then_some(())?;
        let subscripts: Vec<Expr> =
            indices.iter().map(|&it| self.evolution(ir, it, subject)).collect();
        let mut drafter = self.drafter(&subject.facts);
        let steady = self.steady_loops(ir, subject.op);
        let raised = subscripts.into_iter().try_for_each(|it| drafter.subscript(it, &steady));
        let (buffer, draft) = match raised {
            Some(()) => (buffer, drafter.draft),
            None => self.delinearize(ir, buffer, *indices.first()?, subject)?,
        };
        Some(Edit::Access(buffer, self.bind(ir, draft, subject)?))
    }

    fn plan_if(&mut self, ir: &mut Ir, op: scf::If, subject: &Subject) -> Option<Edit> {
        let condition = self.evolution(ir, op.condition(ir), subject);
        let (draft, equalities, truth) = [true, false].into_iter().find_map(|truth| {
            let mut drafter = self.drafter(&subject.facts);
            let equalities = drafter.constraints(condition, truth, 8)?;
            Some((drafter.draft, equalities, truth))
        })?;
        Some(Edit::If { sides: self.bind(ir, draft, subject)?, equalities, truth })
    }

    /// The bounds of a loop over a span of evolutions, with `extra` iterations before the first.
    fn bounds(
        &mut self,
        ir: &mut Ir,
        span: Span,
        extra: i128,
        subject: &Subject,
    ) -> Option<Bounds> {
        let Span { from, to, step, sign } = span;
        let step = i64::try_from(self.scev.exprs.positive(step, sign)?.to_i128(sign)?).ok()?;
        let id = self.scev.loop_of(ir, subject.op)?;
        let lead = -extra * i128::from(step);
        if extra > 0 {
            let mut prover = self.drafter(&subject.facts).prover;
            prover.gap(from, to, sign).filter(|gap| prover.is_at_least(gap, 1 + lead))?;
        }
        let lower = self.drafter(&subject.facts).bound(from, Extreme::Max(sign), lead)?;
        let upper = self.drafter(&subject.facts).bound(to, Extreme::Min(sign), 0)?;
        let is_rectangular = lower.dims.is_empty() && upper.dims.is_empty();
        let (lower, upper) = (self.bind(ir, lower, subject)?, self.bind(ir, upper, subject)?);
        self.counters
            .insert(id, Counter { origin: (from, sign), lead, step: step.into(), is_rectangular });
        Some(Bounds { id, lower, upper, step })
    }

    fn plan_for(&mut self, ir: &mut Ir, op: scf::For, subject: &Subject) -> Option<Edit> {
        let id = self.scev.loop_of(ir, op)?;
        let span =
            self.scev.known.info(id).span.filter(|it| self.scev.exprs.width(it.from) <= 64)?;
        let [from, to] = [op.lower_bound(ir), op.upper_bound(ir)].map(|bound| {
            let wide = self.scev.resized(ir, bound, 64, span.sign, subject.place);
            self.scev.resolve(wide)
        });
        Some(Edit::For(self.bounds(ir, Span { from, to, ..span }, 0, subject)?))
    }

    fn plan_while(&mut self, ir: &mut Ir, op: scf::While, subject: &Subject) -> Option<Edit> {
        let id = self.scev.loop_of(ir, op)?;
        let span = self.scev.known.info(id).span?;
        // A test alone is computed once more after the loop. Otherwise it must come last.
        let is_plain = |it: Op| ir.regions(it).is_empty() && ir.has_no_effects(it);
        let tests_first =
            ir.ops(op.after(ir)).nth(1).is_some() || ir.ops(op.before(ir)).all(is_plain);
        let has_stack = structure::has_stack_buffers(ir, op);
        (!has_stack && (!tests_first || ir.ops(op.before(ir)).all(is_plain))).then_some(())?;
        let [from, to] = [span.from, span.to].map(|it| self.scev.resolve(it));
        let bounds = self.bounds(ir, Span { from, to, ..span }, (!tests_first).into(), subject)?;

        let count = op.inits(ir).len();
        let recomputed = |index: usize| {
            let it = &self.scev.known.info(id).carried[index];
            let (arg, unknown, last) = (it.arg, it.unknown, it.last);
            let evolution = self.scev.resolve(unknown);
            (self.scev.exprs.loop_of(evolution) == Some(id)).then_some(())?;
            let draft = [Sign::Signed, Sign::Unsigned].into_iter().find_map(|sign| {
                let mut drafter = self.drafter(&subject.facts);
                drafter.value(evolution, sign, 0).map(|_| drafter.draft)
            })?;
            self.scev.is_expandable(ir, last, Site::from(subject.op)).then_some(())?;
            let map = self.bind(ir, draft, subject)?;
            Some(Recomputed { map, last: self.scev.build_like(ir, last, arg, subject.op) })
        };
        let args = (0..count).map(recomputed).collect();
        Some(Edit::While { bounds, args, tests_first })
    }
}
