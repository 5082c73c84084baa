//! `--simplify-with-facts`: the analysis, applied to `arith`, `scf` and `cf`.
//!
//! Integers are numbered by their signed value, as `i64` terms that never overflow. An op that may
//! wrap is a leaf, with the range that its `InferRanges` gives.

use rustc_hash::FxHashMap;
use xopt_arith::{self as arith, IntPredicate, Overflow};
use xopt_ir::EffectKind;
use xopt_ir::prelude::*;
use xopt_pass::prelude::*;
use xopt_pass::{Domain, IntRanges};
use {xopt_cf as cf, xopt_scf as scf};

use crate::{Bounds, Facts, Kind, Term};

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
    /// The leaf for each op that may wrap and has no flags, by its operands.
    wrapping: FxHashMap<(OpName, Type, [Term; 2]), Term>,
    decided: usize,
}

fn width(ty: Type) -> Option<u32> {
    ty.int_width().filter(|it| (1..=64).contains(it) && IntOrIndex::admits(ty))
}

fn term_type(ty: Type) -> Type {
    if ty == Type::I1 { ty } else { Type::I64 }
}

fn limits(ty: Type) -> Bounds {
    Bounds::of_type(Type::int(width(ty).unwrap_or(64)))
}

fn flags(ir: &Ir, op: Op) -> Flags<Overflow> {
    ir.attr(op, "overflowFlags").and_then(<Flags<Overflow>>::from_attr).unwrap_or_default()
}

impl Walk {
    fn leaf(&mut self, ty: Type) -> Term {
        let leaf = self.facts.leaf(term_type(ty));
        self.facts.narrow(leaf, limits(ty));
        leaf
    }

    fn term(&mut self, ir: &Ir, value: Value) -> Option<Term> {
        let ty = Some(ir.ty(value)).filter(|&it| width(it).is_some())?;
        let term = match (self.terms.get(&value), ir.const_i64(value)) {
            (Some(&term), _) => term,
            (_, Some(constant)) => self.facts.int(term_type(ty), constant.into()),
            _ => self.facts.leaf(term_type(ty)),
        };
        self.terms.insert(value, term);
        if matches!(self.facts.kind(term), Kind::Leaf(_)) && ir.defining_op(value).is_none() {
            self.facts.narrow(term, limits(ty));
        }
        Some(self.facts.current(term))
    }

    fn compare(&mut self, kind: Kind, a: Term, b: Term) -> Term {
        self.facts.apply(kind, Type::I1, &[a, b])
    }

    fn is_natural(&mut self, term: Term) -> bool {
        let zero = self.facts.int(Type::I64, 0);
        self.facts.is_at_most(zero, term)
    }

    fn comparison(&mut self, predicate: IntPredicate, a: Term, b: Term) -> Option<Term> {
        use IntPredicate::*;
        let kind = match predicate {
            Eq => return Some(self.compare(Kind::Eq, a, b)),
            Ne => return Some(self.compare(Kind::Ne, a, b)),
            Sgt | Sge | Ugt | Uge => return self.comparison(predicate.swapped(), b, a),
            Slt | Ult => Kind::Lt,
            Sle | Ule => Kind::Le,
        };
        let below = (self.facts.ty(a) != Type::I1).then(|| self.compare(kind, a, b))?;
        if predicate.sign() == Sign::Signed {
            return Some(below);
        }
        let zero = self.facts.int(Type::I64, 0);
        let is_natural = self.is_natural(b).then(|| self.compare(Kind::Le, zero, a))?;
        Some(self.facts.binary(Kind::And, is_natural, below))
    }

    /// The term for an op, if it is one that [`Kind`] has and it does not wrap.
    fn exact(&mut self, ir: &Ir, op: Op, args: &[Term]) -> Option<Term> {
        let ty = ir.ty(ir.result(op, 0));
        let name = ir.name(op).as_str().strip_prefix("arith.")?;
        let constant = args.get(1).and_then(|&it| self.facts.as_int(it));
        let term = match (name, args) {
            ("select", _) => self.facts.apply(Kind::Select, term_type(ty), args),
            ("cmpi", &[a, b]) => {
                self.comparison(ir.cast::<arith::CmpI>(op)?.predicate(ir), a, b)?
            }
            ("andi", &[a, b]) if ty == Type::I1 => self.facts.binary(Kind::And, a, b),
            ("ori", &[a, b]) if ty == Type::I1 => self.facts.binary(Kind::Or, a, b),
            ("xori", &[a, b]) if ty == Type::I1 => self.compare(Kind::Ne, a, b),
            _ if ty == Type::I1 || self.facts.ty(*args.first()?) == Type::I1 => return None,
            ("extsi" | "trunci" | "index_cast", &[a]) => a,
            ("extui" | "index_castui", &[a]) if self.is_natural(a) => a,
            ("andi", &[a, _]) if let Some(mask @ 0..=0xffff_ffff) = constant => {
                let modulus = self.facts.int(Type::I64, mask + 1);
                (mask & (mask + 1) == 0).then(|| self.facts.binary(Kind::Mod, a, modulus))?
            }
            (_, &[a, b]) => {
                let kind = match name {
                    "addi" => Kind::Add,
                    "subi" => Kind::Sub,
                    "muli" => Kind::Mul,
                    "minsi" => Kind::Min,
                    "maxsi" => Kind::Max,
                    "floordivsi" if constant > Some(0) => Kind::Div,
                    "divsi" | "divui" if constant > Some(0) && self.is_natural(a) => Kind::Div,
                    "remsi" | "remui" if constant > Some(0) && self.is_natural(a) => Kind::Mod,
                    _ => return None,
                };
                self.facts.binary(kind, a, b)
            }
            _ => return None,
        };
        let may_wrap =
            matches!(name, "addi" | "subi" | "muli" | "trunci" | "index_cast" | "index_castui");
        let is_promised = flags(ir, op).contains(Overflow::Nsw);
        (!may_wrap || is_promised || self.facts.bounds(term).is_within(limits(ty))).then_some(term)
    }

    fn opaque(&mut self, ir: &Ir, op: Op, args: &[Term]) -> Term {
        let ty = ir.ty(ir.result(op, 0));
        let is_plain =
            ir.is::<arith::AddI>(op) || ir.is::<arith::SubI>(op) || ir.is::<arith::MulI>(op);
        let operands = <[Term; 2]>::try_from(args)
            .ok()
            .filter(|_| is_plain && flags(ir, op) == Flags::default());
        let key = operands.map(|it| (ir.name(op), ty, it));
        let leaf =
            key.and_then(|it| self.wrapping.get(&it).copied()).unwrap_or_else(|| self.leaf(ty));
        self.wrapping.extend(key.map(|it| (it, leaf)));
        let range = |(value, &term)| match width(ir.ty(value))? {
            1 => IntRanges.unknown(Type::I1),
            width => Some(self.facts.bounds(term).to_range(width)),
        };
        let ranges = Vec::from_iter(ir.operands(op).zip(args).map(range));
        if ty != Type::I1
            && let Some([Some(range)]) = IntRanges.transfer(ir, op, &ranges).as_deref()
        {
            self.facts.narrow(leaf, Bounds::from_range(range));
        }
        leaf
    }

    /// Numbers an op's result, and replaces it if it is decided.
    fn value(&mut self, ir: &mut Ir, op: Op) -> Option<()> {
        let result = ir.results(op).next().filter(|_| ir.results(op).len() == 1)?;
        let ty = Some(ir.ty(result))
            .filter(|&it| width(it).is_some() && ir.constant(result).is_none())?;
        let Some(args) = ir.operands(op).map(|it| self.term(ir, it)).collect::<Option<Vec<_>>>()
        else {
            let leaf = self.leaf(ty);
            self.terms.insert(result, leaf);
            return None;
        };
        let exact = self.exact(ir, op, &args);
        let term = exact.unwrap_or_else(|| self.opaque(ir, op, &args));
        self.terms.insert(result, term);
        let simpler = if ir.is::<arith::Select>(op) {
            ir.operand(op, if self.facts.truth(args[0])? { 1 } else { 2 })
        } else if let Some(constant) = self.facts.as_int(exact?) {
            ir.focus(op);
            arith::constant(ir, ty, constant as i64)
        } else if ir.is::<arith::MinSI>(op) || ir.is::<arith::MaxSI>(op) {
            ir.operand(op, args.iter().position(|&it| it == term)?)
        } else {
            return None;
        };
        self.replace(ir, op, &[simpler]);
        Some(())
    }

    fn replace(&mut self, ir: &mut Ir, op: Op, values: &[Value]) {
        // The handle of an erased value may be used again.
        for inner in ir.walk(op) {
            let blocks = ir.regions(inner).iter().flat_map(|&it| ir.blocks(it));
            let args = blocks.flat_map(|it| ir.args(it).iter().copied());
            ir.results(inner).chain(args).for_each(|value| _ = self.terms.remove(&value));
        }
        ir.replace_op(op, Values::from(values));
        self.decided += 1;
    }

    /// Puts a body in the place of its op.
    fn unwrap(&mut self, ir: &mut Ir, op: Op, body: Block, args: &[Value]) {
        let end = ir.last_op(body).expect("a body has a terminator");
        ir.inline_block(body, Point::Before(op), args);
        let results: Values = ir.operands(end).collect();
        ir.erase_op(end);
        self.replace(ir, op, &results);
    }

    fn regions(&mut self, ir: &mut Ir, op: Op) {
        let regions = ir.regions(op).iter().filter(|&&it| !ir.is_graph(it));
        for block in Vec::from_iter(regions.flat_map(|&it| ir.blocks(it))) {
            self.block(ir, block, None);
        }
    }

    fn block(&mut self, ir: &mut Ir, block: Block, given: Option<(Term, bool)>) {
        let scope = self.facts.scope();
        let mut last = None;
        given.into_iter().for_each(|(condition, value)| self.facts.assume(condition, value));
        // What is put in the place of an op is visited in its turn.
        while let Some(op) = last.map_or(ir.first_op(block), |it| ir.next_op(it)) {
            let is_replaced = if let Some(branch) = ir.cast(op) {
                self.branch(ir, branch)
            } else if let Some(counted) = ir.cast(op) {
                self.counted(ir, counted)
            } else if let Some(assert) = ir.cast::<cf::Assert>(op) {
                self.assertion(ir, assert)
            } else if ir.regions(op).is_empty() {
                let uses_itself = ir.results(op).any(|it| self.terms.contains_key(&it));
                if uses_itself { None } else { self.value(ir, op) }
            } else {
                if ir.name(op).is_registered() && !ir.has_trait(op, Trait::Isolated) {
                    self.regions(ir, op);
                }
                None
            };
            last = if is_replaced.is_some() { last } else { Some(op) };
        }
        self.facts.leave(scope);
    }

    fn assertion(&mut self, ir: &mut Ir, op: cf::Assert) -> Option<()> {
        let condition = self.term(ir, op.condition(ir))?;
        let holds = self.facts.truth(condition) == Some(true);
        self.facts.assume(condition, true);
        holds.then(|| self.replace(ir, op.into(), &[]))
    }

    fn branch(&mut self, ir: &mut Ir, op: scf::If) -> Option<()> {
        let condition = self.term(ir, op.condition(ir))?;
        let arms = [Some(op.then_block(ir)), op.else_block(ir)];
        let Some(value) = self.facts.truth(condition) else {
            for (arm, value) in arms.into_iter().zip([true, false]) {
                arm.into_iter().for_each(|arm| self.block(ir, arm, Some((condition, value))));
            }
            return None;
        };
        match arms[usize::from(!value)] {
            Some(arm) => self.unwrap(ir, op.into(), arm, &[]),
            None => self.replace(ir, op.into(), &[]),
        }
        Some(())
    }

    fn counted(&mut self, ir: &mut Ir, op: scf::For) -> Option<()> {
        let values = [op.lower_bound(ir), op.upper_bound(ir), op.step(ir), op.induction_var(ir)];
        let is_plain = op.sign(ir) == Sign::Signed && ir.ty(values[0]) != Type::I1;
        let [Some(lower), Some(upper), Some(step), Some(counter)] =
            values.map(|it| self.term(ir, it).filter(|_| is_plain))
        else {
            self.regions(ir, op.into());
            return None;
        };
        let runs = self.compare(Kind::Lt, lower, upper);
        let second = self.facts.binary(Kind::Add, lower, step);
        let allocates = |ir: &Ir| !ir.all_effects(op, |_, it| it.kind != EffectKind::Allocate);
        match self.facts.truth(runs) {
            Some(false) => {
                self.replace(ir, op.into(), &op.inits(ir));
                return Some(());
            }
            Some(true) if self.facts.is_at_most(upper, second) && !allocates(ir) => {
                let args = [&values[..1], &op.inits(ir)].concat();
                ir.args(op.body(ir)).iter().for_each(|arg| _ = self.terms.remove(arg));
                self.unwrap(ir, op.into(), op.body(ir), &args);
                return Some(());
            }
            _ => {}
        }
        let scope = self.facts.scope();
        let steps = self.facts.bounds(step).times(Bounds::between(0, i128::MAX));
        let reached = self.facts.bounds(lower).plus(steps);
        self.facts.assume(runs, true);
        self.facts.narrow(counter, reached);
        for (kind, a, b) in [(Kind::Le, lower, counter), (Kind::Lt, counter, upper)] {
            let fact = self.facts.intern(kind, Type::I1, &[a, b]);
            self.facts.assume(fact, true);
        }
        self.block(ir, op.body(ir), None);
        self.facts.leave(scope);
        None
    }
}
