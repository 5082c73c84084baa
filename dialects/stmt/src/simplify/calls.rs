//! What is known of Halide's functions.

use xopt_facts::{Class, Number, Term, TermKind};
use xopt_ir::prelude::*;

use super::Walk;
use crate::vocabulary::{INTRINSIC, REINTERPRET};
use crate::{Alloca, Query, intrinsics};

fn rounds(kind: TermKind) -> bool {
    let TermKind::Apply(INTRINSIC, name) = kind else { return false };
    let stem = str::from_utf8(name.as_bytes()).map(intrinsics::stem);
    matches!(stem, Ok("floor" | "ceil" | "trunc" | "round"))
}

impl Walk<'_> {
    pub(super) fn expression(&mut self, kind: TermKind, ty: Type, args: &[Term]) -> Term {
        let simpler = match kind {
            TermKind::Apply(REINTERPRET, _) => Some(args[0]).filter(|&it| self.facts.ty(it) == ty),
            TermKind::Apply(INTRINSIC, name) => self.intrinsic(name, ty, args),
            _ => None,
        };
        simpler.unwrap_or_else(|| self.facts.apply_safely(kind, ty, args))
    }

    fn intrinsic(&mut self, name: Ident, ty: Type, args: &[Term]) -> Option<Term> {
        let facts = &mut self.facts;
        let kind = TermKind::Apply(INTRINSIC, name);
        let name = str::from_utf8(name.as_bytes()).ok()?;
        let is_lanewise = args.iter().all(|&it| intrinsics::is_lanewise(facts.ty(it), ty));
        if !is_lanewise || Class::of(ty) == Class::Other {
            return None;
        }
        let numbers: Option<Vec<Number>> = args.iter().map(|&it| facts.kind(it).number()).collect();
        if let Some(numbers) = numbers {
            let result = intrinsics::evaluate(name, ty, &numbers)?;
            let is_ordinary = !matches!(result, Number::Real(real) if !real.is_finite());
            return is_ordinary.then(|| facts.intern(result.kind(), ty, &[]));
        }
        let first = args[0];
        let constant = args.get(1).and_then(|&it| facts.as_int(it));
        let from = facts.ty(first);
        let max = Class::limits(ty).1;
        let (kind, operand) = match (name, constant) {
            ("abs", _) if Class::of(from).is_int() && facts.bounds(first).min() >= 0 => {
                let is_alike = from.lane_count() == ty.lane_count();
                return is_alike.then(|| facts.apply_safely(TermKind::Cast, ty, &[first]));
            }
            _ if from != ty => return None,
            _ if rounds(kind) => return rounds(facts.kind(first)).then_some(first),
            ("shift_right", Some(count @ 0..63)) => (TermKind::Div, 1 << count),
            ("shift_left", Some(0)) => return Some(first),
            ("shift_left", Some(count @ 0..63)) if Class::of(ty) == Class::Wrapping => {
                (TermKind::Mul, 1 << count)
            }
            ("bitwise_and", Some(mask @ 0..)) if mask & (mask + 1) == 0 => {
                (TermKind::Mod, mask + 1)
            }
            _ => return None,
        };
        let operand = (Class::of(ty).is_int() && operand <= max).then(|| facts.int(ty, operand))?;
        Some(facts.apply_safely(kind, ty, &[first, operand]))
    }

    /// Whether a call only fills in a descriptor on the stack that nothing else looks at.
    pub(super) fn is_idle_init(&self, op: Op) -> bool {
        let ir = self.ir;
        let is_init = |name: Ident| {
            name.as_bytes().split(|&it| it == b'#').next() == Some(b"_halide_buffer_init")
        };
        let feeds_it = |user: Op| {
            user == op || ir.is::<Query>(user) && ir.users(ir.result(user, 0)).all(|it| it == op)
        };
        let is_private =
            |value| ir.defined_by::<Alloca>(value).is_some() && ir.users(value).all(feeds_it);
        self.callee(Some(op)).is_some_and(is_init)
            && !ir.results(op).any(|it| ir.is_used(it))
            && ir.operands(op).next().is_some_and(is_private)
    }
}
