//! The graph of terms, with hash consing: terms that are built alike are the same [`Term`].
//!
//! Invariant: a term's arguments were made before it, so the order of terms is topological.

mod build;
mod normal;
mod simplify;

use std::cell::{Cell, RefCell};

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;
use xopt_num::Int;

use crate::Kind;

/// A bit vector of one bit or more, in a [`Terms`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term(u32);

pub(crate) type Args = SmallVec<[Term; 4]>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Node {
    pub(crate) kind: Kind,
    pub(crate) width: u32,
    pub(crate) args: Args,
}

/// Owns terms. Equal terms have equal values; terms that differ may have too.
#[derive(Debug, Default)]
pub struct Terms {
    nodes: RefCell<IndexSet<Node, FxBuildHasher>>,
    /// The nodes that were asked for, and found to be another term.
    rewritten: RefCell<FxHashMap<Node, Term>>,
    forms: RefCell<normal::Forms>,
    work: Cell<u64>,
}

impl Term {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

impl Terms {
    /// The term for an operation, or a simpler one of the same value.
    pub fn make(&self, kind: Kind, width: u32, args: &[Term]) -> Term {
        let mut node = Node { kind, width, args: args.into() };
        self.charge(1);
        if node.kind.is_commutative() {
            // A constant comes second, which halves the rules.
            node.args[..2].sort_by_key(|&arg| (self.as_constant(arg).is_some(), arg));
        }
        let constants: Option<SmallVec<[Int; 3]>> =
            node.args.iter().map(|&arg| self.as_constant(arg)).collect();
        if let Some(value) = constants.and_then(|it| node.kind.evaluate(width, &it)) {
            return self.constant(value);
        }
        if let Some(index) = self.nodes.borrow().get_index_of(&node) {
            return Term(index as u32);
        }
        if let Some(&term) = self.rewritten.borrow().get(&node) {
            return term;
        }
        let term = self.simplify(&node).unwrap_or_else(|| self.normalize(&node));
        if self.nodes.borrow()[term.index()] != node {
            self.rewritten.borrow_mut().insert(node, term);
        }
        term
    }

    fn intern(&self, node: Node) -> Term {
        Term(self.nodes.borrow_mut().insert_full(node).0 as u32)
    }

    /// A number.
    pub fn constant(&self, value: Int) -> Term {
        self.intern(Node { width: value.width(), kind: Kind::Constant(value), args: Args::new() })
    }

    /// A new unknown.
    pub fn variable(&self, width: u32) -> Term {
        let number = self.nodes.borrow().len() as u32;
        self.charge(1);
        self.intern(Node { kind: Kind::Variable(number), width, args: Args::new() })
    }

    pub(crate) fn node(&self, term: Term) -> Node {
        self.nodes.borrow()[term.index()].clone()
    }

    /// How many bits a term has.
    pub fn width(&self, term: Term) -> u32 {
        self.nodes.borrow()[term.index()].width
    }

    /// Its value, if it is a number.
    pub fn as_constant(&self, term: Term) -> Option<Int> {
        let nodes = self.nodes.borrow();
        if let Kind::Constant(value) = &nodes[term.index()].kind {
            Some(value.clone())
        } else {
            None
        }
    }

    /// Its arguments, if it is of this kind.
    pub fn args_of<const N: usize>(&self, kind: &Kind, term: Term) -> Option<[Term; N]> {
        let node = &self.nodes.borrow()[term.index()];
        if node.kind == *kind { node.args[..].try_into().ok() } else { None }
    }

    /// A count of all that was done with these terms. It is the same on every machine.
    pub fn work(&self) -> u64 {
        self.work.get()
    }

    /// Adds to [`Terms::work`]. A unit is roughly a microsecond's worth.
    pub fn charge(&self, work: u64) {
        self.work.set(self.work.get().saturating_add(work));
    }

    /// The terms that `roots` are made of, arguments first. It does not look into a leaf.
    pub(crate) fn cone(&self, roots: &[Term], is_leaf: impl Fn(Term) -> bool) -> Vec<Term> {
        let mut seen = FxHashSet::default();
        let mut pending = roots.to_vec();
        let mut cone = Vec::new();
        while let Some(term) = pending.pop() {
            if seen.insert(term) {
                cone.push(term);
                if !is_leaf(term) {
                    pending.extend(self.nodes.borrow()[term.index()].args.iter());
                }
            }
        }
        self.charge(1 + cone.len() as u64 / 4);
        cone.sort_unstable();
        cone
    }

    /// `root`, with the terms for which `replacement` has another replaced by that.
    pub fn substitute(&self, root: Term, replacement: impl Fn(Term) -> Option<Term>) -> Term {
        let mut new = FxHashMap::<Term, Term>::default();
        for term in self.cone(&[root], |it| replacement(it).is_some()) {
            let rebuilt = replacement(term).unwrap_or_else(|| {
                let node = self.node(term);
                let args = Args::from_iter(node.args.iter().map(|arg| new[arg]));
                if args == node.args { term } else { self.make(node.kind, node.width, &args) }
            });
            new.insert(term, rebuilt);
        }
        new[&root]
    }
}
