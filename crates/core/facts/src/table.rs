//! The table that numbers values, by hash-consing.
//!
//! Invariant: one operator on the same operands is one term, and the operands of a commutative one
//! are in order, with a constant last. So `1 + x` and `x + 1` are the same handle.

use std::hash::{Hash, Hasher};
use std::mem::discriminant;

use hashbrown::HashTable;
use rustc_hash::{FxHashMap, FxHasher};
use xopt_ir::prelude::*;

use crate::known::{FactId, Known, Learnt};
use crate::term::{Args, Linear, Term};
use crate::{Bounds, Class, Number, TermKind};

/// How many operators are searched for a leaf.
const MAX_SEARCH: usize = 1000;

pub(crate) struct Node {
    pub(crate) kind: TermKind,
    pub(crate) ty: Type,
    pub(crate) args: Args,
    pub(crate) class: Class,
    /// A bit for each leaf below it, modulo 64. Terms with no bit in common are unrelated.
    pub(crate) leaves: u64,
    /// The bounds that hold with no facts.
    pub(crate) bounds: Bounds,
    /// The bounds under the facts of `epoch`.
    pub(crate) scoped: Bounds,
    pub(crate) epoch: u32,
    /// The latest fact that `scoped` stands on.
    pub(crate) basis: FactId,
    pub(crate) learnt: Learnt,
    /// What it simplifies to under the facts of an epoch.
    pub(crate) simplest: Option<(u32, Term)>,
    /// It as a sum, which is just itself unless `is_sum` or it is a constant.
    linear: Linear,
    is_sum: bool,
    /// Using it costs nothing.
    pub(crate) is_used: bool,
    /// What is known about overflow in it.
    pub(crate) marks: u8,
}

pub(crate) struct Binary {
    pub(crate) kind: TermKind,
    pub(crate) ty: Type,
    pub(crate) a: Term,
    pub(crate) b: Term,
}

impl Node {
    #[inline]
    pub(crate) fn args(&self) -> Args {
        copy(&self.args)
    }
}

#[inline]
fn copy(args: &[Term]) -> Args {
    match *args {
        [a, b] => Args::from_buf_and_len([a, b, b, b], 2),
        _ => Args::from_slice(args),
    }
}

/// Numbered values, and what is known of them at one point of a program.
///
/// Operands must suit their operator in number and type, and come from the same table. Nothing
/// checks that, and a method may panic if they do not.
#[derive(Default)]
pub struct Facts {
    pub(crate) nodes: Vec<Node>,
    table: HashTable<(u32, Term)>,
    /// The integer constants that have been asked for.
    pub(crate) literals: FxHashMap<(Type, i64), Option<Term>>,
    leaves: u32,
    /// Scratch space for `excess`.
    pub(crate) pending: Vec<(Term, u8)>,
    /// The term that stands for each linear expression.
    pub(crate) sums: FxHashMap<Linear, Term>,
    pub(crate) known: Known,
    /// Simplifications in progress, one inside another.
    pub(crate) depth: u32,
    /// How many more alternatives the outermost of them may try.
    pub(crate) trials: u32,
    /// How often work has been left undone for want of depth or trials.
    pub(crate) refusals: u64,
    /// Whether terms are to be computed, so that new ones must not overflow.
    pub(crate) minds_overflow: bool,
    /// Whether floats may be regrouped.
    pub(crate) reassociates: bool,
}

impl std::fmt::Debug for Facts {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Facts").field("term_count", &self.term_count()).finish_non_exhaustive()
    }
}

/// The hash for the table, from the half of it that is kept there.
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Facts {
    /// A table with no terms and no facts.
    pub fn new() -> Facts {
        Facts::default()
    }

    /// Lets sums and products of floats be regrouped. Otherwise they keep every bit.
    pub fn allow_reassociation(&mut self) {
        self.reassociates = true;
    }

    /// The same, with room for some terms.
    pub fn with_capacity(terms: usize) -> Facts {
        Facts {
            nodes: Vec::with_capacity(terms),
            table: HashTable::with_capacity(terms),
            sums: FxHashMap::with_capacity_and_hasher(terms / 4, Default::default()),
            ..Facts::default()
        }
    }

    #[inline]
    pub(crate) fn node(&self, term: Term) -> &Node {
        &self.nodes[term.index()]
    }

    #[inline]
    pub(crate) fn node_mut(&mut self, term: Term) -> &mut Node {
        &mut self.nodes[term.index()]
    }

    /// How many terms there are.
    #[doc(hidden)]
    pub fn term_count(&self) -> usize {
        self.nodes.len()
    }

    /// A term's operator.
    #[inline]
    pub fn kind(&self, term: Term) -> TermKind {
        self.node(term).kind
    }

    /// Whether a term has an operator, which must be one with no fields.
    #[inline]
    pub(crate) fn is(&self, term: Term, kind: TermKind) -> bool {
        discriminant(&self.node(term).kind) == discriminant(&kind)
    }

    /// A term's type.
    #[inline]
    pub fn ty(&self, term: Term) -> Type {
        self.node(term).ty
    }

    /// A term's operands.
    #[inline]
    pub fn args(&self, term: Term) -> &[Term] {
        &self.node(term).args
    }

    #[inline]
    pub(crate) fn pair(&self, term: Term) -> (Term, Term) {
        (self.args(term)[0], self.args(term)[1])
    }

    /// A term of two operands, taken apart.
    #[inline]
    pub(crate) fn as_binary(&self, term: Term) -> Binary {
        let node = self.node(term);
        Binary { kind: node.kind, ty: node.ty, a: node.args[0], b: node.args[1] }
    }

    /// The operands of a term, if it has this binary operator.
    #[inline]
    pub(crate) fn as_pair(&self, term: Term, kind: TermKind) -> Option<(Term, Term)> {
        self.is(term, kind).then(|| self.pair(term))
    }

    /// The value of an integer constant.
    #[inline]
    pub fn as_int(&self, term: Term) -> Option<i128> {
        if let TermKind::Int(int) = self.kind(term) { Some(int) } else { None }
    }

    #[inline]
    pub(crate) fn as_factor(&self, term: Term) -> Option<i64> {
        i64::try_from(self.as_int(term)?).ok().filter(|&it| it != i64::MIN)
    }

    /// A new value of which only the type is known.
    pub fn leaf(&mut self, ty: Type) -> Term {
        self.leaves += 1;
        self.intern(TermKind::Leaf(self.leaves), ty, &[])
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
    pub fn intern(&mut self, kind: TermKind, ty: Type, args: &[Term]) -> Term {
        let is_constant = |term| matches!(self.kind(term), TermKind::Int(_) | TermKind::Real(_));
        let mut hasher = FxHasher::default();
        let args = match *args {
            [a, b] if kind.is_commutative() && (is_constant(a), a) > (is_constant(b), b) => &[b, a],
            _ => args,
        };
        (discriminant(&kind), ty).hash(&mut hasher);
        // Most operators have two operands, and nothing but their name to tell them apart.
        let is_plain =
            args.len() == 2 && !matches!(kind, TermKind::Apply(..) | TermKind::Shuffle(_));
        if is_plain {
            (args[0], args[1]).hash(&mut hasher)
        } else {
            (kind, args).hash(&mut hasher)
        }
        let hash = hasher.finish() as u32;
        let is_same = |node: &Node| {
            (discriminant(&node.kind), node.ty) == (discriminant(&kind), ty)
                && node.args[..] == *args
                && (is_plain || node.kind == kind)
        };
        match self.table.find(spread(hash), |it| it.0 == hash && is_same(self.node(it.1))) {
            Some(found) => found.1,
            None => self.add(hash, kind, ty, args),
        }
    }

    #[inline(never)]
    fn add(&mut self, hash: u32, kind: TermKind, ty: Type, args: &[Term]) -> Term {
        let term = Term(self.nodes.len() as u32);
        let class = Class::of(ty);
        let own = if let TermKind::Leaf(number) = kind { 1 << (number % 64) } else { 0 };
        let leaves = args.iter().fold(own, |leaves, &it| leaves | self.node(it).leaves);
        let bounds = self.transfer(&kind, ty, class, args, |node| &node.bounds);
        let sum = self.combine(kind, ty, class, args);
        let is_sum = sum.is_some();
        let linear = sum.unwrap_or_else(|| match kind {
            TermKind::Int(int) if int.abs() <= i64::MAX.into() => Linear::constant(int as i64),
            _ => Linear::atom(term),
        });
        self.nodes.push(Node {
            kind,
            ty,
            args: copy(args),
            class,
            leaves,
            bounds,
            scoped: bounds,
            epoch: 0,
            basis: FactId::default(),
            learnt: Learnt::default(),
            simplest: None,
            linear,
            is_sum,
            is_used: args.is_empty(),
            marks: 0,
        });
        self.table.insert_unique(spread(hash), (hash, term), |it| spread(it.0));
        term
    }

    /// An operator as a sum, if it is linear.
    fn combine(&self, kind: TermKind, ty: Type, class: Class, args: &[Term]) -> Option<Linear> {
        let &[a, b] = args else { return None };
        let expr = match kind {
            _ if !class.is_int() => return None,
            TermKind::Add => self.view(a).plus(1, self.view(b))?,
            TermKind::Sub => self.view(a).minus(self.view(b))?,
            TermKind::Mul => self.view(a).times(self.as_factor(b)?)?,
            _ => return None,
        };
        if class == Class::Exact {
            return Some(expr);
        }
        // Modulo the width, the numbers that are nearest to zero.
        let spare = 64 - ty.lane().int_width().filter(|&it| it > 1)?;
        Some(expr.map(|number| number << spare >> spare))
    }

    #[inline]
    pub(crate) fn is_sum(&self, term: Term) -> bool {
        self.node(term).is_sum
    }

    /// A term as a sum.
    #[inline]
    pub(crate) fn view(&self, term: Term) -> &Linear {
        &self.node(term).linear
    }

    /// A copy of that, which leaves the table free to change.
    #[inline]
    pub(crate) fn linear(&self, term: Term) -> Linear {
        self.view(term).clone()
    }

    pub(crate) fn leaves_of(&self, expr: &Linear) -> u64 {
        expr.atoms().fold(0, |leaves, atom| leaves | self.node(atom).leaves)
    }

    /// Whether a term may be made of any of some leaves. Where that is hard to tell, it may.
    pub fn may_mention(&self, term: Term, leaves: &[Term]) -> bool {
        let wanted = leaves.iter().fold(0, |wanted, &it| wanted | self.node(it).leaves);
        let Some(&oldest) = leaves.iter().min() else { return false };
        let mut pending: SmallVec<[Term; 16]> = smallvec![term];
        for _ in 0..MAX_SEARCH {
            match pending.pop() {
                None => return false,
                Some(term) if term < oldest || self.node(term).leaves & wanted == 0 => {}
                Some(term) if leaves.contains(&term) => break,
                Some(term) => pending.extend_from_slice(self.args(term)),
            }
        }
        true
    }
}
