//! The table that numbers values.

use std::hash::{Hash, Hasher};
use std::mem::discriminant;

use hashbrown::HashTable;
use rustc_hash::{FxHashMap, FxHasher};
use xopt_ir::prelude::*;

use crate::form::{Form, FormRef};
use crate::scope::{FactId, Known, Learnt};
use crate::{Bounds, Class, Kind, Number};

/// Operators through which facts about operands reach the bounds of a result.
const REACH: u32 = 6;

/// The epoch of bounds that were worked out with too little reach to be kept.
const PROVISIONAL: u32 = u32::MAX;

/// The number of a value in one [`Facts`]. That of an operator is above those of its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term(u32);

impl Term {
    /// A small number for indexing side tables.
    #[inline]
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
    /// The bounds under the facts of `epoch`.
    scoped: Bounds,
    epoch: u32,
    /// The latest fact that `scoped` stands on.
    basis: FactId,
    pub(crate) learnt: Learnt,
    /// What it simplifies to under the facts of an epoch.
    pub(crate) simplest: Option<(u32, Term)>,
    /// Its form: where the atoms are, and the constant.
    atoms: std::ops::Range<u32>,
    constant: i64,
    is_sum: bool,
    /// Using it costs nothing.
    is_used: bool,
    /// What is known about overflow in it.
    pub(crate) marks: u8,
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
    nodes: Vec<Node>,
    table: HashTable<(u32, Term)>,
    /// The atoms of every node's form.
    atoms: Vec<(Term, i64)>,
    /// The integer constants that have been asked for.
    pub(crate) literals: FxHashMap<(Type, i64), Option<Term>>,
    leaves: u32,
    /// Room for `excess` to work in.
    pending: Vec<(Term, u8)>,
    /// The term that stands for each form.
    pub(crate) sums: FxHashMap<Form, Term>,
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

impl std::ops::Index<Term> for Vec<Node> {
    type Output = Node;

    #[inline]
    fn index(&self, term: Term) -> &Node {
        &self[term.index()]
    }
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
            atoms: Vec::with_capacity(2 * terms),
            sums: FxHashMap::with_capacity_and_hasher(terms / 4, Default::default()),
            ..Facts::default()
        }
    }

    #[inline]
    pub(crate) fn node(&self, term: Term) -> &Node {
        &self.nodes[term]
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
    pub fn kind(&self, term: Term) -> Kind {
        self.nodes[term].kind
    }

    /// Whether a term has an operator, which must be one with no fields.
    #[inline]
    pub(crate) fn is(&self, term: Term, kind: Kind) -> bool {
        discriminant(&self.nodes[term].kind) == discriminant(&kind)
    }

    /// A term's type.
    #[inline]
    pub fn ty(&self, term: Term) -> Type {
        self.nodes[term].ty
    }

    /// A term's operands.
    #[inline]
    pub fn args(&self, term: Term) -> &[Term] {
        &self.nodes[term].args
    }

    #[inline]
    pub(crate) fn pair(&self, term: Term) -> (Term, Term) {
        (self.args(term)[0], self.args(term)[1])
    }

    /// The value of an integer constant.
    #[inline]
    pub fn as_int(&self, term: Term) -> Option<i128> {
        if let Kind::Int(int) = self.kind(term) { Some(int) } else { None }
    }

    #[inline]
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
        let is_constant = |term| matches!(self.kind(term), Kind::Int(_) | Kind::Real(_));
        let mut hasher = FxHasher::default();
        let args = match *args {
            [a, b] if kind.is_commutative() && (is_constant(a), a) > (is_constant(b), b) => &[b, a],
            _ => args,
        };
        (discriminant(&kind), ty).hash(&mut hasher);
        // Most operators have two operands, and nothing but their name to tell them apart.
        let is_plain = args.len() == 2 && !matches!(kind, Kind::Apply(..) | Kind::Shuffle(_));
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
        match self.table.find(spread(hash), |it| it.0 == hash && is_same(&self.nodes[it.1])) {
            Some(found) => found.1,
            None => self.add(hash, kind, ty, args),
        }
    }

    #[inline(never)]
    fn add(&mut self, hash: u32, kind: Kind, ty: Type, args: &[Term]) -> Term {
        let term = Term(self.nodes.len() as u32);
        let class = Class::of(ty);
        let own = if let Kind::Leaf(number) = kind { 1 << (number % 64) } else { 0 };
        let leaves = args.iter().fold(own, |leaves, &it| leaves | self.nodes[it].leaves);
        let bounds = self.transfer(&kind, ty, class, args, |node| &node.bounds);
        let start = self.atoms.len() as u32;
        let sum = self.combine(kind, ty, class, args);
        let constant = match (&sum, kind) {
            (Some(sum), _) => {
                self.atoms.extend_from_slice(&sum.atoms);
                sum.constant
            }
            (_, Kind::Int(int)) if int.abs() <= i64::MAX.into() => int as i64,
            _ => {
                self.atoms.push((term, 1));
                0
            }
        };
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
            atoms: start..self.atoms.len() as u32,
            constant,
            is_sum: sum.is_some(),
            is_used: args.is_empty(),
            marks: 0,
        });
        self.table.insert_unique(spread(hash), (hash, term), |it| spread(it.0));
        term
    }

    /// The form of an operator, if it is linear.
    fn combine(&self, kind: Kind, ty: Type, class: Class, args: &[Term]) -> Option<Form> {
        let &[a, b] = args else { return None };
        let form = match kind {
            _ if !class.is_int() => return None,
            Kind::Add => self.view(a).plus(1, self.view(b))?,
            Kind::Sub => self.view(a).plus(-1, self.view(b))?,
            Kind::Mul => Form::default().plus(self.as_factor(b)?, self.view(a))?,
            _ => return None,
        };
        match class {
            Class::Exact => Some(form),
            _ => Some(form.wrapped(ty.lane().int_width().filter(|&it| it > 1)?)),
        }
    }

    #[inline]
    pub(crate) fn is_sum(&self, term: Term) -> bool {
        self.nodes[term].is_sum
    }

    #[inline]
    pub(crate) fn view(&self, term: Term) -> FormRef<'_> {
        let Node { ref atoms, constant, .. } = self.nodes[term];
        FormRef { atoms: &self.atoms[atoms.start as usize..atoms.end as usize], constant }
    }

    #[inline]
    pub(crate) fn form(&self, term: Term) -> Form {
        self.view(term).to_form()
    }

    pub(crate) fn leaves_of(&self, form: &Form) -> u64 {
        form.atoms.iter().fold(0, |leaves, it| leaves | self.nodes[it.0].leaves)
    }

    /// The bounds of an operator, from those of its operands.
    fn transfer(
        &self,
        kind: &Kind,
        ty: Type,
        class: Class,
        args: &[Term],
        of: impl Fn(&Node) -> &Bounds,
    ) -> Bounds {
        if !class.is_int() {
            return Bounds::ANY;
        } else if !args.iter().all(|&it| self.nodes[it].class.is_int()) {
            return Bounds::of_type(ty);
        }
        let borrowed = |index: usize| of(&self.nodes[args[index]]);
        let arg = |index| *borrowed(index);
        let first = || self.ty(args[0]);
        let exact = match *kind {
            Kind::Int(int) => return Bounds::point(int),
            Kind::Leaf(_) | Kind::Apply(..) => return Bounds::of_type(ty),
            Kind::Cast => return arg(0).intersection(Bounds::of_type(first())).wrapped(ty),
            Kind::Not => Bounds::between(1 - arg(0).max(), 1 - arg(0).min()),
            Kind::Select => {
                arg(0).as_constant().map_or(arg(1).union(arg(2)), |it| arg(2 - it as usize))
            }
            Kind::Ramp => {
                let steps =
                    Bounds::between(0, (ty.lane_count() / first().lane_count()) as i128 - 1);
                arg(0).plus(arg(1).times(steps))
            }
            Kind::Reduce(Kind::Add) => {
                let run = (first().lane_count() / ty.lane_count()) as i128;
                Bounds::between(arg(0).min().saturating_mul(run), arg(0).max().saturating_mul(run))
            }
            Kind::Reduce(Kind::Mul) => return Bounds::of_type(ty),
            Kind::Broadcast | Kind::Likely { .. } | Kind::Reduce(_) => arg(0),
            Kind::Shuffle(_) => (1..args.len()).fold(arg(0), |all, index| all.union(arg(index))),
            _ => Bounds::apply(kind, borrowed(0), borrowed(1)),
        };
        if class == Class::Wrapping { exact.wrapped(ty) } else { exact }
    }

    /// What is known of an integer or a condition, under the facts in scope.
    #[inline]
    pub fn bounds(&mut self, term: Term) -> Bounds {
        *self.scoped(term)
    }

    #[inline]
    pub(crate) fn scoped(&mut self, term: Term) -> &Bounds {
        let node = &self.nodes[term];
        if node.epoch != self.known.epoch && node.leaves != 0 {
            self.check(term, REACH);
        }
        &self.nodes[term].scoped
    }

    /// Makes a node's `scoped` hold under the facts in scope. Most of those are about other terms.
    fn check(&mut self, term: Term, reach: u32) {
        let node = &mut self.nodes[term.index()];
        let known = &self.known;
        if node.epoch != PROVISIONAL
            && known.is_in_force(node.basis)
            && (node.leaves & known.constrained == 0
                || !known.has_news(node.epoch, term, node.leaves))
        {
            node.epoch = known.epoch;
        } else {
            self.update(term, reach);
        }
    }

    #[inline(never)]
    fn update(&mut self, term: Term, reach: u32) {
        let node = &self.nodes[term];
        let epoch = self.known.epoch;
        let mut basis = FactId::default();
        let is_open = node.class.is_int() && !matches!(node.kind, Kind::Apply(..));
        let mut is_partial = is_open && reach == 0 && !node.args.is_empty();
        for index in 0..if is_open && reach > 0 { node.args.len() } else { 0 } {
            let arg = self.nodes[term].args[index];
            if self.nodes[arg].epoch != epoch && self.nodes[arg].leaves != 0 {
                self.check(arg, reach - 1);
            }
            basis = basis.max(self.nodes[arg].basis);
            is_partial |= self.nodes[arg].epoch == PROVISIONAL;
        }
        let node = &self.nodes[term];
        let mut bounds = if basis == FactId::default() {
            node.bounds
        } else {
            self.transfer(&node.kind, node.ty, node.class, &node.args, |it| &it.scoped)
        };
        if let Some(&(fact, id)) = self.known.bounds_of(node) {
            (bounds, basis) = (fact.intersection(bounds), basis.max(id));
        }
        let node = self.node_mut(term);
        node.epoch = if is_partial && reach < REACH / 2 { PROVISIONAL } else { epoch };
        (node.scoped, node.basis) = (bounds, basis);
    }

    /// Notes that the program will compute a term anyway, so that using it again costs nothing.
    #[doc(hidden)]
    pub fn mark_used(&mut self, term: Term) {
        let mut pending: SmallVec<[Term; 16]> = smallvec![term];
        while let Some(term) = pending.pop() {
            if !std::mem::replace(&mut self.node_mut(term).is_used, true) {
                self.args(term).iter().for_each(|&arg| pending.push(arg));
            }
        }
    }

    /// How many more operators `a` takes than `b`, leaving out those that they share or that are used.
    pub(crate) fn excess(&mut self, a: Term, b: Term) -> i32 {
        const HORIZON: usize = 64;
        // Terms in order, each with a bit for the sides that need it. The newest is taken first,
        // when all that lead to it have been seen.
        let mut pending = std::mem::take(&mut self.pending);
        let need = |pending: &mut Vec<(Term, u8)>, term: Term, sides: u8| {
            if self.nodes[term].is_used {
                return;
            }
            let later = pending.iter().rev().take_while(|it| it.0 > term).count();
            let at = pending.len() - later;
            match pending[..at].last_mut() {
                Some(found) if found.0 == term => found.1 |= sides,
                _ => {
                    pending.push((term, sides));
                    (at..at + later).rev().for_each(|index| pending.swap(index, index + 1));
                }
            }
        };
        need(&mut pending, a, 1);
        need(&mut pending, b, 2);
        let mut excess = 0;
        for _ in 0..HORIZON {
            if pending.iter().rev().all(|it| it.1 == 3) {
                break;
            }
            let Some((term, sides)) = pending.pop() else { break };
            if !matches!(self.kind(term), Kind::Likely { .. }) {
                excess += i32::from(sides & 1) - i32::from(sides >> 1);
            }
            for &arg in self.args(term) {
                need(&mut pending, arg, sides);
            }
        }
        pending.clear();
        self.pending = pending;
        excess
    }

    /// `best`, unless there is a candidate that takes fewer operators. One that is safe beats one
    /// that is not.
    pub(crate) fn cheaper(&mut self, best: Term, candidate: Option<Term>) -> Term {
        let Some(candidate) = candidate.filter(|&it| it != best) else { return best };
        let is_cheaper = self.excess(candidate, best) < 0;
        let (first, second) = if is_cheaper { (candidate, best) } else { (best, candidate) };
        // Further down it is only a step on the way, which may yet cancel.
        let is_step = self.depth > 1;
        if is_step || self.is_safe(first) || !self.is_safe(second) { first } else { second }
    }

    /// Whether a term may be made of any of some leaves. Where that is hard to tell, it may.
    pub fn may_mention(&self, term: Term, leaves: &[Term]) -> bool {
        let wanted = leaves.iter().fold(0, |wanted, &it| wanted | self.nodes[it].leaves);
        let Some(&oldest) = leaves.iter().min() else { return false };
        let mut pending: SmallVec<[Term; 16]> = smallvec![term];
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
