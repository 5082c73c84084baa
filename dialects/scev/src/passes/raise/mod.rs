//! `--scev-raise-affine`
//!
//! Blocks are structured first. Then each bound, condition and subscript is lifted to the integers,
//! and its iteration numbers are written as induction variables: `{n,+,2}` in a loop over `i` from 0
//! is `2 * i + n`. All edits are planned before any is made, so the analysis stays true.

mod draft;
mod edits;
mod flattened;
mod structure;

use draft::{AffineIv, Draft, Drafter};
use edits::{Bounds, Edit, Map, RaisedWhile, Recomputed, TestOrder};
use rustc_hash::FxHashMap;
use xopt_ir::prelude::*;
use xopt_memref as memref;
use xopt_pass::prelude::*;
use xopt_scf as scf;

use super::erase_dead_ops;
use crate::analysis::{Carried, Context, Resizing};
use crate::emit::{cast, type_of};
use crate::prove::Prover;
use crate::{Expr, LoopId, MinMax, ScalarEvolution, Span};

/// How many conjunctions deep a condition is taken apart.
const MAX_CONDITION_DEPTH: u32 = 8;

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
    let (ivs, symbols, views) = Default::default();
    let mut raiser = Raiser { scev, root, ivs, symbols, views };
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
    ivs: FxHashMap<LoopId, AffineIv>,
    /// The latest index for each expression and signedness.
    symbols: FxHashMap<(Expr, Sign), Value>,
    /// The latest view of each buffer with rows of each length.
    views: FxHashMap<(Value, Expr), Value>,
}

/// An op that is being raised.
struct Subject {
    op: Op,
    context: Context,
    facts: Vec<Expr>,
    /// Itself, or the op around it that is at the top of the scope.
    top: Op,
}

impl Raiser {
    fn plan(&mut self, ir: &mut Ir, op: Op) -> Option<Edit> {
        let is_access = ir.is::<memref::Load>(op) || ir.is::<memref::Store>(op);
        if !is_access && ir.regions(op).is_empty() {
            return None;
        }
        let context = self.scev.known.context_of(ir, op)?;
        let scope = ir.ancestors(op).find(|&it| it != op && ir.has_trait(it, Trait::AffineScope));
        if scope != Some(self.root) {
            return None;
        }
        let top = ir.regions(self.root).iter().find_map(|&it| ir.ancestor_in(it, op))?;
        let subject = Subject { op, context, facts: self.scev.resolved_facts(context), top };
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
            let step = affine.step(ir).into();
            self.ivs.insert(id, AffineIv { origin, lead: 0, step, is_rectangular });
            None
        }
    }

    fn drafter(&self, facts: &[Expr]) -> Drafter<'_> {
        Drafter::new(Prover::new(&self.scev.exprs, facts), &self.ivs)
    }

    fn evolution(&self, ir: &Ir, value: Value, subject: &Subject) -> Expr {
        self.scev.resolve(self.scev.local(ir, value, subject.context))
    }

    /// Builds an expression at the top of the scope, and leaves the cursor after it.
    fn build_at_top(&mut self, ir: &mut Ir, expr: Expr, subject: &Subject) -> Option<Value> {
        let ty = type_of(self.scev.exprs.width(expr), Type::INDEX);
        let is_possible = self.scev.is_expandable(ir, expr, subject.top, None);
        let value = is_possible.then(|| self.scev.build(ir, expr, ty, subject.top))?;
        ir.focus(subject.top);
        Some(value)
    }

    /// An index that is fixed in the scope, and is an expression under a signedness.
    fn symbol(&mut self, ir: &mut Ir, expr: Expr, sign: Sign, subject: &Subject) -> Option<Value> {
        if let Some(value) = self.scev.exprs.as_unknown(expr)
            && xopt_affine::is_valid_symbol(ir, value, subject.op)
        {
            return self.scev.is_expandable(ir, expr, subject.op, None).then_some(value);
        } else if let Some(&known) = self.symbols.get(&(expr, sign))
            && ir.value_block(known) == ir.parent_block(subject.top)
        {
            return Some(known);
        }
        let narrow = self.build_at_top(ir, expr, subject)?;
        let value = cast(ir, narrow, Type::INDEX, sign);
        self.scev.keep(ir);
        self.symbols.insert((expr, sign), value);
        Some(value)
    }

    fn bind(&mut self, ir: &mut Ir, draft: Draft, subject: &Subject) -> Option<Map> {
        let symbols =
            draft.symbols.iter().map(|&(expr, sign)| self.symbol(ir, expr, sign, subject));
        let symbols = symbols.collect::<Option<Values>>()?;
        let map = AffineMap::new(draft.dims.len(), symbols.len(), &draft.results);
        Some(Map { map, dims: draft.dims, symbols })
    }

    /// The loops around an op such that, wherever it runs, it also ran an iteration earlier.
    fn steady_loops(&self, ir: &Ir, op: Op) -> Vec<LoopId> {
        let mut loops = Vec::new();
        let mut inner = op;
        while let Some(id) = self.scev.known.context_of(ir, inner).and_then(|it| it.within)
            && let Some(outer) = self.scev.loop_op(id)
            && ir.parent_op(inner) == Some(outer)
        {
            loops.push(id);
            if !self.ivs.get(&id).is_some_and(|it| it.is_rectangular) {
                break;
            }
            inner = outer;
        }
        loops
    }

    fn plan_access(&mut self, ir: &mut Ir, subject: &Subject) -> Option<Edit> {
        // The affine ops have no place for these.
        let has_hint = if let Some(load) = ir.cast::<memref::Load>(subject.op) {
            load.nontemporal(ir).is_some() || load.alignment(ir).is_some()
        } else {
            let store = ir.cast::<memref::Store>(subject.op)?;
            store.nontemporal(ir).is_some() || store.alignment(ir).is_some()
        };
        if has_hint {
            return None;
        }
        let access = ir.interface::<dyn memref::Access>(subject.op)?;
        let buffer = access.buffer(ir);
        let indices = access.subscripts(ir).1;
        let subscripts = Vec::from_iter(indices.iter().map(|&it| self.evolution(ir, it, subject)));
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
            let equalities = drafter.constraints(condition, truth, MAX_CONDITION_DEPTH)?;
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
            let mut prover = Prover::new(&self.scev.exprs, &subject.facts);
            prover.gap(from, to, sign).filter(|gap| prover.is_at_least(gap, 1 + lead))?;
        }
        let lower = self.drafter(&subject.facts).bound(from, MinMax::Max(sign), lead)?;
        let upper = self.drafter(&subject.facts).bound(to, MinMax::Min(sign), 0)?;
        let is_rectangular = lower.dims.is_empty() && upper.dims.is_empty();
        let lower = self.bind(ir, lower, subject)?;
        let upper = self.bind(ir, upper, subject)?;
        let origin = (from, sign);
        self.ivs.insert(id, AffineIv { origin, lead, step: step.into(), is_rectangular });
        Some(Bounds { id, lower, upper, step })
    }

    fn plan_for(&mut self, ir: &mut Ir, op: scf::For, subject: &Subject) -> Option<Edit> {
        let id = self.scev.loop_of(ir, op)?;
        let span =
            self.scev.known.info(id).span.filter(|it| self.scev.exprs.width(it.from) <= 64)?;
        let wide = Resizing { width: 64, sign: span.sign, context: subject.context };
        let resolved = |bound| self.scev.resolve(self.scev.resized(ir, bound, wide));
        let [from, to] = [op.lower_bound(ir), op.upper_bound(ir)].map(resolved);
        Some(Edit::For(self.bounds(ir, Span { from, to, ..span }, 0, subject)?))
    }

    fn plan_while(&mut self, ir: &mut Ir, op: scf::While, subject: &Subject) -> Option<Edit> {
        let id = self.scev.loop_of(ir, op)?;
        let span = self.scev.known.info(id).span?;
        // A test alone is computed once more after the loop. Otherwise it must come last.
        let is_plain = |it: Op| ir.regions(it).is_empty() && ir.has_no_effects(it);
        let is_lone_test = ir.ops(op.before(ir)).all(is_plain);
        let has_body = ir.ops(op.after(ir)).nth(1).is_some();
        if structure::has_stack_buffers(ir, op) || has_body && !is_lone_test {
            return None;
        }
        let test = if is_lone_test { TestOrder::First } else { TestOrder::Last };
        let [from, to] = [span.from, span.to].map(|it| self.scev.resolve(it));
        let bounds = self.bounds(ir, Span { from, to, ..span }, (!is_lone_test).into(), subject)?;
        let carried = self.scev.known.info(id).carried.clone();
        let args = carried.iter().map(|it| self.recomputed(ir, id, it, subject)).collect();
        Some(Edit::While(RaisedWhile { bounds, args, test }))
    }

    /// A carried value as a function of its loop's induction variable.
    fn recomputed(
        &mut self,
        ir: &mut Ir,
        id: LoopId,
        carried: &Carried,
        subject: &Subject,
    ) -> Option<Recomputed> {
        let Carried { arg, unknown, last, .. } = *carried;
        let evolution = self.scev.resolve(unknown);
        if self.scev.exprs.loop_of(evolution) != Some(id)
            || !self.scev.is_expandable(ir, last, subject.op, None)
        {
            return None;
        }
        let draft = [Sign::Signed, Sign::Unsigned].into_iter().find_map(|sign| {
            let mut drafter = self.drafter(&subject.facts);
            drafter.value(evolution, sign, 0).map(|_| drafter.draft)
        })?;
        let map = self.bind(ir, draft, subject)?;
        Some(Recomputed { map, last: self.scev.build_like(ir, last, arg, subject.op) })
    }
}
