//! `--cse`

use std::hash::{Hash, Hasher};

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHasher};
use xopt_ir::prelude::*;
use xopt_ir::{Dominance, EffectKind};

use crate::prelude::*;

/// Replaces an op by an equal one that dominates it, and erases ops that are dead.
///
/// Ops that read memory are merged only within a block, with nothing between them that may write.
#[pass(name = "cse", title = "CSE", per_scope)]
fn cse(root: Op, ir: &mut Ir, cx: &mut PassCx) -> Result {
    let dominance = cx.analysis::<Dominance>(ir);
    let mut cse = Cse {
        dominance: &dominance,
        known: HashTable::new(),
        added: Vec::new(),
        scope: 0,
        epochs: 0,
        merged: 0,
        erased: 0,
    };
    cse.regions(ir, root);
    cx.count("num-cse'd", cse.merged);
    cx.count("num-dce'd", cse.erased);
    Ok(())
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Known {
    hash: u64,
    op: Op,
    /// Ops match only within an epoch: a stretch of a block with no write, for those that read,
    /// and for the rest a region that is not known to be open to outer values.
    epoch: u32,
}

struct Cse<'a> {
    dominance: &'a Dominance,
    /// The ops that dominate the current one.
    known: HashTable<Known>,
    /// The same, oldest first.
    added: Vec<Known>,
    scope: u32,
    epochs: u32,
    merged: usize,
    erased: usize,
}

impl Cse<'_> {
    fn new_epoch(&mut self) -> u32 {
        self.epochs += 1;
        self.epochs
    }

    fn forget_since(&mut self, len: usize) {
        if len == 0 && self.added.len() * 8 > self.known.capacity() {
            self.known.clear();
            return self.added.clear();
        }
        for old in self.added.drain(len..) {
            if let Ok(entry) = self.known.find_entry(old.hash, |it| *it == old) {
                entry.remove();
            }
        }
    }

    fn regions(&mut self, ir: &mut Ir, op: Op) {
        let outer = self.scope;
        if !ir.name(op).is_registered() || ir.has_trait(op, Trait::Predicates) {
            self.scope = self.new_epoch();
        }
        for index in 0..ir.regions(op).len() {
            let region = ir.region(op, index);
            let len = self.added.len();
            match ir.only_block(region) {
                Some(block) => self.block(ir, block),
                None => self.dominator_tree(ir, region),
            }
            self.forget_since(len);
        }
        self.scope = outer;
    }

    fn dominator_tree(&mut self, ir: &mut Ir, region: Region) {
        let Some(entry) = ir.entry_block(region) else { return };
        let tree = self.dominance.tree(ir, region);
        let mut pending = vec![(entry, self.added.len())];
        while let Some((block, inherited)) = pending.pop() {
            self.forget_since(inherited);
            self.block(ir, block);
            pending
                .extend(tree.children(block).iter().rev().map(|&child| (child, self.added.len())));
        }
    }

    fn block(&mut self, ir: &mut Ir, block: Block) {
        let mut next = ir.first_op(block);
        let (own, mut memory) = (self.new_epoch(), self.new_epoch());
        while let Some(op) = next {
            next = ir.next_op(op);
            let is_isolated = ir.has_trait(op, Trait::Isolated);
            if !is_isolated && !ir.regions(op).is_empty() {
                self.regions(ir, op);
            }
            if ir.is_dead(op) {
                ir.erase_op(op);
                self.erased += 1;
                continue;
            }
            let (mut reads, mut allocates) = (false, false);
            let leaves_memory = !is_isolated
                && ir.all_effects(op, |_, effect| {
                    reads |= effect.kind == EffectKind::Read;
                    allocates |= effect.kind == EffectKind::Allocate;
                    matches!(effect.kind, EffectKind::Read | EffectKind::Allocate)
                });
            if !leaves_memory {
                memory = self.new_epoch();
            } else if !allocates && ir.results(op).len() > 0 && !ir.has_trait(op, Trait::Terminator)
            {
                let scope = if ir.has_trait(op, Trait::Positional) { own } else { self.scope };
                self.merge(ir, op, if reads { memory } else { scope });
            }
        }
    }

    fn merge(&mut self, ir: &mut Ir, op: Op, epoch: u32) {
        let hash = hash(ir, op, epoch);
        let is_same = |it: &Known| {
            it.hash == hash && it.epoch == epoch && are_equal(ir, it.op, op, &mut Mapping::new())
        };
        if let Some(first) = self.known.find(hash, is_same) {
            ir.replace_op(op, first.op);
            self.merged += 1;
        } else {
            self.known.insert_unique(hash, Known { hash, op, epoch }, |it| it.hash);
            self.added.push(Known { hash, op, epoch });
        }
    }
}

fn hash(ir: &Ir, op: Op, epoch: u32) -> u64 {
    let mut hasher = FxHasher::default();
    (ir.fingerprint(op), epoch, ir.ty(ir.result(op, 0))).hash(&mut hasher);
    if ir.has_trait(op, Trait::Commutative) {
        let each = ir
            .operands(op)
            .map(|operand| std::hash::BuildHasher::hash_one(&FxBuildHasher, operand));
        hasher.write_u64(each.fold(0, u64::wrapping_add));
    } else {
        ir.operands(op).for_each(|operand| operand.hash(&mut hasher));
    }
    // Many ops that differ only inside must not all collide. A glance at the contents is enough.
    if !ir.regions(op).is_empty() {
        for inner in ir.walk(op).skip(1).take(32) {
            ir.fingerprint(inner).hash(&mut hasher);
            ir.operands(inner)
                .filter(|&it| !ir.is_defined_inside(it, op))
                .for_each(|it| it.hash(&mut hasher));
        }
    }
    hasher.finish()
}

/// Whether two ops compute the same, given which of `a`'s values match which of `b`'s.
fn are_equal(ir: &Ir, a: Op, b: Op, matched: &mut Mapping) -> bool {
    let same_types = |x: &mut dyn Iterator<Item = Value>, y: &mut dyn Iterator<Item = Value>| {
        x.map(|it| ir.ty(it)).eq(y.map(|it| ir.ty(it)))
    };
    let operands = ir.operands(a).map(|operand| matched.value(operand));
    let swapped =
        || ir.has_trait(a, Trait::Commutative) && operands.clone().rev().eq(ir.operands(b));
    if ir.fingerprint(a) != ir.fingerprint(b)
        || !(operands.clone().eq(ir.operands(b)) || swapped())
        || !same_types(&mut ir.results(a), &mut ir.results(b))
        || ir.regions(a).len() != ir.regions(b).len()
        || ir.successors(a).len() + ir.successors(b).len() > 0
    {
        return false;
    }
    drop(operands);
    ir.regions(a).iter().zip(ir.regions(b)).all(|(&x, &y)| {
        let Some((x, y)) = ir.only_block(x).zip(ir.only_block(y)) else {
            return ir.entry_block(x).is_none() && ir.entry_block(y).is_none();
        };
        ir.args(x).iter().zip(ir.args(y)).for_each(|(&x, &y)| matched.map_value(x, y));
        same_types(&mut ir.args(x).iter().copied(), &mut ir.args(y).iter().copied())
            && ir.ops(x).count() == ir.ops(y).count()
            && ir.ops(x).zip(ir.ops(y)).all(|(x, y)| {
                let equal = are_equal(ir, x, y, matched);
                ir.results(x).zip(ir.results(y)).for_each(|(x, y)| matched.map_value(x, y));
                equal
            })
    })
}
