//! `cf` and `ub`.

use xopt_cf as cf;
use xopt_ir::prelude::*;
use xopt_ir::{Branch, UnrealizedCast};
use xopt_llvm_dialect as llvm;
use xopt_pass::Conversion;

use crate::builder::{Builder, rule};

pub(crate) fn cf_rules(conversion: Conversion) -> Conversion {
    conversion.rule(rule(assert)).rule(rule(jump)).rule(rule(choose)).rule(rule(switch))
}

pub(crate) fn ub_rules(conversion: Conversion) -> Conversion {
    conversion
        .rule(rule(|_: xopt_ub::Poison, b| Ok(b.emit::<llvm::Poison>(&[], b.result_type()))))
        .rule(rule(|_: xopt_ub::Unreachable, b| Ok(llvm::Unreachable::build(b))))
}

pub(crate) fn assert(op: cf::Assert, b: &mut Builder) -> Result<(), String> {
    b.check_may_branch()?;
    let puts = b
        .callee("puts", &[llvm::ptr()], None)
        .or_else(|_| b.callee("puts", &[llvm::ptr()], Some(Type::I32)))?;
    let abort = b.callee("abort", &[], None)?;
    let condition = op.condition(b);
    let head = b.point_block(b.cursor());
    let rest = b.split_block(Point::before(op));
    let region = b.block_region(head);
    let failure = b.append_block(region, &[]);
    b.set_cursor(Point::End(head));
    llvm::CondBr::build(b, condition, rest, &[], failure, &[]);
    b.set_cursor(Point::End(failure));
    let message = b.string("assert_msg", op.msg(b).as_bytes());
    b.call(puts, &[message]);
    b.call(abort, &[]);
    llvm::Unreachable::build(b);
    Ok(())
}

fn jump(op: cf::Br, b: &mut Builder) -> Result<(), String> {
    lower_successors(b)?;
    let dest = op.dest(b);
    let operands = op.operands(b);
    let new = llvm::Br::build(b, dest, &operands);
    inherit_attrs(new.into(), b);
    Ok(())
}

fn choose(op: cf::CondBr, b: &mut Builder) -> Result<(), String> {
    lower_successors(b)?;
    let ir = &mut *b.ir;
    let yes = op.true_operands(ir);
    let no = op.false_operands(ir);
    let new =
        llvm::CondBr::build(ir, op.condition(ir), op.true_dest(ir), &yes, op.false_dest(ir), &no);
    inherit_attrs(new.into(), b);
    Ok(())
}

fn switch(op: cf::Switch, b: &mut Builder) -> Result<(), String> {
    lower_successors(b)?;
    let flag = b.lowered(op.flag(b));
    // Of equal cases the first counts, and LLVM allows no other.
    let mut seen = std::collections::HashSet::new();
    let distinct = op.cases(b).into_iter().filter(|it| seen.insert(it.value.clone()));
    let cases = Vec::from_iter(distinct.map(|it| (it.value, it.dest, it.operands)));
    let default = op.default_dest(b);
    let operands = op.default_operands(b);
    llvm::Switch::build(b, flag, default, &operands, &cases);
    Ok(())
}

/// A `loop_annotation` is discardable on the old op, and inherent on the new one.
fn inherit_attrs(new: Op, b: &mut Builder) {
    for &(name, value) in b.discardable_attrs(b.op) {
        b.set_attr(new, name, value);
    }
    if let Some(weights) = b.attr(b.op, "branch_weights") {
        b.set_attr(new, "branch_weights", weights);
    }
}

/// Changes the types of the arguments of the op's successors, and of what every branch passes to them.
fn lower_successors(b: &mut Builder) -> Result<(), String> {
    let is_old = |b: &Builder, block: Block| {
        b.args(block).iter().any(|&it| b.lowered_type(b.ty(it)) != b.ty(it))
    };
    let blocks = Vec::from_iter(b.successors(b.op).filter(|&it| is_old(b, it)));
    let mut edges = blocks.iter().flat_map(|&block| b.block_uses(block));
    if edges.any(|edge| !b.name(edge.op).implements::<dyn Branch>()) {
        return Err("an op that is not known as a branch also leads to its successor".into());
    }
    drop(edges);
    for block in blocks {
        for (position, arg) in Values::from_slice(b.args(block)).into_iter().enumerate() {
            let ty = b.lowered_type(b.ty(arg));
            if ty != b.ty(arg) {
                retype_argument(b, block, position, ty);
            }
        }
    }
    Ok(())
}

/// The casts on both sides go as the ops beyond them are converted.
fn retype_argument(ir: &mut Ir, block: Block, position: usize, ty: Type) {
    let arg = ir.args(block)[position];
    let old_type = ir.ty(arg);
    ir.set_type(arg, ty);
    let old = ir.at(Point::Start(block), |ir| UnrealizedCast::build(ir, &[arg], &[old_type]));
    ir.replace_uses_if(arg, ir.result(old, 0), |_, it| it.op != old.into());
    for Use { op, index } in Vec::from_iter(ir.block_uses(block)) {
        let Some(branch) = ir.interface::<dyn Branch>(op) else { continue };
        let operand = branch.forwarded(ir, index).start + position;
        let new = ir.at(Point::Before(op), |ir| {
            UnrealizedCast::build(ir, &[ir.operand(op, operand)], &[ty])
        });
        ir.set_operand(op, operand, ir.result(new, 0));
    }
}
