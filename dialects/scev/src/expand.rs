//! The expander: from an expression back to ops.
//!
//! A node that some value in scope already holds is reused. Any other is built before the outermost
//! loop that it is invariant in, so for `{0,+,(2 * k)}` only the product with the iteration number is
//! in the loop. Invariant: nothing that is built can trap, or be poison where its expression is not.

use rustc_hash::{FxHashMap, FxHashSet};
use xopt_ir::prelude::*;

use crate::analysis::{LoopInfo, ScalarEvolution, Snapshot};
use crate::emit::{cast, emit, type_of, word_for};
use crate::expr::{Expr, ExprKind, LoopId, width_of};

impl ScalarEvolution {
    /// Whether an expression can be computed inside `region` from nothing but what is defined
    /// outside it and the iteration numbers of its loops, without risk of a trap.
    pub fn is_recomputable(&mut self, ir: &Ir, expr: Expr, region: Region) -> bool {
        self.refresh(ir);
        let is_inside = |value| {
            let owner = ir.value_block(value).map(|block| ir.block_owner(block));
            ir.value_region(value) == Some(region)
                || owner.is_some_and(|it| ir.ancestor_in(region, it).is_some())
        };
        let is_local = |it| self.exprs.as_unknown(it).is_some_and(is_inside);
        expr.computed().is_some()
            && !self.exprs.may_trap(expr)
            && !self.exprs.contains(expr, is_local)
    }

    /// Whether [`ScalarEvolution::expand`] would succeed.
    pub fn can_expand(&mut self, ir: &Ir, expr: Expr, before: Op) -> bool {
        self.refresh(ir);
        self.is_expandable(ir, self.without_recurrences(ir, expr), before, None)
    }

    /// Computes an expression for an op to use, as a value of a type of its width.
    ///
    /// Values that exist are reused, and each new op goes before the outermost loop that it is
    /// invariant in. A recurrence is computed from the induction variable of its loop; if that has none, put
    /// an iteration number in first. `None`, with nothing built, if a value that it needs is not
    /// available, or if a division might trap. What is known of the IR is kept.
    #[track_caller]
    pub fn expand(&mut self, ir: &mut Ir, expr: Expr, ty: Type, before: Op) -> Option<Value> {
        self.refresh(ir);
        let expr = self.without_recurrences(ir, expr).computed()?;
        assert_eq!(width_of(ty), Some(self.exprs.width(expr)), "'{ty}' is of another width");
        self.is_expandable(ir, expr, before, None).then(|| self.build(ir, expr, ty, before))
    }

    fn without_recurrences(&self, ir: &Ir, expr: Expr) -> Expr {
        let mut numbers = FxHashMap::default();
        for node in self.exprs.post_order(expr) {
            if let Some(id) = self.exprs.loop_of(node)
                && let info = self.known.info(id)
                && let (Some(iv), Some(span)) = (info.iv, info.span)
            {
                let travelled = self.exprs.sub(self.leaf(ir, iv), span.from);
                numbers.insert(id, self.exprs.div(travelled, span.step, Sign::Unsigned));
            }
        }
        self.exprs.substitute_loops(expr, |id| numbers.get(&id).copied())
    }

    /// A value that equals an expression, and that `user` may take.
    fn existing(&self, ir: &Ir, expr: Expr, user: Op, word: Option<Type>) -> Option<Value> {
        let Snapshot { dominance, built, .. } = &self.known;
        let is_available = |&value: &Value| dominance.is_available(ir, value, user);
        let words =
            [Type::INDEX, Type::I64].into_iter().filter(|&it| word.is_none_or(|word| word == it));
        let own = self.exprs.as_unknown(expr);
        let fresh = words.filter_map(|word| built.get(&(expr, word)).copied());
        fresh.chain(own).find(is_available).or_else(|| {
            // One in a loop that has ended would keep that loop alive.
            let within = self.known.context_of(ir, user)?.within;
            let holders = self.known.holders.get(&expr)?.iter().copied().filter(is_available);
            holders
                .filter(|it| self.known.encloses(self.known.values[it].context.within, within))
                .find(|&it| self.is_poison_safe(ir, it))
        })
    }

    /// The op before which an expression is best computed.
    fn hoisted(&self, ir: &Ir, expr: Expr, mut before: Op) -> Op {
        let mut within = self.known.context_of(ir, before).and_then(|it| it.within);
        while let Some(id) =
            within.filter(|id| self.exprs.precedes(expr, id.0) && !self.exprs.may_trap(expr))
        {
            let LoopInfo { entry, outside, .. } = *self.known.info(id);
            // A loop of blocks may be entered straight from inside another.
            if self.known.context_of(ir, entry).is_none_or(|it| it.within != outside.within) {
                break;
            }
            (before, within) = (entry, outside.within);
        }
        before
    }

    /// Whether an expression can be built before an op. If some loop is sure to be `reached`, what its
    /// trip count divides by is safe.
    pub(crate) fn is_expandable(
        &self,
        ir: &Ir,
        expr: Expr,
        before: Op,
        reached: Option<LoopId>,
    ) -> bool {
        let mut pending = vec![(expr, before)];
        let mut seen = FxHashSet::default();
        while let Some((node, before)) = pending.pop() {
            if !seen.insert((node, before)) || self.existing(ir, node, before, None).is_some() {
                continue;
            }
            let is_possible = match (self.exprs.kind(node), self.exprs.operands(node)) {
                (ExprKind::Recurrence(_) | ExprKind::CouldNotCompute, _) => false,
                (&ExprKind::Div(sign), &[_, divisor]) => {
                    self.exprs.positive(divisor, sign).is_some()
                        || reached
                            .is_some_and(|id| self.known.safe_divisors.contains(&(divisor, id)))
                }
                _ => !self.exprs.is_input(node),
            };
            if !is_possible {
                return false;
            }
            let before = self.hoisted(ir, node, before);
            pending.extend(self.exprs.emitted_operands(node).into_iter().map(|it| (it, before)));
        }
        true
    }

    /// Builds an expression that [is expandable](ScalarEvolution::is_expandable).
    pub(crate) fn build(&mut self, ir: &mut Ir, expr: Expr, ty: Type, before: Op) -> Value {
        let is_index =
            |node| self.exprs.as_unknown(node).is_some_and(|it| ir.ty(it) == Type::INDEX);
        let word = word_for(ty, || self.exprs.contains(expr, is_index));
        let value = self.build_node(ir, expr, before, word);
        self.keep(ir);
        value
    }

    /// The same, in the type of another value.
    pub(crate) fn build_like(&mut self, ir: &mut Ir, expr: Expr, like: Value, before: Op) -> Value {
        let ty = ir.ty(like);
        self.build(ir, expr, ty, before)
    }

    fn build_node(&mut self, ir: &mut Ir, node: Expr, before: Op, word: Type) -> Value {
        let ty = type_of(self.exprs.width(node), word);
        let found = self
            .existing(ir, node, before, Some(word))
            .or_else(|| self.existing(ir, node, before, None));
        let value = match found {
            Some(value) if ir.ty(value) == ty => return value,
            Some(value) => {
                ir.focus(before);
                cast(ir, value, ty, Sign::Signed)
            }
            None => {
                let before = self.hoisted(ir, node, before);
                let operands = self.exprs.emitted_operands(node);
                let values: Values =
                    operands.iter().map(|&it| self.build_node(ir, it, before, word)).collect();
                ir.focus(before);
                emit(ir, &self.exprs, node, &values, word)
            }
        };
        self.known.built.insert((node, word), value);
        value
    }
}
