//! The table that numbers values.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};
use xopt_ir::prelude::*;

use crate::form::Form;
use crate::scope::Known;
use crate::{Bounds, Class, Kind, Number, lanes};

/// Operators through which facts about operands reach the bounds of a result.
const REACH: u32 = 6;

/// The number of a value in one [`Facts`]. That of an operator is above those of its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term(u32);

impl Term {
    /// A small number for indexing side tables.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

pub(crate) type Args = SmallVec<[Term; 4]>;

pub(crate) struct Node {
    pub(crate) kind: Kind,
    pub(crate) ty: Type,
    pub(crate) args: Args,
    pub(crate) class: Class,
    /// A bit for each leaf below it, modulo 64. Terms with no bit in common are unrelated.
    pub(crate) leaves: u64,
    /// The bounds that hold with no facts.
    bounds: Bounds,
    /// The bounds under the facts of an epoch.
    scoped: (u32, Bounds),
    /// What it simplifies to under the facts of an epoch.
    pub(crate) simplest: Option<(u32, Term)>,
    /// Where its form is, if it is a sum.
    form: Option<u32>,
    is_used: bool,
}

impl Node {
    pub(crate) fn args(&self) -> Args {
        Args::from_slice(&self.args)
    }
}

/// Numbered values, and what is known of them at one point of a program.
#[derive(Default)]
pub struct Facts {
    nodes: Vec<Node>,
    table: HashTable<(u64, Term)>,
    forms: Vec<Form>,
    leaves: u32,
    /// The term that stands for each form.
    pub(crate) sums: FxHashMap<Form, Term>,
    pub(crate) known: Known,
    /// Simplifications in progress, one inside another.
    pub(crate) depth: u32,
    /// How many more alternatives the outermost of them may try.
    pub(crate) trials: u32,
}

impl std::ops::Index<Term> for Vec<Node> {
    type Output = Node;

    fn index(&self, term: Term) -> &Node {
        &self[term.index()]
    }
}

impl Facts {
    /// A table with no terms and no facts.
    pub fn new() -> Facts {
        Facts::default()
    }

    pub(crate) fn node(&self, term: Term) -> &Node {
        &self.nodes[term]
    }

    pub(crate) fn node_mut(&mut self, term: Term) -> &mut Node {
        &mut self.nodes[term.index()]
    }

    /// How many terms there are.
    pub fn count(&self) -> usize {
        self.nodes.len()
    }

    /// A term's operator.
    pub fn kind(&self, term: Term) -> Kind {
        self.nodes[term].kind
    }

    /// A term's type.
    pub fn ty(&self, term: Term) -> Type {
        self.nodes[term].ty
    }

    /// A term's operands.
    pub fn args(&self, term: Term) -> &[Term] {
        &self.nodes[term].args
    }

    pub(crate) fn pair(&self, term: Term) -> (Term, Term) {
        (self.args(term)[0], self.args(term)[1])
    }

    /// The value of an integer constant.
    pub fn as_int(&self, term: Term) -> Option<i128> {
        if let Kind::Int(int) = self.kind(term) { Some(int) } else { None }
    }

    pub(crate) fn as_factor(&self, term: Term) -> Option<i64> {
        i64::try_from(self.as_int(term)?).ok().filter(|&it| it != i64::MIN)
    }

    /// A new value of which only the type is known.
    pub fn leaf(&mut self, ty: Type) -> Term {
        self.leaves += 1;
        self.intern(Kind::Leaf(self.leaves), ty, &[])
    }

    /// An integer constant, wrapped to its type.
    pub fn int(&mut self, ty: Type, value: i128) -> Term {
        self.intern(Number::Int(value).fit(ty).kind(), ty, &[])
    }

    /// A constant, unless it overflows a type that must not.
    pub(crate) fn number(&mut self, ty: Type, value: Number) -> Option<Term> {
        let fitted = value.fit(ty);
        (Class::of(ty) != Class::Exact || fitted == value)
            .then(|| self.intern(fitted.kind(), ty, &[]))
    }

    /// The term for an operator as it stands, with no simplification.
    pub fn intern(&mut self, kind: Kind, ty: Type, args: &[Term]) -> Term {
        let rank = |term| (self.kind(term).number().is_some(), term);
        let args = match *args {
            [a, b] if kind.is_commutative() && rank(a) > rank(b) => &[b, a][..],
            _ => args,
        };
        let hash = FxBuildHasher.hash_one((kind, ty, args));
        let is_same = |node: &Node| node.kind == kind && node.ty == ty && node.args[..] == *args;
        if let Some(found) = self.table.find(hash, |it| it.0 == hash && is_same(&self.nodes[it.1]))
        {
            return found.1;
        }
        let (term, class) = (Term(self.nodes.len() as u32), Class::of(ty));
        let own = if let Kind::Leaf(number) = kind { 1 << (number % 64) } else { 0 };
        let leaves = args.iter().fold(own, |leaves, &it| leaves | self.nodes[it].leaves);
        let bounds = self.transfer(kind, ty, args, |index| self.nodes[args[index]].bounds);
        let form = self.combine(kind, ty, args).map(|form| {
            self.forms.push(form);
            self.forms.len() as u32 - 1
        });
        let (args, scoped) = (Args::from_slice(args), (0, bounds));
        let (simplest, is_used) = (None, false);
        self.nodes.push(Node {
            kind,
            ty,
            args,
            class,
            leaves,
            bounds,
            scoped,
            simplest,
            form,
            is_used,
        });
        self.table.insert_unique(hash, (hash, term), |it| it.0);
        term
    }

    /// The form of an operator, if it is linear.
    fn combine(&self, kind: Kind, ty: Type, args: &[Term]) -> Option<Form> {
        let &[a, b] = args else { return None };
        let width = ty.lane().int_width().filter(|&it| it > 1)?;
        let form = match kind {
            Kind::Add => self.form(a).plus(1, &self.form(b))?,
            Kind::Sub => self.form(a).plus(-1, &self.form(b))?,
            Kind::Mul => self.form(a).times(self.as_factor(b)?)?,
            _ => return None,
        };
        Some(if Class::of(ty) == Class::Wrapping { form.wrapped(width) } else { form })
    }

    pub(crate) fn is_sum(&self, term: Term) -> bool {
        self.nodes[term].form.is_some()
    }

    pub(crate) fn form(&self, term: Term) -> Form {
        match (self.nodes[term].form, self.as_factor(term)) {
            (Some(index), _) => self.forms[index as usize].clone(),
            (_, Some(constant)) => Form::constant(constant),
            _ => Form::atom(term),
        }
    }

    pub(crate) fn leaves_of(&self, form: &Form) -> u64 {
        form.atoms.iter().fold(0, |leaves, it| leaves | self.nodes[it.0].leaves)
    }

    /// The bounds of an operator, from those of its operands.
    fn transfer(
        &self,
        kind: Kind,
        ty: Type,
        args: &[Term],
        arg: impl Fn(usize) -> Bounds,
    ) -> Bounds {
        let class = Class::of(ty);
        if !class.is_int() {
            return Bounds::ANY;
        } else if !args.iter().all(|&it| self.nodes[it].class.is_int()) {
            return Bounds::of_type(ty);
        }
        let first = || self.ty(args[0]);
        let exact = match kind {
            Kind::Int(int) => return Bounds::point(int),
            Kind::Leaf(_) | Kind::Apply(..) => return Bounds::of_type(ty),
            Kind::Cast => return arg(0).and(Bounds::of_type(first())).wrapped(ty),
            Kind::Not => Bounds::between(1 - arg(0).max(), 1 - arg(0).min()),
            Kind::Select => {
                arg(0).as_constant().map_or(arg(1).or(arg(2)), |it| arg(2 - it as usize))
            }
            Kind::Ramp => {
                let steps = Bounds::between(0, (lanes(ty) / lanes(first())) as i128 - 1);
                arg(0).plus(arg(1).times(steps))
            }
            Kind::Reduce(Kind::Add) => {
                let run = (lanes(first()) / lanes(ty)) as i128;
                Bounds::between(arg(0).min().saturating_mul(run), arg(0).max().saturating_mul(run))
            }
            Kind::Reduce(Kind::Mul) => return Bounds::of_type(ty),
            Kind::Broadcast | Kind::Likely { .. } | Kind::Reduce(_) => arg(0),
            Kind::Shuffle(_) => (1..args.len()).fold(arg(0), |all, index| all.or(arg(index))),
            _ => Bounds::apply(kind, arg(0), arg(1)),
        };
        if class == Class::Wrapping { exact.wrapped(ty) } else { exact }
    }

    /// What is known of an integer or a condition, under the facts in scope.
    pub fn bounds(&mut self, term: Term) -> Bounds {
        self.bounds_within(term, REACH)
    }

    fn bounds_within(&mut self, term: Term, reach: u32) -> Bounds {
        let (node, epoch) = (&self.nodes[term], self.known.epoch);
        if node.leaves & self.known.constrained == 0 || !node.class.is_int() {
            return node.bounds;
        } else if node.scoped.0 == epoch {
            return node.scoped.1;
        }
        let (kind, ty, mut bounds) = (node.kind, node.ty, node.bounds);
        if reach > 0 && !matches!(kind, Kind::Leaf(_) | Kind::Apply(..)) {
            let args = node.args();
            let (mut each, mut is_tighter) = (SmallVec::<[Bounds; 3]>::new(), false);
            for &arg in &args {
                let now = self.bounds_within(arg, reach - 1);
                is_tighter |= now != self.nodes[arg].bounds;
                each.push(now);
            }
            if is_tighter {
                bounds = self.transfer(kind, ty, &args, |index| each[index]);
            }
        }
        if let Some(fact) = self.known.bounds.get(&term) {
            bounds = fact.and(bounds);
        }
        if reach > 0 {
            self.node_mut(term).scoped = (epoch, bounds);
        }
        bounds
    }

    /// Notes that the program will compute a term anyway, so that using it again costs nothing.
    pub fn mark_used(&mut self, term: Term) {
        let mut pending: SmallVec<[Term; 16]> = smallvec![term];
        while let Some(term) = pending.pop() {
            if !std::mem::replace(&mut self.node_mut(term).is_used, true) {
                pending.extend_from_slice(self.args(term));
            }
        }
    }

    /// How many more operators `a` takes than `b`, leaving out those that they share or that are used.
    pub(crate) fn excess(&self, a: Term, b: Term) -> i32 {
        const HORIZON: usize = 64;
        // Terms in order, each with a bit for the sides that need it. The newest is taken first,
        // when all that lead to it have been seen.
        let mut pending: SmallVec<[(Term, u8); 16]> = SmallVec::new();
        let need = |pending: &mut SmallVec<[(Term, u8); 16]>, term: Term, sides: u8| {
            if !self.nodes[term].is_used && !self.args(term).is_empty() {
                match pending.binary_search_by_key(&term, |it| it.0) {
                    Ok(at) => pending[at].1 |= sides,
                    Err(at) => pending.insert(at, (term, sides)),
                }
            }
        };
        need(&mut pending, a, 1);
        need(&mut pending, b, 2);
        let mut excess = 0;
        for _ in 0..HORIZON {
            if pending.iter().all(|it| it.1 == 3) {
                break;
            }
            let Some((term, sides)) = pending.pop() else { break };
            if !matches!(self.kind(term), Kind::Likely { .. }) {
                excess += i32::from(sides & 1) - i32::from(sides >> 1);
            }
            self.args(term).iter().for_each(|&arg| need(&mut pending, arg, sides));
        }
        excess
    }

    /// `best`, unless there is a candidate that takes fewer operators.
    pub(crate) fn cheaper(&self, best: Term, candidate: Option<Term>) -> Term {
        candidate.filter(|&it| it != best && self.excess(it, best) < 0).unwrap_or(best)
    }

    /// Whether a term may be made of any of some leaves. Where that is hard to tell, it may.
    pub fn may_mention(&self, term: Term, leaves: &[Term]) -> bool {
        let wanted = leaves.iter().fold(0, |wanted, &it| wanted | self.nodes[it].leaves);
        let Some(&oldest) = leaves.iter().min() else { return false };
        let mut pending = vec![term];
        for _ in 0..1000 {
            match pending.pop() {
                None => return false,
                Some(term) if term < oldest || self.nodes[term].leaves & wanted == 0 => {}
                Some(term) if leaves.contains(&term) => break,
                Some(term) => pending.extend_from_slice(self.args(term)),
            }
        }
        true
    }
}
