//! `scf.parallel` and its reductions.

use xopt_ir::prelude::*;
use xopt_ir::{Loop, LoopBounds};

use crate::end_of;

/// A nest of loops whose iterations may run in any order, with a reduction for each result.
///
/// ```mlir
/// %sum = scf.parallel (%i) = (%c0) to (%n) step (%c1) init (%zero) -> f32 { scf.reduce(%x : f32) { ... } }
/// ```
#[op(
    name = "scf.parallel",
    traits(RecursiveEffects, AllocationScope),
    terminator = Reduce,
    parse = parse,
    print = print,
    verify = verify,
    custom_build
)]
pub struct Parallel {
    lower_bounds: Operands<Index>,
    upper_bounds: Operands<Index>,
    steps: Operands<Index>,
    inits: Operands<AnyType>,
    results: Outputs<AnyType>,
    #[name = "region"]
    body: Body,
}

impl Parallel {
    /// Builds one at the cursor. `body` gets the induction variables, and must end by building a [`Reduce`].
    pub fn build(
        ir: &mut Ir,
        lower_bounds: &[Value],
        upper_bounds: &[Value],
        steps: &[Value],
        inits: &[Value],
        body: impl FnOnce(&mut Ir, &[Value]),
    ) -> Parallel {
        let op =
            Parallel::build_bare(ir, lower_bounds, upper_bounds, steps, inits, &ir.types_of(inits));
        ir.build_block(ir.region(op, 0), &ir.types_of(steps), body);
        op
    }

    /// The end of its body.
    pub fn reduce_op(self, ir: &Ir) -> Reduce {
        ir.cast(end_of(ir, self.body(ir))).expect("a verified `scf.parallel` ends in `scf.reduce`")
    }

    /// Moves the body and its reductions to the cursor, as one iteration that starts from the
    /// `running` values, and returns the new ones. The op is left empty, to be erased.
    pub(crate) fn inline_iteration(self, ir: &mut Ir, ivs: &[Value], running: &[Value]) -> Values {
        let reduce = self.reduce_op(ir);
        ir.inline_block(self.body(ir), ir.cursor(), ivs);
        let parts = reduce.reductions(ir).into_iter().zip(running).zip(reduce.values(ir));
        let inline =
            |((block, &running), value)| ir.inline_body(block, ir.cursor(), &[running, value])[0];
        let totals = parts.map(inline).collect();
        ir.erase_op(reduce);
        totals
    }
}

fn parse(p: &mut Parser, op: &mut OpState) -> Result {
    let ivs = p.list("(", ")", Parser::new_value)?;
    for token in ["=", "to", "step"] {
        p.expect(token)?;
        let loc = p.loc();
        let bounds = p.value_list("(", ")")?;
        if bounds.len() != ivs.len() {
            return Err(p.error_at(loc, format_args!("expected {} operands", ivs.len())));
        }
        p.operands(op, &bounds, Type::INDEX)?;
    }
    let inits = if p.eat("init") { p.value_list("(", ")")? } else { Default::default() };
    let types = p.arrow_types()?;
    p.region(op, &Vec::from_iter(ivs.into_iter().map(|name| Argument::new(name, Type::INDEX))))?;
    p.attr_dict(op)?;
    p.typed_operands(op.results(&types), &inits, &types)
}

fn print(op: Parallel, ir: &Ir, p: &mut Printer) {
    p.text(" (").values(ir.args(op.body(ir))).text(") = (").values(&op.lower_bounds(ir));
    p.text(") to (").values(&op.upper_bounds(ir)).text(") step (").values(&op.steps(ir)).text(")");
    if !op.inits(ir).is_empty() {
        p.text(" init (").values(&op.inits(ir)).text(")");
    }
    p.arrow_types(&ir.result_types(op))
        .text(" ")
        .region(ir.region(op, 0), Show::BodyAndTerminator)
        .attr_dict(op, &[]);
}

fn verify(op: Parallel, ir: &Ir) -> Result {
    let steps = op.steps(ir);
    let ivs = ir.args(op.body(ir));
    let rank = steps.len();
    ensure!(
        ir,
        op,
        rank > 0,
        "needs at least one tuple element for lowerBound, upperBound and step"
    );
    let ranks_agree = op.lower_bounds(ir).len() == rank && op.upper_bounds(ir).len() == rank;
    ensure!(ir, op, ranks_agree, "expects as many lower bounds and upper bounds as steps");
    let ascends = steps.iter().all(|&step| ir.const_i64(step).is_none_or(|step| step > 0));
    ensure!(ir, op, ascends, "constant step operand must be positive");
    let found = ivs.len();
    ensure!(
        ir,
        op,
        found == rank,
        "expects the same number of induction variables: {found} as bound and step values: {rank}"
    );
    let are_indices = ivs.iter().all(|&iv| ir.ty(iv) == Type::INDEX);
    ensure!(
        ir,
        op,
        are_indices,
        "expects arguments for the induction variable to be of index type"
    );

    let reduce = op.reduce_op(ir);
    let results = ir.result_types(op);
    let inits = ir.types_of(&op.inits(ir));
    let count = results.len();
    let reductions = ir.regions(reduce).len();
    ensure!(
        ir,
        op,
        count == reductions,
        "expects number of results: {count} to be the same as number of reductions: {reductions}"
    );
    ensure!(
        ir,
        op,
        count == inits.len(),
        "expects number of results: {count} to be the same as number of initial values: {}",
        inits.len()
    );
    for (index, (given, wanted)) in ir.operand_types(reduce).iter().zip(&results).enumerate() {
        ensure!(
            ir,
            reduce,
            given == wanted,
            "expects type of {index}-th reduction operand: '{given}' to be the same as the {index}-th result type: '{wanted}'"
        );
    }
    ensure!(ir, op, inits == results, "expects each initial value to have the type of its result");
    Ok(())
}

#[interface]
impl Loop for Parallel {
    fn bounds(&self, ir: &Ir) -> SmallVec<[LoopBounds; 1]> {
        let [lower, upper, steps] = [self.lower_bounds(ir), self.upper_bounds(ir), self.steps(ir)];
        let ivs = ir.args(self.body(ir)).iter().enumerate();
        ivs.map(|(dim, &iv)| LoopBounds::new(iv, lower[dim], upper[dim], steps[dim])).collect()
    }

    fn is_parallel(&self, _: &Ir) -> bool {
        true
    }
}

/// Ends a [`Parallel`] body with a value for each result, and a region that combines two such.
#[op(
    name = "scf.reduce",
    traits(Terminator, RecursiveEffects),
    parents(Parallel),
    format = "(`(` $values^ `:` type($values) `)`)? $reductions attr-dict",
    verify = verify_reduce,
    custom_build
)]
pub struct Reduce {
    values: Operands<AnyType>,
    reductions: Bodies,
}

impl Reduce {
    /// Builds one at the cursor. `combine` gets the number of a reduction and its two operands.
    pub fn build(
        ir: &mut Ir,
        values: &[Value],
        mut combine: impl FnMut(&mut Ir, usize, Value, Value) -> Value,
    ) -> Reduce {
        let op = Reduce::build_bare(ir, values, values.len());
        for (index, &value) in values.iter().enumerate() {
            ir.build_block(ir.region(op, index), &[ir.ty(value); 2], |ir, args| {
                let combined = combine(ir, index, args[0], args[1]);
                ReduceReturn::build(ir, combined);
            });
        }
        op
    }
}

fn verify_reduce(op: Reduce, ir: &Ir) -> Result {
    let blocks = op.reductions(ir);
    let types = ir.operand_types(op);
    let (found, wanted) = (blocks.len(), types.len());
    ensure!(
        ir,
        op,
        found == wanted,
        "expects number of reduction regions: {found} to be the same as number of reduction operands: {wanted}"
    );
    for (index, (block, ty)) in blocks.into_iter().zip(types).enumerate() {
        ensure!(ir, op, ir.first_op(block).is_some(), "{index}-th reduction has an empty body");
        let takes_two = *ir.types_of(ir.args(block)) == [ty, ty];
        ensure!(
            ir,
            op,
            takes_two,
            "expected two block arguments with type '{ty}' in the {index}-th reduction region"
        );
        let returns = ir.is::<ReduceReturn>(end_of(ir, block));
        ensure!(
            ir,
            op,
            returns,
            "reduction bodies must be terminated with an 'scf.reduce.return' op"
        );
    }
    Ok(())
}

/// Ends a region of a [`Reduce`]: `scf.reduce.return %sum : f32`.
#[op(
    name = "scf.reduce.return",
    traits(Pure, Terminator),
    parents(Reduce),
    format = "$value attr-dict `:` type($value)",
    verify = verify_return
)]
pub struct ReduceReturn {
    value: Operand<AnyType>,
}

fn verify_return(op: ReduceReturn, ir: &Ir) -> Result {
    let input = ir.parent_block(op).and_then(|block| ir.args(block).first().map(|&arg| ir.ty(arg)));
    let Some(wanted) = input else { return Ok(()) };
    let agrees = ir.ty(op.value(ir)) == wanted;
    ensure!(ir, op, agrees, "must have type '{wanted}' (the type of the reduction inputs)");
    Ok(())
}
