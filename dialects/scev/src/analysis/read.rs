//! The local expression of an op's result.

use Sign::{Signed, Unsigned};
use xopt_affine as affine;
use xopt_arith::{IntPredicate, Overflow};
use xopt_index as index;
use xopt_ir::prelude::*;

use super::{Place, ScalarEvolution, width_of};
use crate::expr::{BitOp, Expr, Extreme, Kind, List};
use crate::prove::{Atom, Prover};

/// A result with more operands, levels or nodes than these is an unknown. So each op takes
/// constant time, however long the chain that it ends.
const MAX_OPERANDS: usize = 16;
const MAX_LEVELS: u32 = 100;
const MAX_SIZE: u32 = 128;

/// Closed forms may be larger, and what is computed from them.
const MAX_CLOSED_SIZE: u32 = 1 << 22;

/// Through how many ops with wrap flags an extension is pushed.
const EXTENSION_DEPTH: u32 = 5;

/// What an op of the `arith` or the `index` dialect does.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Operator {
    Add,
    Sub,
    Mul,
    Div(Sign, Quotient),
    Rem(Sign),
    Extreme(Extreme),
    Bits(BitOp),
    Resize(Sign),
    Compare(IntPredicate),
    Select,
}

pub(crate) fn operator(ir: &Ir, op: Op) -> Option<Operator> {
    use xopt_ir::Operator::*;
    Some(match ir.operator(op)? {
        Add => Operator::Add,
        Sub => Operator::Sub,
        Mul => Operator::Mul,
        Resize(sign) => Operator::Resize(sign),
        Compare(predicate) => Operator::Compare(predicate),
        Select => Operator::Select,
        Div(Unsigned, Quotient::Truncated) => Operator::Div(Unsigned, Quotient::Floor),
        Div(sign, rounding) => Operator::Div(sign, rounding),
        Rem(sign) => Operator::Rem(sign),
        Min(sign) => Operator::Extreme(Extreme::Min(sign)),
        Max(sign) => Operator::Extreme(Extreme::Max(sign)),
        And => Operator::Bits(BitOp::And),
        Or => Operator::Bits(BitOp::Or),
        Xor => Operator::Bits(BitOp::Xor),
        Shl => Operator::Bits(BitOp::Shl),
        Shr(sign) => Operator::Bits(BitOp::Shr(sign)),
        _ => return None,
    })
}

/// The wrap flags of an op.
pub(crate) fn promises(ir: &Ir, op: Op) -> Flags<Overflow> {
    ir.attr(op, "overflowFlags").and_then(<Flags<Overflow>>::from_attr).unwrap_or_default()
}

pub(super) fn flag(sign: Sign) -> Overflow {
    if sign == Signed { Overflow::Nsw } else { Overflow::Nuw }
}

impl ScalarEvolution {
    pub(super) fn locals(&mut self, ir: &Ir, op: Op, place: Place) -> List {
        ir.operands(op).map(|it| self.local(ir, it, place)).collect()
    }

    /// The expression of the only result of an op with no regions, if it is understood.
    pub(super) fn read(&mut self, ir: &Ir, op: Op, place: Place) -> Option<Expr> {
        let result = ir.results(op).next().filter(|_| ir.results(op).len() == 1)?;
        let width = width_of(ir.ty(result))?;
        if let Some(constant) = ir.constant(result) {
            let value = constant.as_int().filter(|it| it.width() == width)?;
            return Some(self.exprs.constant(value));
        }
        let operands = self.locals(ir, op, place);
        if operands.contains(&Expr::COULD_NOT_COMPUTE) {
            return None;
        }
        let expr = match operator(ir, op) {
            Some(Operator::Resize(sign)) => self.resized(ir, ir.operand(op, 0), width, sign, place),
            Some(Operator::Select)
                if let Some(rounded) = self.rounding(ir, op, &operands, place) =>
            {
                rounded
            }
            Some(operator) => self.operate(operator, &operands, place)?,
            None => self.read_other(ir, op, &operands)?,
        };
        let largest = operands.iter().map(|&it| self.exprs.size(it)).max().unwrap_or(0);
        let limit = if largest > MAX_SIZE { MAX_CLOSED_SIZE } else { MAX_SIZE };
        let is_small = self.exprs.size(expr) <= limit
            && self.exprs.depth(expr) <= MAX_LEVELS
            && self.exprs.operands(expr).len()
                <= MAX_OPERANDS * (1 + usize::from(largest > MAX_SIZE));
        // Such a division cannot be done again elsewhere, so it is of use only if it can be reused.
        let is_lost = self.exprs.may_trap(expr)
            && matches!(operator(ir, op), Some(Operator::Div(..) | Operator::Rem(_)))
            && !ir.operands(op).all(|it| self.is_faithful(ir, it));
        (is_small && !is_lost).then_some(expr)
    }

    fn read_other(&mut self, ir: &Ir, op: Op, operands: &[Expr]) -> Option<Expr> {
        let exprs = &mut self.exprs;
        Some(if let Some(apply) = ir.cast::<affine::Apply>(op) {
            exprs.of_map(apply.map(ir), operands)[0]
        } else if let Some(min) = ir.cast::<affine::Min>(op) {
            let results = exprs.of_map(min.map(ir), operands);
            exprs.extreme(Extreme::Min(Signed), &results)
        } else if let Some(max) = ir.cast::<affine::Max>(op) {
            let results = exprs.of_map(max.map(ir), operands);
            exprs.extreme(Extreme::Max(Signed), &results)
        } else if let Some(apply) = ir.cast::<crate::Apply>(op) {
            apply.formula(ir).instantiate(exprs, operands).ok()?
        } else {
            ir.is::<index::SizeOf>(op).then(|| exprs.index_width())?
        })
    }

    fn operate(&mut self, operator: Operator, operands: &[Expr], place: Place) -> Option<Expr> {
        let exprs = &mut self.exprs;
        let a = operands[0];
        let b = *operands.get(1)?;
        Some(match operator {
            Operator::Add => exprs.add(operands),
            Operator::Sub => exprs.sub(a, b),
            Operator::Mul => exprs.mul(operands),
            Operator::Div(sign, Quotient::Floor) => exprs.div(a, b, sign),
            Operator::Div(sign, Quotient::Ceiling) => exprs.rounded_up(a, b, sign),
            Operator::Rem(Unsigned) => exprs.rem(a, b, Unsigned),
            Operator::Div(..) | Operator::Rem(Signed) => {
                exprs.positive(b, Signed)?;
                let zero = exprs.int_like(a, 0);
                let is_rem = operator == Operator::Rem(Signed);
                let divide = |exprs: &mut crate::Exprs, a| {
                    if is_rem { exprs.rem(a, b, Unsigned) } else { exprs.div(a, b, Unsigned) }
                };
                let plain = divide(exprs, a);
                let negated = exprs.neg(a);
                let mirrored = divide(exprs, negated);
                let mirrored = exprs.neg(mirrored);
                let is_negative = exprs.compare(IntPredicate::Slt, a, zero);
                let is_negative = self.settled(is_negative, place);
                self.exprs.select(is_negative, mirrored, plain)
            }
            Operator::Extreme(which) => exprs.extreme(which, operands),
            Operator::Bits(op) => exprs.bits(op, a, b),
            Operator::Compare(predicate) => exprs.compare(predicate, a, b),
            Operator::Select => exprs.select(a, b, operands[2]),
            Operator::Resize(_) => return None,
        })
    }

    /// A select that turns a truncating division into a `floordiv`, a `ceildiv` or a `mod`, in the
    /// way that those are lowered.
    fn rounding(&mut self, ir: &Ir, select: Op, operands: &[Expr], place: Place) -> Option<Expr> {
        let &[condition, yes, no] = operands else { return None };
        let (arm, division) = [1, 2].into_iter().find_map(|arm| {
            let op = ir.defining_op(ir.operand(select, arm))?;
            let is_division = matches!(
                operator(ir, op)?,
                Operator::Div(Signed, Quotient::Truncated) | Operator::Rem(Signed)
            );
            Some((arm, op)).filter(|_| {
                is_division
                    && self.known.place_of(ir, op).is_some_and(|it| it.within == place.within)
            })
        })?;
        let [dividend, by] = [0, 1].map(|it| self.local(ir, ir.operand(division, it), place));
        let exprs = &mut self.exprs;
        exprs.positive(by, Signed)?;
        let zero = exprs.int_like(by, 0);
        if operator(ir, division) == Some(Operator::Rem(Signed)) {
            let is_mod = arm == 2
                && condition == exprs.compare(IntPredicate::Slt, no, zero)
                && yes == exprs.add(&[no, by]);
            return is_mod.then(|| exprs.rem(dividend, by, Signed));
        }
        let (Kind::Select, &[test, low, high]) = (exprs.kind(dividend), exprs.operands(dividend))
        else {
            return None;
        };
        let is_floor = arm == 2
            && test == exprs.compare(IntPredicate::Slt, high, zero)
            && low == exprs.not(high)
            && yes == exprs.not(no);
        let is_ceiling = arm == 1
            && test == exprs.compare(IntPredicate::Sle, low, zero)
            && high == exprs.offset(low, -1)
            && no == exprs.offset(yes, 1);
        match test == condition {
            true if is_floor => Some(exprs.div(high, by, Signed)),
            true if is_ceiling => Some(exprs.rounded_up(low, by, Signed)),
            _ => None,
        }
    }

    /// A local condition, or the constant that the guards of a place make it.
    pub(super) fn settled(&mut self, condition: Expr, place: Place) -> Expr {
        if place.guard.is_none() || self.exprs.as_constant(condition).is_some() {
            return condition;
        }
        let decided = Prover::new(&self.exprs, &self.known.facts(place)).decide(condition);
        decided.map_or(condition, |holds| self.exprs.constant(holds.into()))
    }

    /// A value at another width. An extension goes inside the ops that are known not to wrap.
    pub(crate) fn resized(
        &mut self,
        ir: &Ir,
        value: Value,
        width: u32,
        sign: Sign,
        place: Place,
    ) -> Expr {
        self.extended(ir, value, (width, sign), place, EXTENSION_DEPTH)
    }

    fn extended(
        &mut self,
        ir: &Ir,
        value: Value,
        to: (u32, Sign),
        place: Place,
        depth: u32,
    ) -> Expr {
        let narrow = self.local(ir, value, place);
        let (width, sign) = to;
        if width <= self.exprs.width(narrow) {
            return self.exprs.resize(narrow, width, sign);
        }
        // The flag speaks for this value only: had the op wrapped, the extension would be poison.
        if let Some(op) = ir.defining_op(self.known.origin(value))
            && depth > 0
            && promises(ir, op).contains(flag(sign))
            && self
                .known
                .place_of(ir, op)
                .is_some_and(|it| self.known.encloses(it.within, place.within))
            && let Some(
                operator @ (Operator::Add | Operator::Sub | Operator::Mul | Operator::Bits(_)),
            ) = operator(ir, op)
        {
            let wide: List =
                ir.operands(op).map(|it| self.extended(ir, it, to, place, depth - 1)).collect();
            return self.operate(operator, &wide, place).unwrap_or(Expr::COULD_NOT_COMPUTE);
        }
        let is_linear = matches!(self.exprs.kind(narrow), Kind::Add | Kind::Mul | Kind::Truncate);
        let exact = is_linear.then(|| self.exact_extension(narrow, to, place)).flatten();
        exact.unwrap_or_else(|| self.exprs.resize(narrow, width, sign))
    }

    /// The extension of a linear expression as a sum of extensions, if guards rule out a wrap.
    fn exact_extension(&mut self, narrow: Expr, to: (u32, Sign), place: Place) -> Option<Expr> {
        let mut prover = Prover::new(&self.exprs, &self.known.facts(place));
        let form = prover.lift(narrow, to.1)?;
        let term = |&(variable, factor): &(usize, i128)| match *prover.atom(variable) {
            Atom::Reading(part, sign) if part != narrow => Some((part, sign, factor)),
            _ => None,
        };
        let terms: Vec<_> = form.terms.iter().map(term).collect::<Option<_>>()?;
        let mut sum: List = smallvec![self.exprs.int(to.0, form.constant)];
        for (part, sign, factor) in terms {
            let factors = [self.exprs.int(to.0, factor), self.exprs.resize(part, to.0, sign)];
            sum.push(self.exprs.mul(&factors));
        }
        Some(self.exprs.add(&sum))
    }

    /// Whether a value is poison only where its local expression is, so it can stand for that.
    pub(crate) fn is_faithful(&self, ir: &Ir, value: Value) -> bool {
        self.is_faithful_within(ir, value, 4)
    }

    fn is_faithful_within(&self, ir: &Ir, value: Value, depth: u32) -> bool {
        let value = self.known.origin(value);
        let exprs = &self.exprs;
        let Some(local) = self.known.values.get(&value).map(|it| it.local) else { return false };
        if *exprs.kind(local) == Kind::Unknown(value) || ir.constant(value).is_some() {
            return true;
        }
        let Some(op) = ir.defining_op(value).filter(|_| depth > 0) else { return false };
        let makes_poison = promises(ir, op) != Flags::default()
            || ir.attr(op, "isExact").is_some()
            || matches!(
                operator(ir, op),
                None | Some(Operator::Select | Operator::Bits(BitOp::Shl | BitOp::Shr(_)))
            );
        let kept = exprs.strict_inputs(local);
        !makes_poison
            && ir.operands(op).all(|it| {
                self.is_faithful_within(ir, it, depth - 1)
                    && !exprs.may_be_poison(self.known.values[&it].local, &kept)
            })
    }
}
