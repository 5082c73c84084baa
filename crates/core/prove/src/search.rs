//! Plans a proof: which attempts are made, and what they add up to.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use xopt_check::{Claim, Proof};
use xopt_interp::{Global, signature};
use xopt_ir::prelude::*;

use crate::attempt::{Attempt, Overlap};
use crate::inputs::{Origin, Variables};
use crate::numbers::Numbers;
use crate::state::{Access, Session};

/// The sizes and counts up to which a proof is tried, one after another, if it cannot cover all.
const BOUNDS: [i64; 5] = [1, 2, 3, 5, 8];

/// A greater bound is only tried while no more than one part in this many of the budget is spent.
const CHEAP: u64 = 32;

const NO_ALIAS: &str = "llvm.noalias";

type Symbols = IndexSet<Op, FxBuildHasher>;

/// A function, and the symbols that it leads to.
fn reachable(ir: &Ir, function: Op) -> Symbols {
    let mut found = Symbols::from_iter([function]);
    let mut next = 0;
    while let Some(&symbol) = found.get_index(next) {
        for op in ir.walk(symbol) {
            found.extend(ir.attr_values(op).filter_map(|attr| ir.resolve_symbol(op, attr)));
        }
        next += 1;
    }
    found
}

/// The globals that either version reaches, each with its counterpart if they share their contents.
fn globals(claim: &Claim<'_>, reached: &[Symbols; 2]) -> Vec<[Option<Op>; 2]> {
    let is_reached =
        |pair: &&[Op; 2]| reached[0].contains(&pair[0]) || reached[1].contains(&pair[1]);
    let mut all =
        Vec::from_iter(claim.globals.iter().filter(is_reached).map(|pair| pair.map(Some)));
    for (version, symbols) in reached.iter().enumerate() {
        let ir = claim.programs[version].ir();
        for &op in symbols.iter().filter(|&&op| ir.name(op).implements::<dyn Global>()) {
            if !all.iter().any(|pair| pair[version] == Some(op)) {
                all.push([0, 1].map(|it| (it == version).then_some(op)));
            }
        }
    }
    all
}

pub(crate) fn prove(claim: &Claim<'_>) -> Proof {
    let [before, after] = claim.programs.each_ref().map(|it| it.ir());
    let [old, new] = claim.functions;
    let reached = [reachable(before, old), reachable(after, new)];
    let new_ops = || reached[1].iter().flat_map(|&symbol| after.walk(symbol));
    let inexact = Vec::from_iter(
        new_ops().filter(|&op| after.arith_flags(op).intersects(ArithFlags::INEXACT)),
    );
    if inexact.iter().any(|&op| after.operator(op).is_none() && after.name(op).def().eval.is_none())
    {
        return Proof::unknown("fastmath flags let its results vary");
    }
    let mut shared = IndexSet::default();
    for (index, ty) in signature(before, old).0.iter().enumerate() {
        if ty.is_memref() && before.arg_attr(old, index, NO_ALIAS).is_none() {
            if after.arg_attr(new, index, NO_ALIAS).is_some() {
                return Proof::unknown(format!("argument {index} has become `{NO_ALIAS}`"));
            }
            shared.insert(Origin::Argument(index));
        }
    }
    let symbols = |version: usize| reached[version].iter().copied().collect();
    if let Some(promise) =
        crate::promises::added([(before, old, symbols(0)), (after, new, symbols(1))])
    {
        return Proof::unknown(format!("it adds a promise that cannot be checked: {promise}"));
    }
    let globals = globals(claim, &reached);
    if !shared.is_empty() {
        shared.extend((0..globals.len()).map(Origin::Global));
    }
    let session = Rc::new(Session {
        numbers: Numbers::new(!inexact.is_empty()),
        variables: Variables::new(claim.options.poison),
        solver: RefCell::default(),
        paths: RefCell::default(),
        deadline: Cell::new(claim.options.budget),
        merges: Cell::default(),
        has_merged: Cell::default(),
        shared,
        accesses: RefCell::default(),
    });
    Search { claim, session, globals }.deepen()
}

struct Search<'a> {
    claim: &'a Claim<'a>,
    session: Rc<Session>,
    globals: Vec<[Option<Op>; 2]>,
}

/// What a proof under one bound leaves out.
#[derive(Default)]
struct Gaps {
    large_sizes: bool,
    overlaps: bool,
}

impl Search<'_> {
    fn deepen(&self) -> Proof {
        let mut best = None;
        for bound in BOUNDS {
            let gaps = match self.within(bound) {
                Ok(gaps) => gaps,
                Err(Proof::Refuted) => return Proof::Refuted,
                Err(unknown) => return best.unwrap_or(unknown),
            };
            let sizes = gaps.large_sizes.then(|| format!("for sizes and counts up to {bound}"));
            let overlaps = gaps.overlaps.then(|| "for buffers that do not overlap".into());
            let bounds = Vec::from_iter(sizes.into_iter().chain(overlaps));
            if bounds.is_empty() {
                return Proof::Complete;
            }
            best = Some(Proof::Bounded(bounds.join(", and ")));
            if !gaps.large_sizes
                || self.session.numbers.terms.work() > self.claim.options.budget / CHEAP
            {
                break;
            }
        }
        best.expect("there is a bound")
    }

    fn attempt(&self, overlap: Overlap, bound: i64) -> Result<Gaps, Proof> {
        let mut attempt = Attempt::new(self.claim, &self.session, &self.globals, overlap);
        match attempt.prove(bound) {
            Proof::Complete => Ok(Gaps {
                large_sizes: self.session.paths.borrow().is_cut,
                overlaps: attempt.skips_overlaps,
            }),
            other => Err(other),
        }
    }

    fn within(&self, bound: i64) -> Result<Gaps, Proof> {
        let apart = self.attempt(Overlap::Apart, bound)?;
        if self.conflicts().is_empty() {
            return Ok(apart);
        }
        // It may fail after much work, and must leave some for the last resort.
        let budget = self.claim.options.budget;
        self.session
            .deadline
            .set(self.session.numbers.terms.work().saturating_add(budget / 4).min(budget));
        let in_order = self.attempt(Overlap::InOrder, bound);
        self.session.deadline.set(budget);
        if in_order.is_ok() {
            return in_order;
        }
        match self.attempt(Overlap::Enumerated, bound) {
            Ok(gaps) => {
                let are_all_placed = self.conflicts().iter().all(|&pair| self.can_place(pair));
                Ok(Gaps { overlaps: gaps.overlaps || !are_all_placed, ..gaps })
            }
            Err(Proof::Refuted) => Err(Proof::Refuted),
            Err(_) => Ok(Gaps { overlaps: true, ..apart }),
        }
    }

    /// The pairs of buffers whose overlap could matter: one is changed, and the other is used.
    fn conflicts(&self) -> Vec<[(Origin, Access); 2]> {
        let accesses = self.session.accesses.borrow();
        let mut pairs = Vec::new();
        for (index, (&first, &first_access)) in accesses.iter().enumerate() {
            for (&second, &second_access) in accesses.iter().take(index) {
                let are_globals = matches!([first, second], [Origin::Global(_), Origin::Global(_)]);
                if first_access.max(second_access) > Access::Read && !are_globals {
                    pairs.push([(first, first_access), (second, second_access)]);
                }
            }
        }
        pairs
    }

    /// Whether [`Overlap::Enumerated`] covers a conflict.
    fn can_place(&self, pair: [(Origin, Access); 2]) -> bool {
        let types = signature(self.claim.programs[0].ir(), self.claim.functions[0]).0;
        let element = |(origin, access)| match origin {
            Origin::Argument(index) if access != Access::Free => Some(types[index].element()),
            _ => None,
        };
        let [first, second] = pair.map(element);
        first.is_some() && first == second
    }
}
