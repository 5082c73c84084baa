//! Branches, calls and returns.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, BlockArg, InstBuilder};
use xopt_cf::{Br, CondBr, Switch};
use xopt_ir::prelude::*;
use xopt_ir::{Call, Callee};
use xopt_native::refusal;

use super::{Parts, Translator};
use crate::runtime::{Context, Request};
use crate::utility::to_slot;

pub(super) fn block_args(values: &[clif::Value]) -> Vec<BlockArg> {
    values.iter().copied().map(BlockArg::Value).collect()
}

impl Translator<'_, '_> {
    fn edges(&self, op: Op) -> Vec<(clif::Block, Vec<BlockArg>)> {
        let edge = |(block, passed): (Block, Values)| {
            (self.blocks[&block], block_args(&self.parts_of(passed)))
        };
        xopt_native::edges(self.ir, op).into_iter().map(edge).collect()
    }

    pub(super) fn terminator(&mut self, op: Op) -> Result {
        let ir = self.ir;
        let operands = self.parts_of(ir.operands(op));
        if ir.is::<Br>(op) {
            let (block, args) = &self.edges(op)[0];
            self.b.ins().jump(*block, args);
        } else if ir.is::<CondBr>(op) {
            let [(yes, yes_args), (no, no_args)] = &self.edges(op)[..] else { unreachable!() };
            self.b.ins().brif(operands[0], *yes, yes_args, *no, no_args);
        } else if let Some(switch) = ir.cast(op) {
            self.switch(switch, operands[0]);
        } else if ir.is::<xopt_func::Return>(op) {
            if let Some(mark) = self.stack_mark {
                self.request(op, Request::StackRestore, &[mark], &[]);
            }
            self.b.ins().return_(&operands);
        } else if ir.is::<xopt_ub::Unreachable>(op) {
            self.fail(op, Request::Fail("has undefined behavior: it is reached"), &[]);
        } else {
            return Err(refusal(ir, op, "no lowering has replaced it"));
        }
        Ok(())
    }

    /// The targets of Cranelift's switch take no arguments, so each edge gets a block.
    fn switch(&mut self, op: Switch, flag: clif::Value) {
        let edges = Vec::from_iter(self.ir.successors(op).map(|_| self.b.create_block()));
        let mut switch = cranelift_frontend::Switch::new();
        for (case, &edge) in op.cases(self.ir).into_iter().zip(&edges[1..]) {
            let value = to_slot(&case.value.into());
            if !switch.entries().contains_key(&value) {
                switch.set_entry(value, edge);
            }
        }
        switch.emit(&mut self.b, flag, edges[0]);
        for (edge, (block, args)) in edges.into_iter().zip(self.edges(op.into())) {
            self.b.switch_to_block(edge);
            self.b.ins().jump(block, &args);
        }
    }

    pub(super) fn call(&mut self, op: Op, call: &dyn Call) -> Parts {
        let ir = self.ir;
        let mut args = self.parts_of(ir.operand_slice(op, call.arguments(ir)));
        args.insert(0, self.context);
        let instruction = match call.callee(ir) {
            Callee::Symbol(name) => {
                let callee =
                    self.function_ref(SymbolRef::from_attr(name).expect("a call names one symbol"));
                self.b.ins().call(callee, &args)
            }
            Callee::Value(callee) => {
                let address = self.values[&callee][0];
                let null = self.word(0);
                let is_poison = self.b.ins().icmp(IntCC::Equal, address, null);
                let fault = Request::Fail("has undefined behavior: it depends on poison");
                self.fail_if(is_poison, op, fault, &[]);
                let signature = self.b.import_signature(self.linker.signature(ir.ty(callee)));
                self.b.ins().call_indirect(signature, address, &args)
            }
        };
        let results = Parts::from_slice(self.b.inst_results(instruction));
        let has_failed = self.context_field(offset_of!(Context, has_failed));
        self.fail_if(has_failed, op, Request::Unwind, &[]);
        results
    }
}
