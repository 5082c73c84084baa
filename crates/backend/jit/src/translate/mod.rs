//! One function, as Cranelift's IR.

mod arithmetic;
mod control;
mod lanes;
mod linker;
mod memory;

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{
    self as clif, InstBuilder, MemFlagsData, StackSlotData, StackSlotKind,
};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_module::Module;
use rustc_hash::FxHashMap;
use xopt_func::Func;
use xopt_ir::prelude::*;
use xopt_native::refusal;

use crate::machine_code::{Slot, service};
use crate::runtime::{Context, Request};
use lanes::Shape;
pub(crate) use linker::Linker;

const SLOT_BYTES: usize = size_of::<Slot>();

/// The registers that hold a value, or one for each lane.
type Parts = SmallVec<[clif::Value; 2]>;

pub(crate) enum Body {
    /// The function's own code.
    Own,
    /// Calls the function with arguments from slots, and puts the results there.
    Entry,
}

struct Translator<'a, 'm> {
    ir: &'m Ir,
    linker: &'a mut Linker<'m>,
    b: FunctionBuilder<'a>,
    context: clif::Value,
    values: FxHashMap<Value, Parts>,
    blocks: FxHashMap<Block, clif::Block>,
    /// Where values go to and from the runtime.
    slots: clif::StackSlot,
    /// Returns at once, after a failure.
    escape: clif::Block,
    /// The top of the runtime's stack buffers at the start, if the function makes any.
    stack_mark: Option<clif::Value>,
    /// The stack buffers that are part of the frame.
    framed: FxHashMap<Op, clif::StackSlot>,
}

pub(crate) fn function(
    linker: &mut Linker<'_>,
    code: &mut clif::Function,
    func: Func,
    body: Body,
) -> Result {
    let mut scratch = FunctionBuilderContext::new();
    let config = linker.module.target_config();
    let mut b = FunctionBuilder::new(code, &mut scratch);
    let start = b.create_block();
    let escape = b.create_block();
    b.append_block_params_for_function_params(start);
    b.switch_to_block(start);
    let params = Parts::from_slice(b.block_params(start));
    let slots = b.create_sized_stack_slot(StackSlotData::new(StackSlotKind::ExplicitSlot, 0, 4));
    let mut it = Translator {
        ir: linker.ir,
        linker,
        b,
        context: params[0],
        values: FxHashMap::default(),
        blocks: FxHashMap::default(),
        slots,
        escape,
        stack_mark: None,
        framed: FxHashMap::default(),
    };
    match body {
        Body::Own => it.own_body(func, &params[1..])?,
        Body::Entry => it.entry(func, params[1]),
    }
    it.b.set_cold_block(escape);
    it.b.switch_to_block(escape);
    let results = if let Body::Own = body { func.signature(it.ir).1 } else { &[] };
    let nothing = Vec::from_iter(results.iter().flat_map(|&ty| it.constant(ty, |_| 0)));
    it.b.ins().return_(&nothing);
    it.b.seal_all_blocks();
    it.b.finalize(config);
    Ok(())
}

impl Translator<'_, '_> {
    fn entry(&mut self, func: Func, slots: clif::Value) {
        let (inputs, results) = func.signature(self.ir);
        let mut args = vec![self.context];
        let mut offsets = (0..).step_by(SLOT_BYTES);
        for shape in inputs.iter().map(|&ty| Shape::of(ty)) {
            let load =
                |offset| self.b.ins().load(shape.lane, MemFlagsData::trusted(), slots, offset);
            let lanes: Parts = offsets.by_ref().take(shape.count).map(load).collect();
            args.extend(self.pack(shape, &lanes));
        }
        let callee = self.function_ref(func.sym_name(self.ir));
        let call = self.b.ins().call(callee, &args);
        let returned = self.b.inst_results(call).to_vec();
        let mut offsets = (0..).step_by(SLOT_BYTES);
        let mut rest = &returned[..];
        for shape in results.iter().map(|&ty| Shape::of(ty)) {
            let parts = rest.split_off(..shape.parts().len()).unwrap_or_default();
            for (lane, offset) in self.unpack(shape, parts).into_iter().zip(&mut offsets) {
                self.b.ins().store(MemFlagsData::trusted(), lane, slots, offset);
            }
        }
        self.b.ins().return_(&[]);
    }

    fn own_body(&mut self, func: Func, args: &[clif::Value]) -> Result {
        let ir = self.ir;
        let Some(body) = ir.function_body(func) else {
            match self.linker.utilities.get(&func.sym_name(ir)) {
                Some(&utility) => {
                    let results = Vec::from_iter(
                        func.signature(ir).1.iter().flat_map(|&ty| Shape::of(ty).parts()),
                    );
                    let results = self.checked_request(
                        func.into(),
                        Request::Utility(utility),
                        args,
                        &results,
                    );
                    self.b.ins().return_(&results);
                }
                None => {
                    self.fail(func.into(), Request::Fail("is called, but is only declared"), &[])
                }
            }
            return Ok(());
        };
        let floor = self.context_field(offset_of!(Context, stack_floor));
        let top = self.b.ins().get_stack_pointer(I64);
        let is_full = self.b.ins().icmp(IntCC::UnsignedLessThan, top, floor);
        self.fail_if(is_full, func.into(), Request::Fail("is called with no stack left"), &[]);
        self.plan_stack(func, body);

        // A value is defined before it is used in this order, and unreachable blocks are left out.
        let order = Vec::from_iter(xopt_ir::DominatorTree::new(ir, body).blocks());
        for &block in &order {
            let new = self.b.create_block();
            for &arg in ir.args(block) {
                let parts = self.shape(arg).parts().map(|ty| self.b.append_block_param(new, ty));
                self.values.insert(arg, parts.collect());
            }
            self.blocks.insert(block, new);
        }
        self.b.ins().jump(self.blocks[&order[0]], &control::block_args(args));
        order.into_iter().try_for_each(|block| {
            self.b.switch_to_block(self.blocks[&block]);
            ir.ops(block).try_for_each(|op| self.op(op))
        })
    }

    fn op(&mut self, op: Op) -> Result {
        let ir = self.ir;
        let parts = if ir.has_trait(op, Trait::Terminator) {
            return self.terminator(op);
        } else if ir.has_trait(op, Trait::ConstantLike) {
            self.constant_op(op)?
        } else if ir.name(op).can_evaluate() {
            self.arithmetic(op)
        } else if let Some(call) = ir.interface::<dyn xopt_ir::Call>(op) {
            self.call(op, &*call)
        } else if let Some(parts) = self.vector(op).or_else(|| self.memory(op)) {
            parts
        } else if ir.is::<Func>(op) {
            return Err(refusal(ir, op, "it is inside a function"));
        } else {
            return Err(refusal(ir, op, "no lowering has replaced it"));
        };
        let mut rest = &parts[..];
        for result in ir.results(op) {
            let own = rest.split_off(..self.shape(result).parts().len());
            self.values.insert(result, own.expect("each result has its parts").into());
        }
        Ok(())
    }

    fn constant_op(&mut self, op: Op) -> Result<Parts> {
        let ir = self.ir;
        let ty = ir.ty(ir.result(op, 0));
        let value = ir.constant(ir.result(op, 0)).unwrap_or(Attr::UNIT);
        let uniform = if value.is_poison() { Some(Scalar::Poison) } else { value.as_splat() };
        if let AttrKind::Symbol([name]) = value.kind() {
            let function = self.function_ref(*name);
            return Ok(smallvec![self.b.ins().func_addr(I64, function)]);
        }
        if uniform.is_none() && value.as_dense().is_none() {
            return Err(refusal(ir, op, "it is not dense numbers"));
        }
        let lane = |lane| uniform.clone().or_else(|| value.as_dense()?.get(lane));
        Ok(self.constant(ty, |index| lane(index).as_ref().map_or(0, crate::utility::to_slot)))
    }

    /// The parts of some values, in one list.
    fn parts_of(&self, values: impl IntoIterator<Item = Value>) -> Parts {
        values.into_iter().flat_map(|value| &self.values[&value]).copied().collect()
    }

    fn function_ref(&mut self, name: Ident) -> clif::FuncRef {
        self.linker.module.declare_func_in_func(self.linker.functions[&name], self.b.func)
    }

    fn word(&mut self, value: usize) -> clif::Value {
        self.b.ins().iconst(I64, value as i64)
    }

    fn context_field(&mut self, offset: usize) -> clif::Value {
        self.b.ins().load(I64, MemFlagsData::trusted(), self.context, offset as i32)
    }

    /// Calls the runtime, and does not look at whether that failed.
    fn request(
        &mut self,
        op: Op,
        request: Request,
        args: &[clif::Value],
        results: &[clif::Type],
    ) -> Parts {
        let count = args.len().max(results.len());
        let size = &mut self.b.func.sized_stack_slots[self.slots].size;
        *size = (*size).max((count * SLOT_BYTES) as u32);
        let slots = self.b.ins().stack_addr(I64, self.slots, 0);
        let offsets = (0..).step_by(SLOT_BYTES);
        for (&arg, offset) in args.iter().zip(offsets.clone()) {
            self.b.ins().store(MemFlagsData::trusted(), arg, slots, offset);
        }
        self.linker.sites.push((op, request));
        let callee = (service::<Context<'_>> as *const ()).expose_provenance();
        let [callee, site, count] =
            [callee, self.linker.sites.len() - 1, count].map(|it| self.word(it));
        let signature = self.b.import_signature(self.linker.words(4));
        self.b.ins().call_indirect(signature, callee, &[self.context, site, slots, count]);
        let load = |(&ty, offset)| self.b.ins().load(ty, MemFlagsData::trusted(), slots, offset);
        results.iter().zip(offsets).map(load).collect()
    }

    /// As [`Translator::request`], and returns from the function if that failed.
    fn checked_request(
        &mut self,
        op: Op,
        request: Request,
        args: &[clif::Value],
        results: &[clif::Type],
    ) -> Parts {
        let results = self.request(op, request, args, results);
        let has_failed = self.context_field(offset_of!(Context, has_failed));
        let next = self.b.create_block();
        self.b.ins().brif(has_failed, self.escape, &[], next, &[]);
        self.b.switch_to_block(next);
        results
    }

    /// Ends the block with a request that fails.
    fn fail(&mut self, op: Op, request: Request, args: &[clif::Value]) {
        self.request(op, request, args, &[]);
        self.b.ins().jump(self.escape, &[]);
    }

    fn fail_if(&mut self, condition: clif::Value, op: Op, request: Request, args: &[clif::Value]) {
        let failure = self.b.create_block();
        let next = self.b.create_block();
        self.b.ins().brif(condition, failure, &[], next, &[]);
        self.b.set_cold_block(failure);
        self.b.switch_to_block(failure);
        self.fail(op, request, args);
        self.b.switch_to_block(next);
    }
}
