//! `scf.for`.

use xopt_ir::prelude::*;
use xopt_ir::{Edge, Loop, LoopBounds, RegionFlow, Speculation};

use crate::{Yield, fill};

/// Counts from a lower bound up to, but not including, an upper one, carrying values along.
/// The induction variable never wraps.
///
/// ```mlir
/// %sum = scf.for %i = %c0 to %n step %c1 iter_args(%acc = %zero) -> (f32) { scf.yield %acc : f32 }
/// ```
#[op(
    name = "scf.for",
    traits(RecursiveEffects, RecursivelySpeculatable, AllocationScope),
    same_type(lower_bound, upper_bound, step),
    terminator = Yield,
    parse = parse,
    print = print,
    verify = verify,
    custom_build
)]
pub struct For {
    #[name = "lowerBound"]
    lower_bound: Operand<IntOrIndex>,
    #[name = "upperBound"]
    upper_bound: Operand<IntOrIndex>,
    step: Operand<IntOrIndex>,
    inits: Operands<AnyType>,
    #[name = "unsignedCmp"]
    is_unsigned: Flag,
    results: Outputs<AnyType>,
    #[name = "region"]
    body: Body,
}

impl For {
    /// Builds one at the cursor. `body` gets the induction variable and the carried values, and gives the next.
    pub fn build(
        ir: &mut Ir,
        lower_bound: Value,
        upper_bound: Value,
        step: Value,
        inits: &[Value],
        body: impl FnOnce(&mut Ir, Value, &[Value]) -> Values,
    ) -> For {
        let mut types = ir.types_of(inits);
        let op = For::build_bare(ir, lower_bound, upper_bound, step, inits, &types);
        types.insert(0, ir.ty(lower_bound));
        fill(ir, ir.region(op, 0), &types, |ir, args| body(ir, args[0], &args[1..]));
        op
    }

    /// The induction variable.
    pub fn induction_var(self, ir: &Ir) -> Value {
        ir.args(self.body(ir))[0]
    }

    /// The carried values, as the body sees them.
    pub fn iter_args(self, ir: &Ir) -> &[Value] {
        &ir.args(self.body(ir))[1..]
    }

    /// What the body passes on to the next iteration.
    pub fn yielded(self, ir: &Ir) -> Values {
        crate::yielded(ir, self.body(ir))
    }

    /// How often the body runs, if that is a known constant.
    pub fn trip_count(self, ir: &Ir) -> Option<u64> {
        Loop::trip_count(&self, ir)
    }

    /// How the induction variable is compared with the upper bound.
    pub fn sign(self, ir: &Ir) -> Sign {
        if self.is_unsigned(ir) { Sign::Unsigned } else { Sign::Signed }
    }
}

fn parse(p: &mut Parser, op: &mut OpState) -> Result {
    if p.eat("unsigned") {
        op.attr("unsignedCmp", Attr::UNIT);
    }
    let iv = p.new_value()?;
    let mut bounds = Vec::new();
    for token in ["=", "to", "step"] {
        p.expect(token)?;
        bounds.push(p.value()?);
    }
    let ((names, inits), types) =
        if p.eat("iter_args") { (p.assignments()?, p.arrow_types()?) } else { Default::default() };
    if names.len() != types.len() {
        return Err(
            p.error_at(op.loc(), "mismatch in number of loop-carried values and defined values")
        );
    }
    let ty = if p.eat(":") { p.ty()? } else { Type::INDEX };
    let carried = names.iter().zip(&types).map(|(&name, &ty)| Argument::new(name, ty));
    p.region(op, &Vec::from_iter([Argument::new(iv, ty)].into_iter().chain(carried)))?;
    bounds.into_iter().try_for_each(|bound| p.operands(op, &[bound], ty))?;
    p.typed_operands(op.results(&types), &inits, &types)?;
    p.attr_dict(op)
}

fn print(op: For, ir: &Ir, p: &mut Printer) {
    let (iv, inits) = (op.induction_var(ir), op.inits(ir));
    p.text(if op.is_unsigned(ir) { " unsigned " } else { " " })
        .value(iv)
        .text(" = ")
        .value(op.lower_bound(ir));
    p.text(" to ").value(op.upper_bound(ir)).text(" step ").value(op.step(ir));
    if !inits.is_empty() {
        p.text(" iter_args")
            .assignments(op.iter_args(ir), &inits)
            .text(" -> (")
            .types_of(&inits)
            .text(")");
    }
    if ir.ty(iv) != Type::INDEX {
        p.text("  : ").ty(ir.ty(iv));
    }
    p.text(" ").region(ir.region(op, 0), Show::Body).attr_dict(op, &["unsignedCmp"]);
}

fn verify(op: For, ir: &Ir) -> Result {
    let inits = op.inits(ir);
    let results = op.results(ir);
    let args = ir.args(op.body(ir));
    let has_inits = inits.len() == results.len();
    ensure!(ir, op, has_inits, "mismatch in number of loop-carried values and defined values");
    let iv = args.first().map(|&iv| ir.ty(iv));
    let has_iv = iv == Some(ir.ty(op.step(ir)));
    ensure!(ir, op, has_iv, "expected induction variable to be same type as bounds and step");
    let has_args = args.len() == results.len() + 1;
    ensure!(ir, op, has_args, "mismatch in number of basic block args and defined values");
    for (index, result) in results.into_iter().enumerate() {
        for (what, value) in [("iter operand", inits[index]), ("iter region arg", args[index + 1])]
        {
            let agree = ir.ty(value) == ir.ty(result);
            ensure!(ir, op, agree, "types mismatch between {index}th {what} and defined value");
        }
    }
    let next = crate::yielded(ir, op.body(ir));
    let (carried, given) = (inits.len(), next.len());
    ensure!(
        ir,
        op,
        carried == given,
        "different number of region iter_args and yielded values: {carried} != {given}"
    );
    for (index, (arg, next)) in ir.types_of(&inits).into_iter().zip(ir.types_of(&next)).enumerate()
    {
        ensure!(
            ir,
            op,
            arg == next,
            "{index}-th region iter_arg and {index}-th yielded value have different type: '{arg}' != '{next}'"
        );
    }
    Ok(())
}

#[interface]
impl RegionFlow for For {
    fn edges(
        &self,
        ir: &Ir,
        from: Op,
        constant: &dyn Fn(Value) -> Option<Attr>,
    ) -> SmallVec<[Edge; 2]> {
        Edge::of_loop(ir, *self, from, self.bounds(ir)[0].trip_count_with(ir, constant))
    }
}

#[interface]
impl Loop for For {
    fn bounds(&self, ir: &Ir) -> SmallVec<[LoopBounds; 1]> {
        let [lower, upper, step] = [0, 1, 2].map(|it| ir.operand(*self, it));
        let signed = LoopBounds::new(self.induction_var(ir), lower, upper, step);
        smallvec![LoopBounds { sign: self.sign(ir), ..signed }]
    }
}

#[interface]
impl Speculation for For {
    fn is_speculatable(&self, ir: &Ir) -> bool {
        ir.const_i64(self.step(ir)).is_some_and(|step| step > 0)
    }
}
