//! Walking and rewriting expressions, in time linear in their distinct nodes.

use std::cell::RefCell;

use rustc_hash::{FxHashMap, FxHashSet};
use xopt_ir::prelude::*;

use super::{Expr, ExprKind, Exprs, LoopId};

/// What a traversal does after it has seen a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visit {
    /// Goes on to its operands.
    Follow,
    /// Leaves its operands out.
    Skip,
    /// Stops.
    Done,
}

/// Rebuilds expressions with some of their nodes replaced, and remembers each answer. Use one with
/// only one rule.
#[derive(Debug, Default)]
pub(crate) struct Rewriter(RefCell<FxHashMap<Expr, Expr>>);

impl Rewriter {
    /// As [`Exprs::rewrite`].
    pub(crate) fn rewrite(
        &self,
        exprs: &Exprs,
        expr: Expr,
        rule: &dyn Fn(Expr) -> Option<Expr>,
    ) -> Expr {
        if let Some(&known) = self.0.borrow().get(&expr) {
            return known;
        }
        let new = rule(expr).unwrap_or_else(|| {
            let new = exprs.map_operands(expr, |it| self.rewrite(exprs, it, rule));
            let is_same = new[..] == *exprs.operands(expr);
            if is_same { expr } else { exprs.build(exprs.kind(expr), &new, exprs.width(expr)) }
        });
        self.0.borrow_mut().insert(expr, new);
        new
    }
}

impl Exprs {
    /// An expression with some nodes replaced. `rule` sees a node before its operands. If it gives
    /// nothing, those are rewritten, and if none of them changes the node stays as it is.
    pub fn rewrite(&self, expr: Expr, rule: impl Fn(Expr) -> Option<Expr>) -> Expr {
        Rewriter::default().rewrite(self, expr, &rule)
    }
    /// Shows each distinct node to `visitor` once, before its operands. Returns the node at which
    /// that said [`Visit::Done`].
    pub fn visit(&self, expr: Expr, mut visitor: impl FnMut(Expr) -> Visit) -> Option<Expr> {
        let mut pending: SmallVec<[Expr; 16]> = smallvec![expr];
        let mut seen = FxHashSet::default();
        while let Some(node) = pending.pop() {
            match visitor(node) {
                Visit::Done => return Some(node),
                Visit::Skip => {}
                Visit::Follow => pending
                    .extend(self.operands(node).iter().copied().filter(|&it| seen.insert(it))),
            }
        }
        None
    }

    /// Whether any node of an expression passes a test.
    pub fn contains(&self, expr: Expr, mut test: impl FnMut(Expr) -> bool) -> bool {
        self.visit(expr, |it| if test(it) { Visit::Done } else { Visit::Follow }).is_some()
    }

    /// The distinct nodes of an expression, each after its operands.
    pub fn post_order(&self, expr: Expr) -> Vec<Expr> {
        let mut nodes = Vec::new();
        self.visit(expr, |node| {
            nodes.push(node);
            Visit::Follow
        });
        nodes.sort_unstable();
        nodes
    }

    pub(crate) fn is_input(&self, expr: Expr) -> bool {
        matches!(self.kind(expr), ExprKind::Unknown(_) | ExprKind::Parameter(_))
    }

    /// Whether an expression has any input other than those that are `defined`.
    pub(crate) fn may_be_poison(&self, expr: Expr, defined: &[Expr]) -> bool {
        self.node(expr).has_input
            && self.contains(expr, |it| self.is_input(it) && !defined.contains(&it))
    }

    /// The inputs that make an expression poison whenever they are.
    pub(crate) fn strict_inputs(&self, expr: Expr) -> Vec<Expr> {
        let mut inputs = Vec::new();
        let mut pending = vec![expr];
        let mut seen = FxHashSet::default();
        while let Some(node) = pending.pop() {
            match self.kind(node) {
                _ if !self.node(node).has_input || !seen.insert(node) => {}
                ExprKind::Unknown(_) | ExprKind::Parameter(_) => inputs.push(node),
                ExprKind::Select | ExprKind::Recurrence(_) => pending.push(self.operands(node)[0]),
                _ => pending.extend(self.operands(node)),
            }
        }
        inputs
    }

    /// An expression with one node replaced by another.
    pub fn replace(&self, expr: Expr, old: Expr, new: Expr) -> Expr {
        // A node is younger than its operands.
        self.rewrite(expr, |it| if it == old { Some(new) } else { (it < old).then_some(it) })
    }

    /// An expression with values replaced by expressions of the same width.
    pub fn substitute_values(&self, expr: Expr, new: impl Fn(Value) -> Option<Expr>) -> Expr {
        self.rewrite(expr, |node| match *self.kind(node) {
            ExprKind::Unknown(value) => new(value),
            _ => None,
        })
    }

    /// An expression with the recurrences of some loops taken at unsigned iteration numbers.
    pub fn substitute_loops(&self, expr: Expr, iteration: impl Fn(LoopId) -> Option<Expr>) -> Expr {
        self.at_iterations(&Rewriter::default(), expr, &iteration, &[])
    }

    /// An expression in one iteration of a loop. The inputs in `defined` are not poison.
    pub(crate) fn in_iteration(
        &self,
        expr: Expr,
        id: LoopId,
        number: Expr,
        defined: &[Expr],
    ) -> Expr {
        self.at_iterations(&Rewriter::default(), expr, &|it| (it == id).then_some(number), defined)
    }

    fn at_iterations(
        &self,
        rewriter: &Rewriter,
        expr: Expr,
        iteration: &dyn Fn(LoopId) -> Option<Expr>,
        defined: &[Expr],
    ) -> Expr {
        rewriter.rewrite(self, expr, &|node| {
            if !self.has_recurrence(node) {
                return Some(node);
            }
            let number = iteration(self.loop_of(node)?)?;
            let parts =
                self.map_operands(node, |it| self.at_iterations(rewriter, it, iteration, defined));
            Some(self.add(&[parts[0], self.sum_of_differences(&parts[1..], number, defined)]))
        })
    }
}
