//! When the run-time checks may look at a value.
//!
//! A bound, a subscript or a buffer may be poison or freed as long as the loops never reach it. In
//! `for i < n { for j < m { .. } }`, `m` is checked only once `n` is in range and `n > 0` holds.
//!
//! Invariant: each check is defined if those before it hold.

use rustc_hash::FxHashSet;
use xopt_ir::prelude::*;
use xopt_loops::{Attempt, Nest, require};
use xopt_presburger::{Budget, Conjunction, Linear, Set};

use super::RuntimeCheck;
use crate::polyhedra::{exact_domain, exact_shadow, gist, inequalities};

/// The checks for a nest. `blocks` are those of its loops and conditions, outer before inner.
pub(crate) fn ordered_checks(
    ir: &Ir,
    nest: &Nest,
    blocks: &[Block],
    no_alias: &[[Value; 2]],
    budget: &Budget,
) -> Attempt<Vec<RuntimeCheck>> {
    let defined = FxHashSet::default();
    let mut order = CheckOrder { nest, budget, checks: Vec::new(), known: Vec::new(), defined };
    let disjuncts = |block| nest.domain(block).map_or(&[][..], Set::disjuncts);
    for &block in blocks {
        let mut exprs = Vec::from_iter(disjuncts(block).iter().flat_map(inequalities));
        let divisions = disjuncts(block).iter().flat_map(Conjunction::divisions);
        exprs.extend(divisions.map(|it| it.numerator.clone()));
        let around = ir.parent_block(ir.block_owner(block)).filter(|it| blocks.contains(it));
        order.use_params(around, &exprs)?;
    }
    let buffers = no_alias.as_flattened();
    for &block in blocks.iter().filter(|&&it| !disjuncts(it).is_empty()) {
        for access in nest.references().iter().filter(|it| ir.parent_block(it.op) == Some(block)) {
            order.use_params(Some(block), access.element.as_deref().unwrap_or_default())?;
            if access.access_relation.is_some()
                && access
                    .buffer()
                    .is_some_and(|it| buffers.contains(&it) && order.defined.insert(it))
            {
                order.require_run(block)?;
            }
        }
    }
    let are_used = buffers.iter().all(|buffer| order.defined.contains(buffer));
    require!(are_used, "a buffer that may overlap another is not sure to be used");
    order.checks.extend(no_alias.iter().copied().map(RuntimeCheck::NoAlias));
    Ok(order.checks)
}

struct CheckOrder<'a> {
    nest: &'a Nest,
    budget: &'a Budget,
    checks: Vec<RuntimeCheck>,
    /// Inequalities on the parameters that hold once the checks so far do.
    known: Vec<Linear>,
    defined: FxHashSet<Value>,
}

impl CheckOrder<'_> {
    /// Notes that some expressions are computed whenever `block` runs, or in any case if there is none.
    fn use_params(&mut self, block: Option<Block>, exprs: &[Linear]) -> Attempt {
        for (var, &param) in self.nest.params().iter().enumerate() {
            if exprs.iter().any(|expr| expr.has(var)) && self.defined.insert(param) {
                if let Some(block) = block {
                    self.require_run(block)?;
                }
                self.checks.push(RuntimeCheck::InRange(param));
            }
        }
        Ok(())
    }

    fn require_run(&mut self, block: Block) -> Attempt {
        let params = self.nest.params().len();
        let mut cases = Vec::new();
        for disjunct in exact_domain(self.nest, block)?.disjuncts() {
            if let Some(shadow) = exact_shadow(disjunct, params..disjunct.vars(), self.budget)? {
                cases.push(gist(params, inequalities(&shadow), &self.known, self.budget)?);
            }
        }
        require!(!cases.is_empty(), "it is hard to tell whether a loop runs");
        if let [only] = &cases[..] {
            self.known.extend_from_slice(only);
        }
        let check = RuntimeCheck::InDomain(cases.clone());
        if !cases.iter().any(Vec::is_empty) && !self.checks.contains(&check) {
            self.checks.push(check);
        }
        Ok(())
    }
}
