//! Branches.

use cranelift_codegen::ir::{self as clif, BlockArg, InstBuilder, TrapCode};
use xopt_ir::prelude::*;
use xopt_llvm_dialect as llvm;

use super::Translator;

pub(super) fn block_args(values: &[clif::Value]) -> Vec<BlockArg> {
    values.iter().copied().map(BlockArg::Value).collect()
}

impl Translator<'_> {
    fn edge(&self, op: Op, index: usize) -> (clif::Block, Vec<BlockArg>) {
        let block = self.ir.successor(op, index);
        // To find the operands of one case takes time for each case before it.
        let passed = if self.ir.args(block).is_empty() {
            None
        } else {
            self.ir.successor_operands(op, index)
        };
        (self.blocks[&block], block_args(&self.parts_of(passed.unwrap_or_default())))
    }

    pub(super) fn terminator(&mut self, op: Op) -> Option<()> {
        let ir = self.ir;
        if ir.is::<llvm::Br>(op) {
            let (block, args) = self.edge(op, 0);
            self.b.ins().jump(block, &args);
        } else if let Some(branch) = ir.cast::<llvm::CondBr>(op) {
            let [(yes, yes_args), (no, no_args)] = [0, 1].map(|index| self.edge(op, index));
            self.b.ins().brif(self.values[&branch.condition(ir)][0], yes, &yes_args, no, &no_args);
        } else if let Some(switch) = ir.cast(op) {
            self.switch(switch)?;
        } else if let Some(leave) = ir.cast::<llvm::Return>(op) {
            self.leave(leave.value(ir))?;
        } else {
            ir.cast::<llvm::Unreachable>(op)?;
            self.b.ins().trap(TrapCode::unwrap_user(1));
        }
        Some(())
    }

    /// The targets of Cranelift's switch take no arguments, so each edge gets a block.
    fn switch(&mut self, op: llvm::Switch) -> Option<()> {
        let edges = Vec::from_iter(self.ir.successors(op).map(|_| self.b.create_block()));
        let mut switch = cranelift_frontend::Switch::new();
        for (value, &edge) in op.values(self.ir).zip(&edges[1..]) {
            let value = value.resize(128, Sign::Unsigned).to_i128(Sign::Signed)? as u128;
            if !switch.entries().contains_key(&value) {
                switch.set_entry(value, edge);
            }
        }
        let flag = self.values[&op.value(self.ir)][0];
        switch.emit(&mut self.b, flag, edges[0]);
        for (index, edge) in edges.into_iter().enumerate() {
            let (block, args) = self.edge(op.into(), index);
            self.b.switch_to_block(edge);
            self.b.ins().jump(block, &args);
        }
        Some(())
    }
}
