//! Offers a statement that has loops of its own to the planner of dense nests, as a box of affine loops. Whatever else
//! bounds its domain, such as the diagonal of a triangle, becomes a condition.

use xopt_affine::{For, If};
use xopt_ir::prelude::*;
use xopt_loops::Attempt;
use xopt_presburger::Linear;

use super::Scope;
use crate::dense::{self, Rival};
use crate::polyhedra::{gist, inequalities};
use crate::schedule::Offer;
use crate::statement::Statement;

impl Scope<'_> {
    pub(super) fn offer(&self, ir: &mut Ir, offer: &Offer) -> Attempt {
        let Offer { statement, .. } = offer;
        let Some(outer) = self.shadows(&statement.disjuncts, None)?.pop() else { return Ok(()) };
        self.guarded(ir, &outer, &|ir, scope| {
            let taken = dense::or_undo(ir, |ir| {
                let root = scope.box_of(ir, statement, &offer.vars)?;
                let may_alias = |ir: &Ir, a, b| self.model.may_alias(ir, a, b);
                dense::replace(ir, root, &offer.target, Rival::Scheduler, &may_alias)
            });
            let mut remarks = self.remarks.borrow_mut();
            if let Ok(remark) = taken {
                remarks.insert((offer.loc, remark));
                return Ok(());
            }
            remarks.extend(offer.remarks.iter().cloned());
            drop(remarks);
            scope.plan(ir, &offer.otherwise)
        })
    }

    /// Builds a loop for each of `vars`, with a copy of the statement in them.
    fn box_of(&self, ir: &mut Ir, statement: &Statement, vars: &[usize]) -> Attempt<For> {
        let mut known = self.context.clone();
        let mut ranges = Vec::new();
        for &var in vars {
            let shadow =
                self.shadows(&statement.disjuncts, Some(var))?.pop().ok_or("it never runs")?;
            ranges.push(self.values.range(ir, &shadow, var)?);
            known.extend(shadow.into_iter().filter(|it| it.has(var)));
        }
        let rest =
            gist(self.space.vars(), inequalities(&statement.disjuncts[0]), &known, self.budget)?;

        let mut mapping = Mapping::new();
        let is_own = |expr: &Linear| vars.iter().any(|&var| expr.has(var));
        for (iv, expr) in statement.ivs.iter().filter(|it| !is_own(&it.1)) {
            mapping.map_value(*iv, self.values.linear(ir, expr)?);
        }
        let mut values = self.values.clone();
        let mut loops = Vec::new();
        let mut inside = ir.cursor();
        for (&var, [start, end]) in vars.iter().zip(ranges) {
            let each =
                ir.at(inside, |ir| For::build(ir, start, end, 1, &[], |_, _, _| Values::new()));
            values.0.insert(var, each.induction_var(ir));
            inside = Point::Start(each.body(ir));
            loops.push(each);
        }
        for (iv, expr) in statement.ivs.iter().filter(|it| is_own(&it.1)) {
            mapping.map_value(*iv, values.linear(ir, expr)?);
        }
        let mut copy = |ir: &mut Ir| {
            statement.ops.iter().for_each(|&op| _ = ir.clone_op(op, &mut mapping));
            Values::new()
        };
        let sides = values.affine(&rest)?;
        let end = ir.terminator(ir.point_block(inside)).expect("a body ends in a yield");
        ir.at(Point::Before(end), |ir| {
            if rest.is_empty() {
                copy(ir);
            } else {
                If::build(
                    ir,
                    IntegerSet::new(sides.map, &vec![false; rest.len()]),
                    &sides.operands,
                    &[],
                    copy,
                );
            }
        });
        Ok(loops[0])
    }
}
