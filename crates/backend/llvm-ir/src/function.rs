//! A function: its head, its blocks, and the phis that stand for their arguments.

use rustc_hash::{FxHashMap, FxHashSet};
use xopt_ir::prelude::*;
use xopt_llvm_dialect::{Func, IndirectBr};

use crate::constants::Tags;
use crate::instructions::Body;
use crate::lines::Subprogram;
use crate::text::Text;

/// With `subprogram`, it has line tables, and that is the number of its node.
pub(crate) fn write(
    ir: &Ir,
    func: Func,
    tags: &Tags,
    subprogram: Option<usize>,
    text: &mut Text,
) -> Result {
    let name = func.sym_name(ir);
    let blocks = Vec::from_iter(ir.blocks(func.body(ir)));
    text.text("\n");
    if blocks.is_empty() {
        write_head(ir, func, false, text.text("declare"));
        text.text("\n");
        return Ok(());
    }
    if name.as_bytes().starts_with(b"llvm.") {
        text.fail("names that begin with 'llvm.' are reserved");
    }
    let scope = subprogram.map(|number| Subprogram::write(number, name, ir.loc(func), text));
    write_head(ir, func, true, text.text("define"));
    if let Some(scope) = scope {
        text.text(" !dbg !").number(scope.number);
    }
    if let Some(count) = func.function_entry_count(ir) {
        text.text(" !prof !{!\"function_entry_count\", i64 ").number(count).text("}");
    }
    text.text(" {\n").check(ir, func)?;

    let defined = blocks.iter().flat_map(|&block| {
        let computed = ir.ops(block).filter(|&op| !Body::is_constant(ir, op));
        ir.args(block).iter().copied().chain(computed.flat_map(|op| ir.results(op)))
    });
    let mut body = Body {
        ir,
        tags,
        text,
        scope,
        values: defined.zip(0..).collect(),
        blocks: blocks.iter().copied().zip(0..).collect(),
        detours: detours(ir, &blocks),
    };
    blocks.iter().try_for_each(|&block| write_block(block, &mut body))?;
    text.text("}\n");
    Ok(())
}

fn write_head(ir: &Ir, func: Func, is_defined: bool, text: &mut Text) {
    let ty = func.function_type(ir);
    text.linkage(func.linkage(ir), func.dso_local(ir), func.visibility(ir))
        .convention(func.convention(ir));
    text.parameter_attributes(func.res_attrs(ir), 0)
        .text(" ")
        .ty(ty.returned())
        .text(" ")
        .symbol(func.sym_name(ir));
    text.text("(").separated(ty.params().into_iter().enumerate(), |text, (index, ty)| {
        text.ty(ty).parameter_attributes(func.arg_attrs(ir), index);
        if is_defined {
            text.text(" %v").number(index);
        }
    });
    text.ellipsis(ty).text(")").unnamed_addr(func.unnamed_addr(ir)).function_attributes(ir, func);
    text.placement(
        " ",
        func.section(ir),
        func.comdat(ir).filter(|_| is_defined),
        func.alignment(ir),
    );
    if let Some(collector) = func.garbage_collector(ir) {
        text.text(" gc ").string(collector);
    }
    if is_defined && let Some(personality) = func.personality(ir) {
        text.text(" personality ptr ").symbol(personality);
    }
}

/// A phi has one value for each predecessor. So where a branch goes to one block in several ways, those that
/// pass other values than the first go through a block of their own.
fn detours(ir: &Ir, blocks: &[Block]) -> FxHashSet<(Op, usize)> {
    let mut found = FxHashSet::default();
    let mut first = FxHashMap::default();
    for branch in blocks.iter().filter_map(|&block| ir.terminator(block)) {
        for (index, dest) in
            ir.successors(branch).enumerate().filter(|it| !ir.args(it.1).is_empty())
        {
            let earlier = *first.entry((branch, dest)).or_insert(index);
            if earlier != index
                && ir.successor_operands(branch, earlier) != ir.successor_operands(branch, index)
            {
                found.insert((branch, index));
            }
        }
    }
    found
}

fn write_phis(block: Block, body: &mut Body) {
    let ir = body.ir;
    let mut edges = Vec::from_iter(ir.block_uses(block).map(|edge| {
        let from = ir.parent_block(edge.op).map_or(0, |from| body.blocks[&from]);
        (from, edge.index, edge.op, ir.successor_operands(edge.op, edge.index).unwrap_or_default())
    }));
    edges.sort_by_key(|edge| (edge.0, edge.1));
    for (position, &arg) in ir.args(block).iter().enumerate() {
        body.text("  ")
            .value(arg)
            .text(if edges.is_empty() { " = freeze " } else { " = phi " })
            .ty(ir.ty(arg));
        for (count, (from, index, branch, passed)) in edges.iter().enumerate() {
            let Some(&passed) = passed.get(position) else {
                return body.text.fail("a branch of another dialect leads here");
            };
            body.text(if count > 0 { ", [" } else { " [" })
                .value(passed)
                .text(", %b")
                .text
                .number(*from);
            if body.detours.contains(&(*branch, *index)) {
                body.text.text(".").number(*index);
            }
            body.text("]");
        }
        body.text(if edges.is_empty() { " poison\n" } else { "\n" });
    }
}

fn write_block(block: Block, body: &mut Body) -> Result {
    let ir = body.ir;
    let number = body.blocks[&block];
    body.text.text("b").number(number).text(":\n");
    if number > 0 && !ir.args(block).is_empty() {
        write_phis(block, body);
    }
    for op in ir.ops(block) {
        body.instruction(op);
        body.text.check(ir, op)?;
    }
    let Some(branch) = ir.terminator(block).filter(|_| !body.detours.is_empty()) else {
        return Ok(());
    };
    for (index, dest) in ir.successors(branch).enumerate() {
        if body.detours.contains(&(branch, index)) {
            ensure!(
                ir,
                branch,
                !ir.is::<IndirectBr>(branch),
                "cannot be written as LLVM IR: it passes two sets of values to one block"
            );
            body.text.text("b").number(number).text(".").number(index);
            body.text.text(":\n  br label %b").number(body.blocks[&dest]).text("\n");
        }
    }
    Ok(())
}
