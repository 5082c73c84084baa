//! The local expression of an op's result.

use xopt_affine as affine;
use xopt_ir::IntPredicate::{Sle, Slt};
use xopt_ir::prelude::*;

use super::{Context, MAX_LEVELS, ScalarEvolution};
use crate::dialect::Apply;
use crate::expr::{BitOp, Expr, ExprKind, List, MinMax, width_of};
use crate::prove::{Atom, Prover};

use Operator::*;
use Sign::{Signed, Unsigned};

/// A result with more operands or nodes than these is an unknown. So each op takes constant time,
/// however long the chain that it ends.
const MAX_OPERANDS: usize = 16;
const MAX_SIZE: u32 = 128;
/// Closed forms may be larger, and what is computed from them.
const MAX_CLOSED_OPERANDS: usize = 32;
const MAX_CLOSED_SIZE: u32 = 1 << 22;
/// Through how many ops with wrap flags an extension is pushed.
const MAX_EXTENSION_DEPTH: u32 = 5;
/// Through how many ops a value is shown to bring in no poison.
const MAX_POISON_DEPTH: u32 = 4;

/// A change of width, as an op at `context` sees it.
#[derive(Clone, Copy)]
pub(crate) struct Resizing {
    pub(crate) width: u32,
    pub(crate) sign: Sign,
    pub(crate) context: Context,
}

impl ScalarEvolution {
    pub(super) fn locals(&self, ir: &Ir, op: Op, context: Context) -> List {
        ir.operands(op).map(|it| self.local(ir, it, context)).collect()
    }

    /// The expression of the only result of an op with no regions, if it is understood.
    pub(super) fn read(&self, ir: &Ir, op: Op, context: Context) -> Option<Expr> {
        let exprs = &self.exprs;
        if ir.results(op).len() != 1 {
            return None;
        }
        let width = width_of(ir.ty(ir.result(op, 0)))?;
        if let Some(constant) = ir.constant(ir.result(op, 0)) {
            return Some(exprs.constant(constant.as_int().filter(|it| it.width() == width)?));
        }
        let operands = self.locals(ir, op, context);
        if operands.contains(&Expr::COULD_NOT_COMPUTE) {
            return None;
        }
        let operator = ir.operator(op);
        let expr = match operator {
            Some(Resize(sign)) => {
                self.resized(ir, ir.operand(op, 0), Resizing { width, sign, context })
            }
            Some(Select) if let Some(rounded) = self.rounding(ir, op, &operands, context) => {
                rounded
            }
            Some(operator) => self.operate(operator, &operands, context)?,
            None => self.read_other(ir, op, &operands)?,
        };
        let is_closed = operands.iter().any(|&it| exprs.size(it) > MAX_SIZE);
        let is_small = exprs.size(expr) <= if is_closed { MAX_CLOSED_SIZE } else { MAX_SIZE }
            && exprs.operands(expr).len()
                <= if is_closed { MAX_CLOSED_OPERANDS } else { MAX_OPERANDS }
            && exprs.depth(expr) <= MAX_LEVELS;
        // Such a division cannot be done again elsewhere, so it is of use only if it can be reused.
        let is_lost = exprs.may_trap(expr)
            && matches!(operator, Some(Div(..) | Rem(_)))
            && !ir.operands(op).all(|it| self.is_poison_safe(ir, it));
        (is_small && !is_lost).then_some(expr)
    }

    fn read_other(&self, ir: &Ir, op: Op, operands: &[Expr]) -> Option<Expr> {
        let exprs = &self.exprs;
        Some(if let Some(apply) = ir.cast::<affine::Apply>(op) {
            exprs.of_map(apply.map(ir), operands)[0]
        } else if let Some(min) = ir.cast::<affine::Min>(op) {
            exprs.min_max(MinMax::Min(Signed), &exprs.of_map(min.map(ir), operands))
        } else if let Some(max) = ir.cast::<affine::Max>(op) {
            exprs.min_max(MinMax::Max(Signed), &exprs.of_map(max.map(ir), operands))
        } else if let Some(apply) = ir.cast::<Apply>(op) {
            apply.formula(ir).instantiate(exprs, operands).ok()?
        } else {
            ir.is::<xopt_index::SizeOf>(op).then(|| exprs.index_width())?
        })
    }

    fn operate(&self, operator: Operator, operands: &[Expr], context: Context) -> Option<Expr> {
        let exprs = &self.exprs;
        let &[a, b, ..] = operands else { return None };
        Some(match operator {
            Add => exprs.add(operands),
            Sub => exprs.sub(a, b),
            Mul => exprs.mul(operands),
            Div(sign, Quotient::Ceiling) => exprs.rounded_up(a, b, sign),
            Div(sign, Quotient::Floor) | Div(sign @ Unsigned, _) => exprs.div(a, b, sign),
            Rem(Unsigned) => exprs.rem(a, b, Unsigned),
            Div(..) | Rem(_) => {
                exprs.positive(b, Signed)?;
                let unsigned = |a| match operator {
                    Rem(_) => exprs.rem(a, b, Unsigned),
                    _ => exprs.div(a, b, Unsigned),
                };
                let plain = unsigned(a);
                let mirrored = exprs.neg(unsigned(exprs.neg(a)));
                let is_negative = exprs.compare(Slt, a, exprs.int_like(a, 0));
                exprs.select(self.settled(is_negative, context), mirrored, plain)
            }
            Min(sign) => exprs.min_max(MinMax::Min(sign), operands),
            Max(sign) => exprs.min_max(MinMax::Max(sign), operands),
            And => exprs.bits(BitOp::And, a, b),
            Or => exprs.bits(BitOp::Or, a, b),
            Xor => exprs.bits(BitOp::Xor, a, b),
            Shl => exprs.bits(BitOp::Shl, a, b),
            Shr(sign) => exprs.bits(BitOp::Shr(sign), a, b),
            Compare(predicate) => exprs.compare(predicate, a, b),
            Select => exprs.select(a, b, operands[2]),
            _ => return None,
        })
    }

    /// A select that turns a truncating division into a `floordiv`, a `ceildiv` or a `mod`, in the
    /// way that those are lowered.
    fn rounding(&self, ir: &Ir, select: Op, operands: &[Expr], context: Context) -> Option<Expr> {
        let exprs = &self.exprs;
        let &[condition, yes, no] = operands else { return None };
        let (arm, division) = [1, 2].into_iter().find_map(|arm| {
            let op = ir.defining_op(ir.operand(select, arm))?;
            let divides =
                matches!(ir.operator(op)?, Div(Signed, Quotient::Truncated) | Rem(Signed));
            (divides && self.known.context_of(ir, op)?.within == context.within)
                .then_some((arm, op))
        })?;
        let [dividend, by] = [0, 1].map(|it| self.local(ir, ir.operand(division, it), context));
        exprs.positive(by, Signed)?;
        let zero = exprs.int_like(by, 0);
        if ir.operator(division) == Some(Rem(Signed)) {
            let is_mod = arm == 2
                && condition == exprs.compare(Slt, no, zero)
                && yes == exprs.add(&[no, by]);
            return is_mod.then(|| exprs.rem(dividend, by, Signed));
        }
        let &[test, low, high] = exprs.operands(dividend) else { return None };
        if *exprs.kind(dividend) != ExprKind::Select || test != condition {
            return None;
        } else if arm == 2 {
            let is_floor = test == exprs.compare(Slt, high, zero)
                && low == exprs.not(high)
                && yes == exprs.not(no);
            return is_floor.then(|| exprs.div(high, by, Signed));
        }
        let is_ceiling = test == exprs.compare(Sle, low, zero)
            && high == exprs.offset(low, -1)
            && no == exprs.offset(yes, 1);
        is_ceiling.then(|| exprs.rounded_up(low, by, Signed))
    }

    /// A local condition, or the constant that the guards of a context make it.
    pub(super) fn settled(&self, condition: Expr, context: Context) -> Expr {
        if context.guard.is_none() || self.exprs.as_constant(condition).is_some() {
            return condition;
        }
        let decided = Prover::new(&self.exprs, &self.known.facts(context)).decide(condition);
        decided.map_or(condition, |holds| self.exprs.constant(holds.into()))
    }

    /// A value at another width. An extension goes inside the ops that are known not to wrap.
    pub(crate) fn resized(&self, ir: &Ir, value: Value, to: Resizing) -> Expr {
        self.resized_within(ir, value, to, MAX_EXTENSION_DEPTH)
    }

    fn resized_within(&self, ir: &Ir, value: Value, to: Resizing, depth: u32) -> Expr {
        let narrow = self.local(ir, value, to.context);
        let resized = || self.exprs.resize(narrow, to.width, to.sign);
        if to.width <= self.exprs.width(narrow) {
            return resized();
        }
        // The flag speaks for this value only: had the op wrapped, the extension would be poison.
        if let Some(op) = ir.defining_op(self.known.origin(value))
            && let Some(operator @ (Add | Sub | Mul | Shl)) = ir.operator(op)
            && ir.arith_flags(op).contains(ArithFlags::no_wrap(to.sign))
            && let Some(own) = self.known.context_of(ir, op)
            && self.known.encloses(own.within, to.context.within)
            && depth > 0
        {
            let wide = ir.operands(op).map(|it| self.resized_within(ir, it, to, depth - 1));
            return self.operate(operator, &List::from_iter(wide), to.context).into();
        }
        self.exact_extension(narrow, to).unwrap_or_else(resized)
    }

    /// The extension of a linear expression as a sum of extensions, if guards rule out a wrap.
    fn exact_extension(&self, narrow: Expr, to: Resizing) -> Option<Expr> {
        let exprs = &self.exprs;
        if !matches!(exprs.kind(narrow), ExprKind::Add | ExprKind::Mul | ExprKind::Truncate) {
            return None;
        }
        let mut prover = Prover::new(exprs, &self.known.facts(to.context));
        let sum = prover.lift(narrow, to.sign)?;
        let mut terms: List = smallvec![exprs.int(to.width, sum.constant)];
        for &(variable, factor) in sum.terms() {
            let (part, sign) = match *prover.atom(variable) {
                Atom::Value(part, sign) if part != narrow => (part, sign),
                _ => return None,
            };
            terms.push(
                exprs.mul(&[exprs.int(to.width, factor), exprs.resize(part, to.width, sign)]),
            );
        }
        Some(exprs.add(&terms))
    }

    /// Whether a value is poison only where its local expression is, so it can stand for that.
    pub(crate) fn is_poison_safe(&self, ir: &Ir, value: Value) -> bool {
        self.is_poison_safe_within(ir, value, MAX_POISON_DEPTH)
    }

    fn is_poison_safe_within(&self, ir: &Ir, value: Value, depth: u32) -> bool {
        let value = self.known.origin(value);
        let Some(local) = self.known.values.get(&value).map(|it| it.local) else { return false };
        if *self.exprs.kind(local) == ExprKind::Unknown(value) || ir.constant(value).is_some() {
            return true;
        }
        let Some(op) = ir.defining_op(value) else { return false };
        let makes_poison = !ir.arith_flags(op).is_empty()
            || matches!(ir.operator(op), None | Some(Select | Shl | Shr(_)));
        let kept = self.exprs.strict_inputs(local);
        let is_safe = |operand| {
            self.is_poison_safe_within(ir, operand, depth - 1)
                && !self.exprs.may_be_poison(self.known.values[&operand].local, &kept)
        };
        depth > 0 && !makes_poison && ir.operands(op).all(is_safe)
    }
}
