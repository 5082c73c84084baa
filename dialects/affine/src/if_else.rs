//! `affine.if`.

use xopt_ir::prelude::*;
use xopt_ir::{Edge, RegionFlow, Speculation};
use xopt_pass::Bounds;

use crate::for_loop::fill_region;
use crate::simplify::{bounds, simplified};
use crate::validity::verify_inputs;
use crate::value_map::{is_total, parse_attribute, parse_inputs_of, print_applied};
use crate::{ValueMap, Yield};

/// Runs its first region if its operands are a point of a set, and else its second, if it has one:
/// `%x = affine.if affine_set<(d0) : (d0 - 1 >= 0)>(%i) -> f32 { ... } else { ... }`.
#[op(
    name = "affine.if",
    traits(RecursiveEffects, RecursivelySpeculatable, NoRegionArguments),
    terminator = Yield,
    parse = parse_if,
    print = print_if,
    verify = verify_if,
    custom_build
)]
pub struct If {
    condition: IntegerSet,
    operands: Operands<AnyType>,
    results: Outputs<AnyType>,
    #[name = "thenRegion"]
    then_body: Body,
    #[name = "elseRegion"]
    else_body: Option<Body>,
}

impl If {
    /// Builds one at the cursor, with no `else`. `then` gives the results, of these types.
    pub fn build(
        ir: &mut Ir,
        condition: IntegerSet,
        operands: &[Value],
        types: &[Type],
        then: impl FnOnce(&mut Ir) -> Values,
    ) -> If {
        let op = If::build_bare(ir, condition, operands, types);
        fill_region(ir, ir.region(op, 0), &[], |ir, _| then(ir));
        op
    }

    /// Adds the `else`, which an op with results must have. `body` gives those results.
    pub fn otherwise(self, ir: &mut Ir, body: impl FnOnce(&mut Ir) -> Values) -> If {
        fill_region(ir, ir.region(self, 1), &[], |ir, _| body(ir));
        self
    }

    /// The left sides of the condition's constraints, and their operands.
    pub fn value_map(self, ir: &Ir) -> ValueMap {
        ValueMap { map: self.condition(ir).expressions(), operands: self.operands(ir) }
    }

    /// Whether the condition holds, given the bounds of each left side.
    fn decide(self, ir: &Ir, bounds: impl Fn(AffineExpr) -> Bounds) -> Option<bool> {
        let mut is_sure = true;
        for (expr, is_equality) in self.condition(ir).constraints() {
            let side = bounds(expr);
            if side.max() < 0 || is_equality && side.min() > 0 {
                return Some(false);
            }
            is_sure &= side.min() >= 0 && (!is_equality || side.max() == 0);
        }
        is_sure.then_some(true)
    }
}

fn parse_if(p: &mut Parser, op: &mut OpState) -> Result {
    let condition = parse_attribute::<IntegerSet>(p)?;
    parse_inputs_of(p, op.attr("condition", condition), condition.expressions(), "integer set")?;
    op.results(&p.arrow_types()?);
    p.region(op, &[])?;
    if p.eat("else") {
        p.region(op, &[])?;
    }
    p.attr_dict(op)
}

fn print_if(op: If, ir: &Ir, p: &mut Printer) {
    print_applied(op.condition(ir), &op.value_map(ir), p.text(" "));
    p.arrow_types(&ir.result_types(op)).text(" ").region(ir.region(op, 0), Show::Body);
    if op.else_body(ir).is_some() {
        p.text(" else ").region(ir.region(op, 1), Show::Body);
    }
    p.attr_dict(op, &["condition"]);
}

fn verify_if(op: If, ir: &Ir) -> Result {
    let inputs = op.value_map(ir);
    ensure!(
        ir,
        op,
        inputs.operands.len() == inputs.map.inputs(),
        "operand count and condition integer set dimension and symbol count must match"
    );
    verify_inputs(ir, op, &inputs)
}

#[interface]
impl RegionFlow for If {
    fn edges(
        &self,
        ir: &Ir,
        from: Op,
        constant: &dyn Fn(Value) -> Option<Attr>,
    ) -> SmallVec<[Edge; 2]> {
        let inputs = self.value_map(ir);
        let known = |expr| {
            let value = inputs.evaluate_one(expr, &|it| constant(it)?.as_i64());
            value.map_or(Bounds::ANY, |it| Bounds::point(it.into()))
        };
        // With no operands to know, both edges stay, so that the verifier checks both.
        let may_decide = !inputs.map.results().is_empty()
            && inputs.operands.iter().any(|&it| constant(it).is_some());
        let holds = if may_decide { self.decide(ir, known) } else { None };
        let regions = ir.regions(*self);
        let chosen = holds.map_or(regions, |holds| &regions[usize::from(!holds)..][..1]);
        Edge::of_choice(ir, *self, from, chosen)
    }
}

#[interface]
impl Speculation for If {
    fn is_speculatable(&self, ir: &Ir) -> bool {
        is_total(self.condition(ir).expressions())
    }
}

#[pattern(canonicalize)]
fn simplify_condition(op: If, ir: &mut Ir) -> Option<Rewritten> {
    let old = op.value_map(ir);
    let size = |it: &ValueMap| it.map.results().iter().map(|expr| expr.size()).sum::<usize>();
    // As in MLIR, the terms of a constraint are not reordered for the sake of it.
    let is_gain = |new: &ValueMap| {
        new.operands != old.operands || new.map.dims() != old.map.dims() || size(new) < size(&old)
    };
    let new = simplified(&old, ir, op).filter(is_gain)?;
    let condition = IntegerSet::new(new.map, op.condition(ir).equalities());
    op.set_condition(ir, condition).set_operands(ir, &new.operands);
    Some(Rewritten)
}

/// A condition that constants or loop bounds decide leaves one branch.
#[pattern(canonicalize)]
fn known_condition(op: If, ir: &mut Ir) -> Option<Rewritten> {
    let inputs = op.value_map(ir);
    let holds = op.decide(ir, |expr| bounds(&inputs, ir, expr))?;
    let Some(taken) = (if holds { Some(op.then_body(ir)) } else { op.else_body(ir) }) else {
        return Some(ir.erase_op(op));
    };
    ir.unwrap_body(taken, &[])
}

#[pattern(canonicalize)]
fn empty_else(op: If, ir: &mut Ir) -> Option<Rewritten> {
    let block = op.else_body(ir)?;
    if ir.first_op(block) != ir.last_op(block) || ir.results(op).len() > 0 {
        return None;
    }
    ir.erase_blocks(&[block]);
    Some(Rewritten)
}
