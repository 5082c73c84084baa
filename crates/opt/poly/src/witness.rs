//! When the run-time tests may look at a value.
//!
//! A bound, a subscript or a buffer may be poison or freed as long as the loops never reach it. So
//! each is tested only after a witness: a block that is sure to use it is shown to run.

use rustc_hash::FxHashSet;
use xopt_ir::prelude::*;
use xopt_loops::{Declined, Nest};
use xopt_presburger::{Budget, Conjunction, Linear, Set};

use crate::guard::Test;
use crate::model::buffer_of;
use crate::polyhedra::{needed, walls};
use crate::{Attempt, require};

/// The tests for a nest, in an order in which each is defined if those before it hold. `blocks` are
/// those of its loops and conditions, outer before inner.
pub(crate) fn tests(
    ir: &Ir,
    nest: &Nest,
    blocks: &[Block],
    apart: &[[Value; 2]],
    budget: &Budget,
) -> Attempt<Vec<Test>> {
    let mut order =
        Order { nest, budget, tests: Vec::new(), known: Vec::new(), defined: FxHashSet::default() };
    for &block in blocks {
        let pieces = nest.domain(block).map_or(&[][..], Set::pieces);
        let divided = pieces.iter().flat_map(Conjunction::divisions).map(|it| it.numerator.clone());
        let around = ir.parent_block(ir.block_owner(block)).filter(|it| blocks.contains(it));
        order.use_params(around, &Vec::from_iter(pieces.iter().flat_map(walls).chain(divided)))?;
    }
    for &block in blocks.iter().filter(|&&it| nest.domain(it).is_some_and(may_run)) {
        for access in nest.references().iter().filter(|it| ir.parent_block(it.op) == Some(block)) {
            order.use_params(Some(block), access.element.as_deref().unwrap_or_default())?;
            let buffer = buffer_of(ir, access).filter(|_| access.cells.is_some());
            if buffer
                .is_some_and(|it| apart.as_flattened().contains(&it) && order.defined.insert(it))
            {
                order.require_run(block)?;
            }
        }
    }
    require!(
        apart.as_flattened().iter().all(|buffer| order.defined.contains(buffer)),
        "a buffer that may overlap another is not sure to be used"
    );
    order.tests.extend(apart.iter().copied().map(Test::Apart));
    Ok(order.tests)
}

fn may_run(domain: &Set) -> bool {
    !domain.pieces().is_empty()
}

struct Order<'a> {
    nest: &'a Nest,
    budget: &'a Budget,
    tests: Vec<Test>,
    /// Walls on the parameters that hold once the tests so far do.
    known: Vec<Linear>,
    defined: FxHashSet<Value>,
}

impl Order<'_> {
    /// Notes that some forms are computed whenever `block` runs, or in any case if there is none.
    fn use_params(&mut self, block: Option<Block>, forms: &[Linear]) -> Attempt {
        for (var, &param) in self.nest.params().iter().enumerate() {
            if forms.iter().any(|form| form.has(var)) && self.defined.insert(param) {
                block.map_or(Ok(()), |block| self.require_run(block))?;
                self.tests.push(Test::Moderate(param));
            }
        }
        Ok(())
    }

    fn require_run(&mut self, block: Block) -> Attempt {
        let not_affine = || Declined::new("a bound or a condition is not affine");
        let domain = self.nest.domain(block).ok_or_else(not_affine)?;
        let params = domain.params();
        let mut cases = Vec::new();
        for piece in domain.pieces() {
            let counters = params..piece.vars();
            let shadow = piece.shadow(counters.clone(), self.budget)?;
            let [loose, exact] =
                [shadow.clone(), piece.project_out(counters)].map(|it| Set::new(params, 0, [it]));
            if loose.is_subset(&exact, self.budget)? {
                cases.push(needed(params, walls(&shadow), &self.known, self.budget)?);
            }
        }
        require!(!cases.is_empty(), "it is hard to tell whether a loop runs");
        if let [only] = &cases[..] {
            self.known.extend_from_slice(only);
        }
        let test = Test::Inside(cases.clone());
        if !cases.iter().any(Vec::is_empty) && !self.tests.contains(&test) {
            self.tests.push(test);
        }
        Ok(())
    }
}
