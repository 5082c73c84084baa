//! `--sccp` and `--int-range-optimizations`: replace the values that a dataflow analysis pins down.

use xopt_ir::prelude::*;

use crate::prelude::*;
use crate::rewrite::{Constants, FoldBudget};
use crate::{Dataflow, Domain, IntRanges};

/// A value's constant, with the op whose dialect can build it, or `None` if it varies.
#[derive(Default)]
struct Constness(FoldBudget);

impl Domain for Constness {
    type Fact = Option<(Attr, OpName)>;

    fn unknown(&self, _: Type) -> Self::Fact {
        None
    }

    fn join(&self, a: &Self::Fact, b: &Self::Fact) -> Self::Fact {
        a.filter(|a| b.is_some_and(|b| a.0 == b.0))
    }

    fn transfer(
        &self,
        ir: &Ir,
        op: Op,
        operands: &[Self::Fact],
    ) -> Option<SmallVec<[Self::Fact; 1]>> {
        let name = ir.name(op);
        if name.has_trait(Trait::ConstantLike) {
            return Some(smallvec![Some((ir.constant(ir.result(op, 0))?, name))]);
        }
        let known = ir
            .operands(op)
            .zip(operands)
            .filter_map(|(value, fact)| Some((value, fact.as_ref()?.0)));
        let known: SmallVec<[(Value, Attr); 3]> = known.collect();
        let folded = self.0.fold(known.iter().map(|it| it.1), || ir.fold_assuming(op, &known))?;
        let (Fold::Replace(results), _) = folded else {
            return None;
        };
        let fact = |result| match result {
            Folded::Constant(value) => Some((value, name)),
            Folded::Value(value) => {
                operands[ir.operands(op).position(|operand| operand == value)?]
            }
        };
        Some(results.into_iter().map(fact).collect())
    }

    fn constant(&self, fact: &Self::Fact, _: Type) -> Option<Attr> {
        fact.map(|fact| fact.0)
    }
}

/// Every block in an op, at any depth.
fn all_blocks(ir: &Ir, root: Op) -> Vec<Block> {
    ir.walk(root).flat_map(|op| ir.regions(op)).flat_map(|&region| ir.blocks(region)).collect()
}

/// Puts a constant in the place of each value that `known` has one for, and erases the ops that
/// only computed those. `known` also gets the op that defines the value, or holds its block.
fn substitute(
    ir: &mut Ir,
    root: Op,
    known: impl Fn(&Ir, Value, Op) -> Option<(Attr, OpName)>,
) -> usize {
    let mut constants = Constants::new(root);
    let mut replaced = 0;
    let mut spent = Vec::new();
    let blocks: Vec<(Block, Vec<Op>)> =
        all_blocks(ir, root).into_iter().map(|it| (it, ir.ops(it).collect())).collect();
    for (block, ops) in blocks {
        let args = ir.args(block).iter().map(|&arg| (arg, ir.block_owner(block)));
        let results = ops.iter().flat_map(|&op| ir.results(op).map(move |result| (result, op)));
        let found: Vec<_> = args
            .chain(results)
            .filter_map(|(value, op)| Some((value, op, known(ir, value, op)?)))
            .collect();
        for (value, op, (constant, like)) in found {
            spent.extend(ir.defining_op(value));
            ir.set_cursor_loc(ir.loc(op));
            if let Some(new) = ir
                .is_used(value)
                .then(|| constants.get(ir, block, like, constant, ir.ty(value)))
                .flatten()
            {
                replaced += usize::from(ir.constant(value).is_none());
                ir.replace_all_uses(value, new);
                spent.extend(ir.defining_op(new));
            }
        }
    }
    for op in spent.into_iter().rev() {
        if ir.contains(op) && ir.is_dead(op) {
            ir.erase_op(op);
        }
    }
    replaced
}

/// Propagates constants along the branches, regions and calls that can run.
#[pass(name = "sccp", title = "SCCP")]
fn sccp(root: Op, ir: &mut Ir, cx: &mut PassCx) -> Result {
    let flow = Dataflow::solve(&Constness::default(), ir, root);
    cx.count("num-replaced", substitute(ir, root, |_, value, _| *flow.fact(value)?));
    Ok(())
}

/// Replaces the integers that their ranges pin down, then folds.
#[pass(name = "int-range-optimizations", title = "ArithIntRangeOpts")]
fn int_range_optimizations(root: Op, ir: &mut Ir, cx: &mut PassCx) -> Result {
    let flow = Dataflow::solve(&IntRanges, ir, root);
    let equal_operand = |op: Op| {
        if !IntRanges::understands(ir, op) {
            return None;
        }
        let ranges: Option<Vec<_>> =
            ir.operands(op).map(|operand| flow.fact(operand).cloned()).collect();
        let operand = IntRanges::equal_operand(ir, op, &ranges?)?;
        Some((op, ir.operands(op).position(|it| it == operand)?))
    };
    for (op, index) in ir.walk(root).skip(1).filter_map(equal_operand).collect::<Vec<_>>() {
        ir.replace_all_uses(ir.result(op, 0), ir.operand(op, index));
    }
    // A function has no way to build an integer, but the ops that use its arguments may.
    let builder = |ir: &Ir, value: Value, op: Op| {
        let mut near = std::iter::once(op).chain(ir.users(value));
        ir.name(near.find(|&it| IntRanges::understands(ir, it)).unwrap_or(op))
    };
    let known = |ir: &Ir, value, op| {
        Some((IntRanges.constant(flow.fact(value)?, ir.ty(value))?, builder(ir, value, op)))
    };
    cx.count("num-replaced", substitute(ir, root, known));
    fold_everywhere(ir)
}

fn fold_everywhere(ir: &mut Ir) -> Result {
    Diagnostic::collect(
        ir.for_each_isolated(&ir.isolated_children(ir.root()), |ir, _| fold_everywhere(ir)),
    )?;
    Rewrite::new(&[]).run(ir, ir.root()).map(drop)
}
