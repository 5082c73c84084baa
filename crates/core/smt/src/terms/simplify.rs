//! Local rewrites, made as a term is built. Each keeps the value for all values of the variables.

use xopt_num::{Int, Quotient, Sign};

use super::{Node, Term, Terms};
use crate::Kind;

/// How far into a term [`Terms::ceiling`] looks.
const CEILING_DEPTH: u32 = 4;

impl Terms {
    pub(super) fn simplify(&self, node: &Node) -> Option<Term> {
        match (&node.kind, &node.args[..]) {
            (Kind::Ite, &[condition, yes, no]) => self.simplify_ite(condition, yes, no),
            (&Kind::Extract(low), &[x]) => self.simplify_extract(x, low, node.width),
            (&Kind::Extend(sign), &[x]) => match self.node(x) {
                Node { kind: Kind::Extend(inner), args, .. }
                    if inner == sign || inner == Sign::Unsigned =>
                {
                    Some(self.resize(args[0], node.width, inner))
                }
                _ => None,
            },
            (Kind::Eq | Kind::Less(_), &[a, b]) if a == b => Some(self.bool(node.kind == Kind::Eq)),
            (Kind::Eq, &[a, b]) if node.width == self.width(a) => Some(self.not(self.xor(a, b))),
            (Kind::Eq, &[a, b]) if let Some(gap) = self.constant_difference(a, b) => {
                Some(self.bool(gap == 0))
            }
            (Kind::And, &[a, b]) if self.are_complements(a, b) => Some(self.like(a, 0)),
            (Kind::Or, &[a, b]) if self.are_complements(a, b) => Some(self.like(a, -1)),
            (kind, &[a, b]) => self.simplify_with_constant(kind, a, &self.as_constant(b)?),
            _ => None,
        }
    }

    /// `x`, if the term is `!x`.
    pub fn complement(&self, term: Term) -> Option<Term> {
        let [x, mask] = self.args_of(&Kind::Xor, term)?;
        self.as_constant(mask)?.is_all_ones().then_some(x)
    }

    fn are_complements(&self, a: Term, b: Term) -> bool {
        self.complement(a) == Some(b) || self.complement(b) == Some(a)
    }

    fn simplify_with_constant(&self, kind: &Kind, x: Term, c: &Int) -> Option<Term> {
        use Kind::{Add, And, Div, Eq, Less, Mul, Or, Rem, Shl, Shr, Sub, Xor};
        const UNSIGNED: Sign = Sign::Unsigned;
        let exceeds_x = || self.ceiling(x, CEILING_DEPTH).compare(c, UNSIGNED).is_lt();
        let is_power = c.count_ones() == 1;
        Some(match kind {
            Add | Sub | Or | Xor | Shl | Shr(_) if c.is_zero() => x,
            And | Mul if c.is_zero() => self.like(x, 0),
            And if c.is_all_ones() => x,
            Or if c.is_all_ones() => self.like(x, -1),
            And | Or | Xor => {
                let [y, d] = self.args_of(kind, x)?;
                let both = kind.evaluate(c.width(), &[c.clone(), self.as_constant(d)?])?;
                self.make(kind.clone(), c.width(), &[y, self.constant(both)])
            }
            Div if is_power => self.shr(x, self.like(x, c.trailing_zeros().into()), UNSIGNED),
            Rem if is_power => self.and(x, self.constant(c.wrapping_sub(&Int::new(c.width(), 1)))),
            Div if exceeds_x() => self.like(x, 0),
            Rem if exceeds_x() => x,
            Div | Rem if !c.is_zero() => {
                let [narrow] = self.args_of(&Kind::Extend(UNSIGNED), x)?;
                let width = self.width(narrow);
                let divisor = self.constant(c.resize(width, UNSIGNED));
                self.resize(self.make(kind.clone(), width, &[narrow, divisor]), c.width(), UNSIGNED)
            }
            Shr(UNSIGNED) => self.as_division(x, c.as_shift_count()?)?,
            Less(UNSIGNED) if exceeds_x() => self.bool(true),
            Less(UNSIGNED) if c.is_zero() => self.bool(false),
            Eq if exceeds_x() => self.bool(false),
            _ => return None,
        })
    }

    /// Undoes division by multiplication (Granlund and Montgomery, PLDI 1994), which no SAT solver
    /// sees through. With `m * d = 2^s + e`, `x * m >> s` is `x / d` if `x * e < 2^s`.
    fn as_division(&self, product: Term, shift: u32) -> Option<Term> {
        let [x, multiplier] = self.args_of(&Kind::Mul, product)?;
        let width = self.width(x);
        let wide = |int: &Int| int.resize(2 * width + 1, Sign::Unsigned);
        let multiplier = wide(&self.as_constant(multiplier)?);
        let most = wide(&self.ceiling(x, CEILING_DEPTH));
        let power = wide(&true.into()).shl(shift);
        let divisor = power.checked_div(&multiplier, Sign::Unsigned, Quotient::Ceiling)?;
        let excess = multiplier.wrapping_mul(&divisor).wrapping_sub(&power);
        let wraps = !most.wrapping_mul(&multiplier).shr(width, Sign::Unsigned).is_zero();
        if wraps || most.wrapping_mul(&excess).compare(&power, Sign::Unsigned).is_ge() {
            return None;
        }
        // A power of two would become a shift again.
        let is_worthwhile = divisor.count_ones() > 1;
        is_worthwhile.then(|| self.div(x, self.constant(divisor.resize(width, Sign::Unsigned))))
    }

    /// No less than the term, read as unsigned.
    fn ceiling(&self, term: Term, depth: u32) -> Int {
        let Node { kind, width, args } = self.node(term);
        let most = Int::max_value(width, Sign::Unsigned);
        let of = |index: usize| self.ceiling(args[index], depth - 1);
        let constant = || self.as_constant(args[1]).filter(|it| !it.is_zero());
        let found = match kind {
            Kind::Constant(value) => Some(value),
            _ if depth == 0 => None,
            Kind::Extend(Sign::Unsigned) => Some(of(0).resize(width, Sign::Unsigned)),
            Kind::And | Kind::Min(Sign::Unsigned) => Some(Int::min(&of(0), &of(1), Sign::Unsigned)),
            Kind::Ite => Some(Int::max(&of(1), &of(2), Sign::Unsigned)),
            Kind::Add => of(0).checked_add(&of(1), Sign::Unsigned),
            Kind::Div | Kind::Shr(Sign::Unsigned) => {
                constant().and_then(|c| kind.evaluate(width, &[of(0), c]))
            }
            Kind::Rem => constant().map(|c| c.wrapping_add(&most)),
            _ => None,
        };
        found.unwrap_or(most)
    }

    fn simplify_ite(&self, condition: Term, yes: Term, no: Term) -> Option<Term> {
        if let Some(bit) = self.as_constant(condition) {
            return Some(if bit.is_zero() { no } else { yes });
        }
        if yes == no {
            return Some(yes);
        }
        if let Some(opposite) = self.complement(condition) {
            return Some(self.ite(opposite, no, yes));
        }
        let arms = |term| self.args_of::<3>(&Kind::Ite, term).filter(|it| it[0] == condition);
        if let Some([_, inner, _]) = arms(yes) {
            return Some(self.ite(condition, inner, no));
        }
        if let Some([_, _, inner]) = arms(no) {
            return Some(self.ite(condition, yes, inner));
        }
        if self.width(yes) == 1 {
            return match [yes, no].map(|arm| self.as_constant(arm).map(|it| it.is_one())) {
                [Some(true), _] => Some(self.or(condition, no)),
                [Some(false), _] => Some(self.and(self.not(condition), no)),
                [_, Some(true)] => Some(self.or(self.not(condition), yes)),
                [_, Some(false)] => Some(self.and(condition, yes)),
                _ => None,
            };
        }
        if no == self.like(no, 0) && yes == self.like(yes, 1) {
            return Some(self.resize(condition, self.width(yes), Sign::Unsigned));
        }
        match self.node(condition) {
            Node { kind: Kind::Less(sign), args, .. } if args[..] == [yes, no] => {
                Some(self.min(yes, no, sign))
            }
            Node { kind: Kind::Less(sign), args, .. } if args[..] == [no, yes] => {
                Some(self.max(yes, no, sign))
            }
            _ => None,
        }
    }

    fn simplify_extract(&self, x: Term, low: u32, width: u32) -> Option<Term> {
        let node = self.node(x);
        if width == node.width {
            return Some(x);
        }
        let last = *node.args.last()?;
        let below = self.width(last);
        Some(match node.kind {
            Kind::Extract(start) => self.extract(last, start + low, width),
            Kind::Extend(_) | Kind::Concat if low + width <= below => {
                self.extract(last, low, width)
            }
            Kind::Extend(sign) if low == 0 => self.resize(last, width, sign),
            Kind::Concat if low >= below => self.extract(node.args[0], low - below, width),
            _ => return None,
        })
    }
}
