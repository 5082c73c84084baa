//! `--simplify-with-facts`: the analysis, applied to any dialect through its interfaces.
//!
//! Integers are numbered by their signed value, as `i64` terms that never overflow. An op that may
//! wrap is a leaf, with the range that `IntRanges` gives it.

use rustc_hash::FxHashMap;
use xopt_analysis::{Domain, IntRanges};
use xopt_ir::prelude::*;
use xopt_ir::{
    Conditional, EffectKind, Guard, Guarded, IntPredicate, Loop, LoopBounds, Mixed, ValueMap,
};
use xopt_pass::prelude::*;

use crate::{Bounds, Class, Facts, Term, TermKind};

/// The size of the largest loop bound that is looked into.
const MAX_BOUND_SIZE: usize = 64;

/// Decides comparisons, branches, loops and assertions from the conditions and loops around them.
#[pass(name = "simplify-with-facts", title = "SimplifyWithFacts", per_scope)]
fn simplify_with_facts(root: Op, ir: &mut Ir, cx: &mut PassCx) -> Result {
    let mut walk = Walk::default();
    walk.regions(ir, root);
    cx.count("decided", walk.decided);
    Ok(())
}

#[derive(Default)]
struct Walk {
    facts: Facts,
    terms: FxHashMap<Value, Term>,
    /// The leaf for each sum, difference or product that may wrap and has no flags.
    wrapping: FxHashMap<(Operator, Type, [Term; 2]), Term>,
    decided: usize,
}

/// The terms of a [`LoopBounds`].
struct IvRange {
    iv: Term,
    lower: Term,
    upper: Term,
    step: Term,
}

fn width(ty: Type) -> Option<u32> {
    ty.int_width().filter(|it| (1..=64).contains(it) && IntOrIndex::admits(ty))
}

fn term_type(ty: Type) -> Type {
    if ty == Type::I1 { ty } else { Type::I64 }
}

fn limits(ty: Type) -> Bounds {
    Class::bounds(Type::int(width(ty).unwrap_or(64)))
}

impl Walk {
    fn leaf(&mut self, ty: Type) -> Term {
        let leaf = self.facts.leaf(term_type(ty));
        self.facts.narrow(leaf, limits(ty));
        leaf
    }

    fn term(&mut self, ir: &Ir, value: Value) -> Option<Term> {
        let ty = ir.ty(value);
        width(ty)?;
        let term = *self.terms.entry(value).or_insert_with(|| match ir.const_i64(value) {
            Some(constant) => self.facts.int(term_type(ty), constant.into()),
            None => self.facts.leaf(term_type(ty)),
        });
        if matches!(self.facts.kind(term), TermKind::Leaf(_)) && ir.defining_op(value).is_none() {
            self.facts.narrow(term, limits(ty));
        }
        Some(self.facts.current(term))
    }

    fn compare(&mut self, kind: TermKind, a: Term, b: Term) -> Term {
        self.facts.apply(kind, Type::I1, &[a, b])
    }

    fn is_natural(&mut self, term: Term) -> bool {
        let zero = self.facts.int(Type::I64, 0);
        self.facts.is_at_most(zero, term)
    }

    fn comparison(&mut self, predicate: IntPredicate, a: Term, b: Term) -> Option<Term> {
        use IntPredicate::*;
        let below = match predicate {
            Eq => return Some(self.compare(TermKind::Eq, a, b)),
            Ne => return Some(self.compare(TermKind::Ne, a, b)),
            _ if self.facts.ty(a) == Type::I1 => return None,
            Sgt | Sge | Ugt | Uge => return self.comparison(predicate.swapped(), b, a),
            Slt | Ult => self.compare(TermKind::Lt, a, b),
            Sle | Ule => self.compare(TermKind::Le, a, b),
        };
        if predicate.sign() == Sign::Signed {
            return Some(below);
        }
        let zero = self.facts.int(Type::I64, 0);
        let is_natural = self.is_natural(b).then(|| self.compare(TermKind::Le, zero, a))?;
        Some(self.facts.binary(TermKind::And, is_natural, below))
    }

    /// The term for an op, if [`TermKind`] has its operator and it does not wrap.
    fn exact(&mut self, ir: &Ir, op: Op, args: &[Term]) -> Option<Term> {
        use Operator::*;
        let operator = ir.operator(op)?;
        let ty = ir.ty(ir.result(op, 0));
        let from = ir.ty(ir.operand(op, 0));
        let constant = args.get(1).and_then(|&it| self.facts.as_int(it));
        let unless_wrapped = |facts: &mut Facts, term| {
            let has_flag = ir.arith_flags(op).contains(ArithFlags::NSW);
            (has_flag || facts.bounds(term).is_within(limits(ty))).then_some(term)
        };
        let kind = match (operator, args) {
            _ if ir.depends_on_index_width(op) => return None,
            (Select, _) => return Some(self.facts.apply(TermKind::Select, term_type(ty), args)),
            (Compare(predicate), &[a, b]) => return self.comparison(predicate, a, b),
            (And, _) if ty == Type::I1 => TermKind::And,
            (Or, _) if ty == Type::I1 => TermKind::Or,
            (Xor, _) if ty == Type::I1 => TermKind::Ne,
            _ if ty == Type::I1 || from == Type::I1 => return None,
            (Resize(_), &[a]) if width(ty) < width(from) => {
                return unless_wrapped(&mut self.facts, a);
            }
            (Resize(sign), &[a]) => {
                return (sign == Sign::Signed || self.is_natural(a)).then_some(a);
            }
            (And, &[a, _]) if let Some(mask @ 0..=0xffff_ffff) = constant => {
                let modulus = self.facts.int(Type::I64, mask + 1);
                return (mask & (mask + 1) == 0)
                    .then(|| self.facts.binary(TermKind::Mod, a, modulus));
            }
            (Add, _) => TermKind::Add,
            (Sub, _) => TermKind::Sub,
            (Mul, _) => TermKind::Mul,
            (Min(Sign::Signed), _) => TermKind::Min,
            (Max(Sign::Signed), _) => TermKind::Max,
            _ if constant <= Some(0) => return None,
            (Div(Sign::Signed, Quotient::Floor), _) => TermKind::Div,
            (Div(_, Quotient::Truncated), &[a, _]) if self.is_natural(a) => TermKind::Div,
            (Rem(_), &[a, _]) if self.is_natural(a) => TermKind::Mod,
            _ => return None,
        };
        let term = self.facts.binary(kind, args[0], args[1]);
        if matches!(operator, Add | Sub | Mul) {
            unless_wrapped(&mut self.facts, term)
        } else {
            Some(term)
        }
    }

    fn opaque(&mut self, ir: &Ir, op: Op, args: &[Term]) -> Term {
        use Operator::{Add, Mul, Sub};
        let ty = ir.ty(ir.result(op, 0));
        let key = match (ir.operator(op), args) {
            (Some(operator @ (Add | Sub | Mul)), &[a, b]) if ir.arith_flags(op).is_empty() => {
                Some((operator, ty, [a, b]))
            }
            _ => None,
        };
        let known = key.and_then(|it| self.wrapping.get(&it).copied());
        let leaf = known.unwrap_or_else(|| self.leaf(ty));
        self.wrapping.extend(key.map(|it| (it, leaf)));
        let range = |(value, &term)| match width(ir.ty(value))? {
            1 => IntRanges.unknown(Type::I1),
            width => Some(self.facts.bounds(term).to_range(width)),
        };
        let ranges = Vec::from_iter(ir.operands(op).zip(args).map(range));
        if ty != Type::I1
            && let Some([Some(range)]) = IntRanges.transfer(ir, op, &ranges).as_deref()
        {
            self.facts.narrow(leaf, Bounds::of_range(range, Sign::Signed));
        }
        leaf
    }

    /// Numbers an op's result, and replaces it if it is decided.
    fn value(&mut self, ir: &mut Ir, op: Op) -> Option<Rewritten> {
        let result = ir.results(op).next()?;
        let ty = ir.ty(result);
        // A value that is numbered already has been used before its definition.
        let is_new = ir.constant(result).is_none() && !self.terms.contains_key(&result);
        if !is_new || ir.results(op).len() > 1 || width(ty).is_none() {
            return None;
        }
        let Some(args) = ir.operands(op).map(|it| self.term(ir, it)).collect::<Option<Vec<_>>>()
        else {
            let leaf = self.leaf(ty);
            self.terms.insert(result, leaf);
            return None;
        };
        let exact = self.exact(ir, op, &args);
        let term = exact.unwrap_or_else(|| self.opaque(ir, op, &args));
        self.terms.insert(result, term);
        let simpler = match (ir.operator(op)?, self.facts.as_int(exact?)) {
            (Operator::Select, _) => ir.operand(op, if self.facts.truth(args[0])? { 1 } else { 2 }),
            (_, Some(constant)) => {
                ir.focus(op);
                ir.materialize(ir.name(op), Attr::from_i64(ty, constant as i64), ty)?
            }
            (Operator::Min(_) | Operator::Max(_), _) => {
                ir.operand(op, args.iter().position(|&it| it == term)?)
            }
            _ => return None,
        };
        self.forget(ir, op);
        Some(ir.replace_op(op, simpler))
    }

    /// Drops the terms of an op that is about to go, since its handles may be used again.
    fn forget(&mut self, ir: &Ir, op: Op) {
        let entries = ir.regions(op).iter().filter_map(|&it| ir.entry_block(it));
        for value in ir.results(op).chain(entries.flat_map(|it| ir.args(it).iter().copied())) {
            self.terms.remove(&value);
        }
    }

    fn regions(&mut self, ir: &mut Ir, op: Op) {
        for region in ir.regions(op).to_vec() {
            self.region(ir, region);
        }
    }

    fn region(&mut self, ir: &mut Ir, region: Region) {
        if ir.is_graph(region) {
            return;
        }
        for block in Vec::from_iter(ir.blocks(region)) {
            let scope = self.facts.scope();
            let mut last = None;
            // What is put in the place of an op is visited next.
            while let Some(op) = last.map_or(ir.first_op(block), |it| ir.next_op(it)) {
                match self.op(ir, op) {
                    Some(Rewritten) => self.decided += 1,
                    None => last = Some(op),
                }
            }
            self.facts.leave(scope);
        }
    }

    fn op(&mut self, ir: &mut Ir, op: Op) -> Option<Rewritten> {
        if let Some(conditional) = ir.interface::<dyn Conditional>(op) {
            return self.conditional(ir, op, &conditional.guards(ir));
        } else if ir.regions(op).is_empty() {
            return self.value(ir, op);
        } else if !ir.name(op).is_registered() || ir.has_trait(op, Trait::Isolated) {
            return None;
        }
        let mut bounds = ir.interface::<dyn Loop>(op).map(|it| it.bounds(ir)).unwrap_or_default();
        if ir.regions(op).len() > 1 || ir.index_width(op) != 64 {
            bounds.clear();
        }
        let ranges = Vec::from_iter(bounds.iter().filter_map(|it| self.iv_range(ir, it)));
        if let ([bounds], [range]) = (&bounds[..], &ranges[..])
            && let Some(done) = self.remove_loop(ir, op, bounds, range)
        {
            return Some(done);
        }
        let scope = self.facts.scope();
        ranges.iter().for_each(|range| self.assume_inside(range));
        self.regions(ir, op);
        self.facts.leave(scope);
        None
    }

    fn conditional(&mut self, ir: &mut Ir, op: Op, guards: &[Guard]) -> Option<Rewritten> {
        let conditions = guards.iter().map(|guard| self.term(ir, guard.condition));
        let conditions = conditions.collect::<Option<Vec<Term>>>()?;
        for (guard, &condition) in guards.iter().zip(&conditions) {
            let body = match guard.guarded {
                Guarded::Successor(_) => return None,
                _ if self.facts.truth(condition) != Some(guard.holds) => continue,
                Guarded::Region(region) if ir.blocks(region).count() > 1 => continue,
                Guarded::Region(region) => ir.entry_block(region),
                Guarded::After if guards.len() > 1 => continue,
                Guarded::After => None,
            };
            self.forget(ir, op);
            return match body {
                Some(body) => ir.unwrap_body(body, &[]),
                None => Some(ir.erase_op(op)),
            };
        }
        for (guard, condition) in guards.iter().zip(conditions) {
            let scope = self.facts.scope();
            self.facts.assume(condition, guard.holds);
            if let Guarded::Region(region) = guard.guarded {
                self.region(ir, region);
                self.facts.leave(scope);
            }
        }
        None
    }

    /// A result of a loop's bound. Affine arithmetic never wraps.
    fn affine(&mut self, ir: &Ir, bound: &ValueMap, expr: AffineExpr) -> Option<Term> {
        let (op, a, b) = match expr.kind() {
            AffineKind::Constant(value) => return Some(self.facts.int(Type::I64, value.into())),
            AffineKind::Binary(..) if expr.size() > MAX_BOUND_SIZE => return None,
            AffineKind::Binary(op, a, b) => (op, a, b),
            _ => return self.term(ir, bound.operand_of(expr)?),
        };
        let (kind, a) = match (op, b.as_constant()) {
            (AffineOp::Add, _) => (TermKind::Add, a),
            (AffineOp::Mul, _) => (TermKind::Mul, a),
            (AffineOp::FloorDiv, Some(1..)) => (TermKind::Div, a),
            (AffineOp::CeilDiv, Some(divisor @ 1..)) => (TermKind::Div, a + (divisor - 1)),
            (AffineOp::Mod, Some(1..)) => (TermKind::Mod, a),
            _ => return None,
        };
        let a = self.affine(ir, bound, a)?;
        let b = self.affine(ir, bound, b)?;
        Some(self.facts.binary(kind, a, b))
    }

    fn iv_range(&mut self, ir: &Ir, bounds: &LoopBounds) -> Option<IvRange> {
        if bounds.sign != Sign::Signed || ir.ty(bounds.iv) == Type::I1 {
            return None;
        }
        let mut min_max = |kind, bound: &ValueMap| {
            let results = bound.map.results().iter().map(|&it| self.affine(ir, bound, it));
            let results = results.collect::<Option<Vec<Term>>>()?;
            results.into_iter().reduce(|a, b| self.facts.binary(kind, a, b))
        };
        let lower = min_max(TermKind::Max, &bounds.lower)?;
        let upper = min_max(TermKind::Min, &bounds.upper)?;
        let step = match bounds.step {
            Mixed::Constant(step) => self.facts.int(Type::I64, step.into()),
            Mixed::Value(step) => self.term(ir, step)?,
        };
        Some(IvRange { iv: self.term(ir, bounds.iv)?, lower, upper, step })
    }

    /// Removes a loop of no iterations, or of one.
    fn remove_loop(
        &mut self,
        ir: &mut Ir,
        op: Op,
        bounds: &LoopBounds,
        range: &IvRange,
    ) -> Option<Rewritten> {
        let looping = ir.interface::<dyn Loop>(op)?;
        let runs = self.compare(TermKind::Lt, range.lower, range.upper);
        let second = self.facts.binary(TermKind::Add, range.lower, range.step);
        let runs = self.facts.truth(runs)?;
        let mut inits = Values::from_iter(looping.carried_values(ir)?.iter().map(|it| it.init));
        if !runs {
            self.forget(ir, op);
            return Some(ir.replace_op(op, inits));
        } else if looping.is_parallel(ir)
            || !self.facts.is_at_most(range.upper, second)
            || !ir.all_effects(op, |_, it| it.kind != EffectKind::Allocate)
        {
            return None;
        }
        let ty = ir.ty(bounds.iv);
        ir.focus(op);
        let first = bounds.lower.as_value().or_else(|| {
            let first = i64::try_from(self.facts.as_int(range.lower)?).ok()?;
            ir.materialize(ir.name(op), Attr::from_i64(ty, first), ty)
        });
        inits.insert(0, first?);
        self.forget(ir, op);
        ir.unwrap_body(ir.value_block(bounds.iv)?, &inits)
    }

    fn assume_inside(&mut self, &IvRange { iv, lower, upper, step }: &IvRange) {
        let runs = self.compare(TermKind::Lt, lower, upper);
        let steps = self.facts.bounds(step).times(Bounds::between(0, i128::MAX));
        let reached = self.facts.bounds(lower).plus(steps);
        self.facts.assume(runs, true);
        self.facts.narrow(iv, reached);
        self.facts.assume_in_range(iv, lower, upper);
    }
}
