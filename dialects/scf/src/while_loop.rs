//! `scf.while`.

use xopt_ir::prelude::*;
use xopt_ir::{Edge, Loop, RegionFlow};

use crate::{Yield, end_of};

/// Runs one region, which ends in a [`Condition`], and while that holds the other and then the
/// first again.
///
/// ```mlir
/// %r = scf.while (%a = %x) : (i32) -> i32 { scf.condition(%go) %a : i32 }
///      do { ^bb0(%b: i32): scf.yield %b : i32 }
/// ```
#[op(name = "scf.while", traits(RecursiveEffects, MayDiverge), parse = parse, print = print, verify = verify)]
pub struct While {
    inits: Operands<AnyType>,
    results: Outputs<AnyType>,
    before: Body,
    after: Body,
}

/// Passes values to the second region of a [`While`], or out of it: `scf.condition(%go) %x : i32`.
#[op(
    name = "scf.condition",
    traits(Pure, Terminator),
    parents(While),
    format = "`(` $condition `)` attr-dict ($args^ `:` type($args))?"
)]
pub struct Condition {
    condition: Operand<I1>,
    args: Operands<AnyType>,
}

impl While {
    /// The end of its first region.
    pub fn condition_op(self, ir: &Ir) -> Condition {
        ir.cast(end_of(ir, self.before(ir))).expect("a verified `scf.while` has its condition")
    }
}

fn parse(p: &mut Parser, op: &mut OpState) -> Result {
    let (names, inits) = if p.at("(") { p.assignments()? } else { Default::default() };
    let loc = p.loc();
    p.expect(":")?;
    let (inputs, results) = p.signature()?;
    if inputs.len() != inits.len() {
        let (wanted, given) = (inits.len(), inputs.len());
        return Err(p.error_at(
            loc,
            format_args!(
                "expected as many input types as operands (expected {wanted} got {given})"
            ),
        ));
    }
    p.typed_operands(op.results(results), &inits, inputs)?;
    p.region(
        op,
        &Vec::from_iter(names.into_iter().zip(inputs).map(|(name, &ty)| Argument::new(name, ty))),
    )?;
    p.expect("do")?;
    p.region(op, &[])?;
    p.attr_dict_with_keyword(op)
}

fn print(op: While, ir: &Ir, p: &mut Printer) {
    let inits = op.inits(ir);
    if !inits.is_empty() {
        p.text(" ").assignments(ir.args(op.before(ir)), &inits);
    }
    p.text(" : ")
        .signature(&ir.types_of(&inits), &ir.result_types(op))
        .text(" ")
        .region(ir.region(op, 0), Show::Body);
    p.text(" do ").region(ir.region(op, 1), Show::All).attr_dict_with_keyword(op, &[]);
}

fn verify(op: While, ir: &Ir) -> Result {
    for (which, block, wanted) in
        [("before", op.before(ir), Condition::name()), ("after", op.after(ir), Yield::name())]
    {
        let last = ir.last_op(block);
        if last.map(|last| ir.name(last)) != Some(wanted) {
            let error =
                ir.error(op, format!("expects the '{which}' region to terminate with '{wanted}'"));
            let Some(last) = last else { return Err(error) };
            return Err(error.note(ir.loc(last), "terminator here"));
        }
    }
    Ok(())
}

#[interface]
impl RegionFlow for While {
    fn edges(
        &self,
        ir: &Ir,
        from: Op,
        constant: &dyn Fn(Value) -> Option<Attr>,
    ) -> SmallVec<[Edge; 2]> {
        let Some(test) = ir.cast::<Condition>(from) else {
            return smallvec![Edge::enter(ir.region(*self, 0), 0..ir.operands(from).len(), 0)];
        };
        let passed = ir.operand_group(test, 1);
        let enter = Edge::enter(ir.region(*self, 1), passed.clone(), 0);
        let exit = Edge::exit(passed);
        match constant(test.condition(ir)).and_then(Attr::as_int) {
            Some(holds) => smallvec![if holds.is_zero() { exit } else { enter }],
            None => smallvec![enter, exit],
        }
    }
}

#[interface]
impl Loop for While {}
