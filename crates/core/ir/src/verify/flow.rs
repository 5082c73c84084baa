//! Checks that what is passed along a branch or into a region suits what receives it.

use crate::{Branch, Diagnostic, Ir, Op, RegionFlow, Result, ensure};

pub(super) fn verify_successors(ir: &Ir, op: Op) -> Result {
    if ir.successors(op).len() == 0 {
        return Ok(());
    }
    let error = |text: std::fmt::Arguments<'_>| Err(Diagnostic::error(ir.loc(op), text));
    if ir.next_op(op).is_some() {
        return error(format_args!(
            "operation with block successors must terminate its parent block"
        ));
    }
    let is_local =
        ir.successors(op).all(|block| Some(ir.block_region(block)) == ir.parent_region(op));
    ensure!(ir, op, is_local, "branching to block of a different region");
    let Some(branch) = ir.interface::<dyn Branch>(op) else { return Ok(()) };
    for (index, block) in ir.successors(op).enumerate() {
        let passed = branch.forwarded(ir, index);
        let args = ir.args(block);
        if passed.len() != args.len() {
            let (given, wanted) = (passed.len(), args.len());
            return error(format_args!(
                "branch has {given} operands for successor #{index}, but target block has {wanted}"
            ));
        }
        if let Some(arg) =
            passed.zip(args).position(|(from, &to)| ir.ty(ir.operand(op, from)) != ir.ty(to))
        {
            return error(format_args!(
                "type mismatch for bb argument #{arg} of successor #{index}"
            ));
        }
    }
    Ok(())
}

pub(super) fn verify_regions(ir: &Ir, op: Op) -> Result {
    let Some(flow) = ir.interface::<dyn RegionFlow>(op) else { return Ok(()) };
    let exits = ir.region_exits(op).filter(|&exit| ir.name(exit).is_registered());
    for from in std::iter::once(op).chain(exits) {
        for edge in flow.edges(ir, from, &|_| None) {
            let inputs = edge.inputs(ir, op);
            let along = || {
                let source = if from == op {
                    "parent".into()
                } else {
                    format!("Operation {}", ir.name(from))
                };
                let target = edge
                    .to
                    .map_or("parent".into(), |it| format!("Region #{}", ir.region_index(it)));
                format!("along control flow edge from {source} to {target}")
            };
            let given = edge.operands.len();
            let wanted = inputs.len();
            ensure!(
                ir,
                op,
                given == wanted,
                "{}: region branch point has {given} operands, but region successor needs {wanted} inputs",
                along()
            );
            for (index, (operand, input)) in edge.operands.clone().zip(inputs).enumerate() {
                let given = ir.ty(ir.operand(from, operand));
                let wanted = ir.ty(input);
                ensure!(
                    ir,
                    op,
                    given == wanted,
                    "{}: successor operand type #{index} '{given}' should match successor input type \
                     #{index} '{wanted}'",
                    along()
                );
            }
        }
    }
    Ok(())
}
