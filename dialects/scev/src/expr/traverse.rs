//! Walking and rewriting expressions, in time linear in their distinct nodes.

use rustc_hash::{FxHashMap, FxHashSet};
use xopt_ir::prelude::*;

use super::{Expr, Exprs, Kind, List, LoopId};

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
pub struct Rewriter(FxHashMap<Expr, Expr>);

impl Rewriter {
    /// `rule` sees a node before its operands. If it gives nothing, the operands are rewritten,
    /// and if none of them changes the node is returned as it is.
    pub fn rewrite(
        &mut self,
        exprs: &mut Exprs,
        expr: Expr,
        rule: &mut dyn FnMut(&mut Rewriter, &mut Exprs, Expr) -> Option<Expr>,
    ) -> Expr {
        if let Some(&known) = self.0.get(&expr) {
            return known;
        }
        let new = rule(self, exprs, expr).unwrap_or_else(|| {
            let old = exprs.list(expr);
            let new: List = old.iter().map(|&it| self.rewrite(exprs, it, rule)).collect();
            let kind = exprs.kind(expr).clone();
            let width = exprs.width(expr);
            if new == old { expr } else { exprs.build(&kind, &new, width) }
        });
        self.0.insert(expr, new);
        new
    }
}

impl Exprs {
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
        matches!(self.kind(expr), Kind::Unknown(_) | Kind::Parameter(_))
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
                Kind::Unknown(_) | Kind::Parameter(_) => inputs.push(node),
                Kind::Select | Kind::Recurrence(_) => pending.push(self.operands(node)[0]),
                _ => pending.extend(self.operands(node)),
            }
        }
        inputs
    }

    /// An expression with one node replaced by another.
    pub fn replace(&mut self, expr: Expr, old: Expr, new: Expr) -> Expr {
        // A node is younger than its operands.
        let mut rule = |_: &mut _, _: &mut _, it| {
            if it == old { Some(new) } else { (it < old).then_some(it) }
        };
        Rewriter::default().rewrite(self, expr, &mut rule)
    }

    /// An expression with values replaced by expressions of the same width.
    pub fn substitute_values(&mut self, expr: Expr, new: impl Fn(Value) -> Option<Expr>) -> Expr {
        Rewriter::default().rewrite(self, expr, &mut |_, exprs, it| match *exprs.kind(it) {
            Kind::Unknown(value) => new(value),
            _ => None,
        })
    }

    /// An expression with the recurrences of some loops taken at unsigned iteration numbers.
    pub fn substitute_loops(
        &mut self,
        expr: Expr,
        iteration: impl Fn(LoopId) -> Option<Expr>,
    ) -> Expr {
        self.at_iterations(&mut Rewriter::default(), expr, &iteration, &[])
    }

    pub(crate) fn at_iterations(
        &mut self,
        rewriter: &mut Rewriter,
        expr: Expr,
        iteration: &dyn Fn(LoopId) -> Option<Expr>,
        defined: &[Expr],
    ) -> Expr {
        rewriter.rewrite(self, expr, &mut |rewriter, exprs, node| {
            if !exprs.has_recurrence(node) {
                return Some(node);
            }
            let number = iteration(exprs.loop_of(node)?)?;
            let mut operands = exprs.list(node);
            for operand in &mut operands {
                *operand = exprs.at_iterations(rewriter, *operand, iteration, defined);
            }
            let gains = exprs.sum_of_differences(&operands[1..], number, defined);
            Some(exprs.add(&[operands[0], gains]))
        })
    }
}
