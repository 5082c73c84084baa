//! Normal forms: sums and products as polynomials modulo 2^n, and associative operations as the
//! sets of their leaves. So `(x + z) * (y + z)` is `x*y + z*(x + y + z)`, in any order of building.
//!
//! A form is only a key. The first term that has it stands for all later ones, and keeps the shape
//! that the program gave it, since a circuit for the expanded polynomial would be far larger.

use std::rc::Rc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use xopt_num::Int;

use super::{Node, Term, Terms};
use crate::Kind;

/// A term whose form would be longer counts as a variable in others.
const MAX_LENGTH: usize = 1024;
const MAX_DEGREE: usize = 16;

/// The number of each monomial, and its coefficient: in order, and without zeros.
type Polynomial = Vec<(usize, u64)>;

/// The monomial that has no factors.
const ONE: usize = 0;

#[derive(Debug, PartialEq, Eq, Hash)]
enum Form {
    Polynomial(u32, Polynomial),
    Leaves(Kind, Vec<Term>),
}

#[derive(Debug)]
pub(super) struct Forms {
    of: FxHashMap<Term, Rc<Form>>,
    first: FxHashMap<Rc<Form>, Term>,
    /// The factors of each, in order.
    monomials: IndexSet<Vec<Term>, FxBuildHasher>,
}

impl Default for Forms {
    fn default() -> Forms {
        let monomials = IndexSet::from_iter([Vec::new()]);
        Forms { of: FxHashMap::default(), first: FxHashMap::default(), monomials }
    }
}

/// Sorts, and adds up like terms.
fn collected(mut parts: Polynomial, width: u32) -> Polynomial {
    parts.sort_by_key(|it| it.0);
    let like_terms = parts.chunk_by(|a, b| a.0 == b.0);
    let sum = |run: &[(usize, u64)]| run.iter().fold(0u64, |sum, it| sum.wrapping_add(it.1));
    like_terms
        .map(|run| (run[0].0, sum(run) & u64::MAX >> (64 - width)))
        .filter(|it| it.1 != 0)
        .collect()
}

fn difference(mut a: Polynomial, b: Polynomial) -> Polynomial {
    a.extend(b.into_iter().map(|(monomial, times)| (monomial, times.wrapping_neg())));
    a
}

impl Terms {
    /// The term that stands for a node's form.
    pub(super) fn normalize(&self, node: &Node) -> Term {
        let Some(form) = self.form(node) else { return self.intern(node.clone()) };
        let number = |value: u64| self.constant(Int::new(node.width, value as i64));
        match &form {
            Form::Polynomial(_, parts) => match parts[..] {
                [] => return number(0),
                [(ONE, value)] => return number(value),
                [(monomial, 1)] if let [only] = self.forms.borrow().monomials[monomial][..] => {
                    return only;
                }
                _ => {}
            },
            Form::Leaves(Kind::Xor, leaves) if leaves.is_empty() => return number(0),
            Form::Leaves(_, leaves) if leaves.len() == 1 => return leaves[0],
            Form::Leaves(..) => {}
        }
        let mut forms = self.forms.borrow_mut();
        if let Some(&first) = forms.first.get(&form) {
            return first;
        }
        let term = self.intern(node.clone());
        let form = Rc::new(form);
        forms.of.insert(term, form.clone());
        forms.first.insert(form, term);
        term
    }

    /// `a - b`, if that is the same for all values of the variables.
    pub(super) fn constant_difference(&self, a: Term, b: Term) -> Option<u64> {
        let width = Some(self.width(a)).filter(|&width| width <= 64)?;
        match collected(difference(self.polynomial(a), self.polynomial(b)), width)[..] {
            [] => Some(0),
            [(ONE, gap)] => Some(gap),
            _ => None,
        }
    }

    fn form(&self, node: &Node) -> Option<Form> {
        let [a, b] = node.args[..] else { return None };
        if node.kind.is_associative() {
            return self.leaves(&node.kind, [a, b]).map(|it| Form::Leaves(node.kind.clone(), it));
        }
        if node.width > 64 {
            return None;
        }
        let parts = match node.kind {
            Kind::Add => [self.polynomial(a), self.polynomial(b)].concat(),
            Kind::Sub => difference(self.polynomial(a), self.polynomial(b)),
            Kind::Mul => self.product(&self.polynomial(a), &self.polynomial(b))?,
            Kind::Shl => {
                let count = self.as_constant(b)?.as_shift_count()?;
                self.product(&self.polynomial(a), &[(ONE, 1 << count)])?
            }
            Kind::Rem => {
                let whole = self.product(&self.polynomial(self.div(a, b)), &self.polynomial(b))?;
                difference(self.polynomial(a), whole)
            }
            _ => return None,
        };
        self.charge(parts.len() as u64 / 16);
        let parts = collected(parts, node.width);
        (parts.len() <= MAX_LENGTH).then_some(Form::Polynomial(node.width, parts))
    }

    fn leaves(&self, kind: &Kind, args: [Term; 2]) -> Option<Vec<Term>> {
        let mut leaves = Vec::new();
        for arg in args {
            match self.forms.borrow().of.get(&arg).map(|it| &**it) {
                Some(Form::Leaves(inner, more)) if inner == kind => leaves.extend(more),
                _ => leaves.push(arg),
            }
        }
        self.charge(leaves.len() as u64 / 32);
        leaves.sort();
        match kind {
            Kind::Xor => {
                let runs = leaves.chunk_by(|a, b| a == b);
                leaves = runs.filter(|run| run.len() % 2 == 1).map(|run| run[0]).collect();
            }
            // The maximum of a NaN and itself is another NaN.
            Kind::Float(..) => {}
            _ => leaves.dedup(),
        }
        (leaves.len() <= MAX_LENGTH).then_some(leaves)
    }

    fn polynomial(&self, term: Term) -> Polynomial {
        if let Some(value) = self.as_constant(term).and_then(|it| it.to_u64()) {
            return vec![(ONE, value)];
        }
        let mut forms = self.forms.borrow_mut();
        match forms.of.get(&term).map(|it| &**it) {
            Some(Form::Polynomial(_, parts)) => parts.clone(),
            _ => vec![(forms.monomials.insert_full(vec![term]).0, 1)],
        }
    }

    fn product(&self, a: &[(usize, u64)], b: &[(usize, u64)]) -> Option<Polynomial> {
        if a.len() * b.len() > MAX_LENGTH {
            return None;
        }
        self.charge((a.len() * b.len()) as u64 / 4);
        let monomials = &mut self.forms.borrow_mut().monomials;
        let mut parts = Vec::new();
        for &(first, times) in a {
            for &(second, more_times) in b {
                let mut factors = [&monomials[first][..], &monomials[second]].concat();
                if factors.len() > MAX_DEGREE {
                    return None;
                }
                factors.sort_unstable();
                parts.push((monomials.insert_full(factors).0, times.wrapping_mul(more_times)));
            }
        }
        Some(parts)
    }
}
