//! `scf.for`.

use xopt_ir::prelude::*;
use xopt_ir::{Edge, Loop, LoopBounds, RegionFlow, Speculation};

use crate::{Yield, all_operands, fill};

/// Counts from a lower bound up to, but not including, an upper one, carrying values along.
/// The counter never wraps.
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
    /// Builds one at the cursor. `body` gets the counter and the carried values, and gives the next.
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

    /// The counter.
    pub fn induction_var(self, ir: &Ir) -> Value {
        ir.args(self.body(ir))[0]
    }

    /// The carried values, as the body sees them.
    pub fn iter_args(self, ir: &Ir) -> &[Value] {
        &ir.args(self.body(ir))[1..]
    }

    /// What the body passes on to the next turn.
    pub fn yielded(self, ir: &Ir) -> Values {
        crate::yielded(ir, self.body(ir))
    }

    /// How the counter is compared with the upper bound.
    pub fn sign(self, ir: &Ir) -> Sign {
        if self.is_unsigned(ir) { Sign::Unsigned } else { Sign::Signed }
    }
}

fn parse(p: &mut Parser, op: &mut OpState) -> Result {
    if p.eat("unsigned") {
        op.attr("unsignedCmp", Attr::UNIT);
    }
    let counter = p.new_value()?;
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
    p.region(op, &Vec::from_iter([Argument::new(counter, ty)].into_iter().chain(carried)))?;
    bounds.into_iter().try_for_each(|bound| p.operands(op, &[bound], ty))?;
    p.typed_operands(op.results(&types), &inits, &types)?;
    p.attr_dict(op)
}

fn print(op: For, ir: &Ir, p: &mut Printer) {
    let (counter, inits) = (op.induction_var(ir), op.inits(ir));
    p.text(if op.is_unsigned(ir) { " unsigned " } else { " " })
        .value(counter)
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
    if ir.ty(counter) != Type::INDEX {
        p.text("  : ").ty(ir.ty(counter));
    }
    p.text(" ").region(ir.region(op, 0), Show::Body).attr_dict(op, &["unsignedCmp"]);
}

fn verify(op: For, ir: &Ir) -> Result {
    let inits = op.inits(ir);
    let results = op.results(ir);
    let args = ir.args(op.body(ir));
    ensure!(
        ir,
        op,
        inits.len() == results.len(),
        "mismatch in number of loop-carried values and defined values"
    );
    let counter = args.first().map(|&counter| ir.ty(counter));
    ensure!(
        ir,
        op,
        counter == Some(ir.ty(op.step(ir))),
        "expected induction variable to be same type as bounds and step"
    );
    ensure!(
        ir,
        op,
        args.len() == results.len() + 1,
        "mismatch in number of basic block args and defined values"
    );
    for (index, result) in results.into_iter().enumerate() {
        for (what, value) in [("iter operand", inits[index]), ("iter region arg", args[index + 1])]
        {
            ensure!(
                ir,
                op,
                ir.ty(value) == ir.ty(result),
                "types mismatch between {index}th {what} and defined value"
            );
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
        let is_start = from == (*self).into();
        let count = self.bounds(ir)[0].trip_count_with(ir, constant);
        let operands = if is_start { ir.operand_group(from, 3) } else { all_operands(ir, from) };
        let enter = Edge::enter(ir.region(*self, 0), operands.clone(), 1);
        let exit = Edge::exit(operands);
        match (is_start, count) {
            (true, Some(0)) | (false, Some(1)) => smallvec![exit],
            (true, Some(_)) => smallvec![enter],
            _ => smallvec![enter, exit],
        }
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
