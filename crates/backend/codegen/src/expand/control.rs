//! Ops that become branches.

use xopt_arith::{Builder, IntPredicate};
use xopt_ir::prelude::*;
use xopt_llvm_dialect::attrs::BlockAddressAttr;
use xopt_llvm_dialect::{
    self as llvm, AtomicBinOp, AtomicOrdering, AtomicRmw, BlockTag, IndirectBr,
};

use crate::image::block_number;
use Sign::{Signed, Unsigned};

/// The address of a block becomes a small number, and a branch to one a switch.
pub(super) fn indirect_branches(ir: &mut Ir) {
    let number = |ir: &Ir, block: Block| {
        ir.ops(block).find_map(|op| ir.cast::<BlockTag>(op)).map(|it| block_number(it.tag(ir)))
    };
    for op in Vec::from_iter(
        ir.walk(ir.root()).filter(|&op| ir.is::<IndirectBr>(op) || ir.is::<llvm::BlockAddress>(op)),
    ) {
        ir.focus(op);
        if let Some(address) = ir.attr(op, "block_addr").and_then(BlockAddressAttr::of) {
            let number = llvm::constant(ir, Type::I64, block_number(address.tag()));
            let pointer = llvm::IntToPtr::build(ir, number, llvm::ptr());
            ir.replace_op(op, pointer);
            continue;
        }
        let case = |(index, block)| {
            Some((Int::new(64, number(ir, block)?), block, ir.successor_operands(op, index)?))
        };
        let cases = Vec::from_iter(ir.successors(op).enumerate().filter_map(case));
        match cases.split_first() {
            Some(((_, first, passed), others)) => {
                let chosen = llvm::PtrToInt::build(ir, ir.operand(op, 0), Type::I64).result(ir);
                llvm::Switch::build(ir, chosen, *first, passed, others);
            }
            None => _ = llvm::Unreachable::build(ir),
        }
        ir.erase_op(op);
    }
    for tag in Vec::from_iter(ir.walk(ir.root()).of_kind::<BlockTag>()) {
        ir.erase_op(tag);
    }
}

fn combine(b: &Builder, kind: AtomicBinOp, old: Value, given: Value) -> Value {
    use AtomicBinOp::*;
    let apply = |operator| b.apply(operator, &[old, given], b.ty(old));
    match kind {
        Xchg => given,
        Add | Fadd => b.add(old, given),
        Sub | Fsub => b.sub(old, given),
        And => b.and(old, given),
        Nand => b.xor(b.and(old, given), -1),
        Or => b.or(old, given),
        Xor => b.xor(old, given),
        Max => b.max(old, given, Signed),
        Min => b.min(old, given, Signed),
        Umax => b.max(old, given, Unsigned),
        Umin => b.min(old, given, Unsigned),
        Fmax => apply(Operator::MaxNum),
        Fmin => apply(Operator::MinNum),
        Fmaximum => apply(Operator::Maximum),
        Fminimum => apply(Operator::Minimum),
        UincWrap => b.select(b.cmp(IntPredicate::Uge, old, given), 0, b.add(old, 1)),
        UdecWrap => b.min(b.sub(old, 1), given, Unsigned),
        UsubCond => b.select(b.cmp(IntPredicate::Uge, old, given), b.sub(old, given), old),
        UsubSat => b.sub(b.max(old, given, Unsigned), given),
    }
}

/// Tries to exchange the old value for the new one, until no other thread has come between.
pub(super) fn atomic_update(ir: &mut Ir, op: AtomicRmw) -> Option<Value> {
    let ty = ir.ty(op.result(ir));
    let bits = if llvm::is_pointer(ty) { ty } else { Type::int(ty.width()?) };
    let [address, given] = [op.address(ir), op.value(ir)];
    let kind = op.bin_op(ir);
    let first = llvm::Load::build(ir, address, bits).result(ir);
    let head = ir.point_block(Point::before(op));
    let tail = ir.split_block(Point::before(op));
    let body = ir.insert_block_after(head, &[bits]);
    ir.at(Point::End(head), |ir| llvm::Br::build(ir, body, &[first]));
    ir.set_cursor(Point::End(body));
    let expected = ir.args(body)[0];
    let b = Builder::new(ir);
    let recast = |value, to| if ty == bits { value } else { b.bitcast(value, to) };
    let old = recast(expected, ty);
    let new = recast(combine(&b, kind, old, given), bits);
    let both = llvm::CmpXchg::build(
        ir,
        address,
        expected,
        new,
        AtomicOrdering::SeqCst,
        AtomicOrdering::SeqCst,
    )
    .result(ir);
    let [found, is_done] =
        [0, 1].map(|field| llvm::ExtractValue::build(ir, both, &[field]).result(ir));
    llvm::CondBr::build(ir, is_done, tail, &[], body, &[found]);
    Some(old)
}
