//! A statement and its accesses.
//!
//! The variables of its expressions are the parameters, followed by its induction variables or, once
//! it is scheduled, by the schedule dimensions.

use rustc_hash::FxHashSet;
use xopt_ir::prelude::*;
use xopt_loops::used_values;
use xopt_presburger::{Conjunction, Linear};

use crate::reduction::combiner;

#[derive(Clone)]
pub(crate) struct Statement {
    pub(crate) ops: Vec<Op>,
    /// The induction variable of each loop around it, with its value.
    pub(crate) ivs: Vec<(Value, Linear)>,
    /// Its domain. They are disjoint, and have no divisions.
    pub(crate) disjuncts: Vec<Conjunction>,
    pub(crate) accesses: Vec<Access>,
    /// The buffers that it touches in any other way.
    pub(crate) other_buffers: Vec<Value>,
}

/// A load or a store of one element, at affine subscripts, that a statement always does.
#[derive(Clone)]
pub(crate) struct Access {
    pub(crate) op: Op,
    pub(crate) buffer: Value,
    pub(crate) subscripts: Vec<Linear>,
    pub(crate) is_write: bool,
}

/// How an access moves with a variable.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stride {
    Invariant,
    Unit,
    Reverse,
    /// A load of every other element.
    Two,
    Other,
}

/// Whether numbers of a type lie in a buffer as they do in a vector.
pub(crate) fn fills_bytes(ty: Type) -> bool {
    ty.width().is_some_and(|width| width >= 8 && width.is_power_of_two())
}

/// Whether all that an op does is to give its results.
pub(crate) fn only_computes(ir: &Ir, op: Op) -> bool {
    ir.has_no_effects(op) && ir.regions(op).is_empty()
}

/// Whether an op on numbers does the same to each lane when it is given vectors.
pub(crate) fn is_vectorizable(ir: &Ir, op: Op) -> bool {
    let mut values = ir.operands(op).chain(ir.results(op));
    ir.has_trait(op, Trait::Elementwise)
        && only_computes(ir, op)
        && values.all(|it| ir.ty(it).width().is_some())
}

impl Access {
    pub(crate) fn has(&self, var: usize) -> bool {
        self.subscripts.iter().any(|expr| expr.has(var))
    }

    pub(crate) fn stride(&self, ir: &Ir, var: usize) -> Stride {
        let ty = ir.ty(self.buffer);
        let is_contiguous = || ty.strides().is_some_and(|it| it.strides.last() == Some(&1));
        match self.subscripts.iter().position(|expr| expr.has(var)) {
            None => Stride::Invariant,
            Some(dim) if dim + 1 < self.subscripts.len() => Stride::Other,
            Some(_) if !fills_bytes(ty.element()) || !is_contiguous() => Stride::Other,
            Some(last) => match self.subscripts[last].coefficient(var).to_i64() {
                Some(1) => Stride::Unit,
                Some(-1) => Stride::Reverse,
                Some(2) if !self.is_write => Stride::Two,
                _ => Stride::Other,
            },
        }
    }

    /// Whether each value of `across` has a row of its own, and `along` steps through that.
    pub(crate) fn walks_rows(&self, ir: &Ir, across: usize, along: usize) -> bool {
        self.stride(ir, across) == Stride::Other
            && matches!(self.stride(ir, along), Stride::Unit | Stride::Reverse)
    }
}

impl Statement {
    pub(crate) fn access(&self, op: Op) -> Option<&Access> {
        self.accesses.iter().find(|access| access.op == op)
    }

    pub(crate) fn loads(&self) -> impl Iterator<Item = &Access> {
        self.accesses.iter().filter(|access| !access.is_write)
    }

    pub(crate) fn stores(&self) -> impl Iterator<Item = &Access> {
        self.accesses.iter().filter(|access| access.is_write)
    }

    /// If all it does is add a term to an element, in a way that may be reordered: the operator, the load and the store.
    pub(crate) fn reduction(&self, ir: &Ir) -> Option<(Operator, [Op; 2])> {
        let [store] = Vec::from_iter(self.stores())[..] else { return None };
        let sum = ir.operand(store.op, 0);
        let update = ir.defining_op(sum).filter(|op| self.ops.contains(op))?;
        if !self.other_buffers.is_empty()
            || !ir.has_one_use(sum)
            || ir.arith_flags(update).intersects(ArithFlags::WRAP)
        {
            return None;
        }
        ir.operands(update).enumerate().find_map(|(position, old)| {
            let load = self.access(ir.defining_op(old)?)?;
            let is_cell = load.buffer == store.buffer
                && load.subscripts == store.subscripts
                && ir.has_one_use(old);
            if is_cell {
                Some((combiner(ir, update, position)?, [load.op, store.op]))
            } else {
                None
            }
        })
    }

    /// Whether it can run with some lanes off: its accesses are whole rows or one number, and its ops cannot fail.
    pub(crate) fn can_mask(&self, ir: &Ir, var: usize) -> bool {
        self.ops.iter().all(|&op| {
            match self.access(op).map(|it| (it.stride(ir, var), it.is_write)) {
                Some((Stride::Unit, _) | (Stride::Invariant, false)) => true,
                Some(_) => false,
                None => {
                    ir.has_trait(op, Trait::ConstantLike)
                        || is_vectorizable(ir, op) && ir.is_speculatable(op)
                }
            }
        })
    }

    /// Splits it if it sums both along the rows of its two innermost loops and down their columns, as
    /// no one order of loops suits both. What the parts have in common, each does for itself.
    pub(crate) fn split(&self, ir: &Ir) -> Option<[Statement; 2]> {
        let [.., (_, outer), (_, inner)] = &self.ivs[..] else { return None };
        let [outer, inner] = [outer.last_var()?, inner.last_var()?];
        let (columns, rows): (Vec<_>, Vec<_>) = self.stores().partition(|it| it.has(inner));
        let sums_both_ways =
            !rows.is_empty() && !columns.is_empty() && !columns.iter().any(|it| it.has(outer));
        let is_plain = |&op: &Op| self.access(op).is_some() || only_computes(ir, op);
        if !sums_both_ways || !self.ops.iter().all(is_plain) {
            return None;
        }
        let parts = [&columns, &rows].map(|stores| self.slice(ir, stores));
        let touches = |part: &Statement, stores: &[&Access]| {
            stores.iter().any(|store| part.accesses.iter().any(|it| it.buffer == store.buffer))
        };
        (!touches(&parts[0], &rows) && !touches(&parts[1], &columns)).then_some(parts)
    }

    /// The backward slice of some of its stores: they, and the ops that they need.
    pub(crate) fn slice(&self, ir: &Ir, stores: &[&Access]) -> Statement {
        let mut needed = FxHashSet::from_iter(stores.iter().map(|it| it.op));
        for &op in self.ops.iter().rev() {
            if needed.contains(&op) {
                needed.extend(used_values(ir, op).filter_map(|it| ir.defining_op(it)));
            }
        }
        let mut part = self.clone();
        part.ops.retain(|op| needed.contains(op));
        part.accesses.retain(|it| needed.contains(&it.op));
        part
    }
}
