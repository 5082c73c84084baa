//! The ops on pointers, and those that need the runtime.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{
    self as clif, InstBuilder, MemFlagsData, StackSlotData, StackSlotKind,
};
use cranelift_module::Module;
use xopt_func::Func;
use xopt_ir::prelude::*;
use xopt_native::ops::*;

use super::{Parts, Translator};
use crate::heap::{ADDRESS_BITS, Record, record_base};
use crate::runtime::Request;

/// Stack buffers past this many bytes in one function are left to the runtime.
const MAX_FRAMED_BYTES: u64 = 1 << 16;

/// What Cranelift aligns a frame to.
const FRAME_ALIGNMENT: i64 = 16;

impl Translator<'_, '_> {
    /// Gives small buffers that are made once, and need no handle, a place in the frame.
    pub(super) fn plan_stack(&mut self, func: Func, body: Region) {
        let ir = self.ir;
        let mut used = 0;
        let mut needs_runtime = false;
        for op in ir.walk(func).of_kind::<StackAllocate>() {
            let is_once =
                ir.parent_block(op) == ir.entry_block(body) && op.alignment(ir) <= FRAME_ALIGNMENT;
            let size = ir.const_int(op.bytes(ir)).and_then(|it| it.to_u64());
            // A utility reads the descriptor of an unranked memref from the runtime's buffers.
            let is_passed_on = || {
                ir.users(op.address(ir)).any(|it| {
                    ir.successors(it).len() > 0 || ir.name(it).implements::<dyn xopt_ir::Call>()
                })
            };
            let may_frame = is_once
                && !ir.is_used(op.allocation(ir))
                && (self.linker.utilities.is_empty() || !is_passed_on());
            if let Some(size) = size.filter(|&size| may_frame && size <= MAX_FRAMED_BYTES - used) {
                used += size;
                let alignment = FRAME_ALIGNMENT.ilog2() as u8;
                let slot = StackSlotData::new(StackSlotKind::ExplicitSlot, size as u32, alignment);
                let slot = self.b.create_sized_stack_slot(slot);
                self.framed.insert(op.into(), slot);
                // What was never written must not pass for a memref, nor show what was there before.
                let start = self.b.ins().stack_addr(I64, slot, 0);
                let config = self.linker.module.target_config();
                self.b.emit_small_memset(config, start, 0, size, 1, MemFlagsData::trusted());
            } else {
                needs_runtime = true;
            }
        }
        self.stack_mark =
            needs_runtime.then(|| self.request(func.into(), Request::StackSave, &[], &[I64])[0]);
    }

    /// The first address at which an access may start, and how many there are.
    fn extent(&mut self, op: Extent, handle: clif::Value) -> Parts {
        let mask = self.word((1 << ADDRESS_BITS) - 1);
        let base = self.word(record_base() as usize);
        let record = self.b.ins().band(handle, mask);
        let record = self.b.ins().bxor(record, base);
        let mut load =
            |at: usize| self.b.ins().load(I64, MemFlagsData::trusted(), record, at as i32);
        let key = load(offset_of!(Record, key));
        let start = load(offset_of!(Record, start));
        let is_write = op.is_write(self.ir);
        let size =
            load(if is_write { offset_of!(Record, writable) } else { offset_of!(Record, size) });
        let readable = load(offset_of!(Record, readable));
        let [inside, reachable] =
            [(size, op.bytes(self.ir)), (readable, op.reach(self.ir))].map(|(size, bytes)| {
                let beyond = self.word(bytes as usize - 1);
                self.b.ins().isub(size, beyond)
            });
        let count = self.b.ins().smin(inside, reachable);
        let zero = self.word(0);
        let count = self.b.ins().smax(count, zero);
        let is_live = self.b.ins().icmp(IntCC::Equal, key, handle);
        smallvec![start, self.b.ins().select(is_live, count, zero)]
    }

    /// `None` for any other op.
    pub(super) fn memory(&mut self, op: Op) -> Option<Parts> {
        let ir = self.ir;
        let flags = MemFlagsData::new().with_notrap();
        let x = self.parts_of(ir.operands(op));
        let has_stack = self.stack_mark.is_some();
        Some(if let Some(offset) = ir.cast::<Offset>(op) {
            let stride = self.word(offset.stride(ir) as usize);
            let distance = self.b.ins().imul(x[1], stride);
            smallvec![self.b.ins().iadd(x[0], distance)]
        } else if let Some(load) = ir.cast::<Load>(op) {
            let shape = self.shape(load.result(ir));
            let load = |(ty, offset)| {
                let part = self.b.ins().load(ty, flags, x[0], offset);
                self.wrap(shape, part)
            };
            shape.parts().zip((0..).step_by(shape.part.bytes() as usize)).map(load).collect()
        } else if let Some(store) = ir.cast::<Store>(op) {
            let step = self.shape(store.value(ir)).part.bytes() as usize;
            let (&address, parts) = x.split_last()?;
            for (&part, offset) in parts.iter().zip((0..).step_by(step)) {
                self.b.ins().store(flags, part, address, offset);
            }
            Parts::new()
        } else if let Some(extent) = ir.cast(op) {
            self.extent(extent, x[0])
        } else if ir.is::<CompareExchange>(op) {
            smallvec![self.b.ins().atomic_cas(flags, x[0], x[1], x[2])]
        } else if let Some(address) = ir.cast::<AddressOf>(op) {
            self.linker.globals[&address.global(ir)].into_iter().map(|it| self.word(it)).collect()
        } else if ir.is::<AddressToIndex>(op) {
            x
        } else if let Some(&slot) = self.framed.get(&op) {
            smallvec![self.word(0), self.b.ins().stack_addr(I64, slot, 0)]
        } else if ir.is::<StackSave>(op) && !has_stack {
            smallvec![self.word(0)]
        } else if ir.is::<StackRestore>(op) && !has_stack || ir.is::<Prefetch>(op) {
            Parts::new()
        } else if let Some((fails, request, args)) = self.check(op, &x) {
            self.fail_if(fails, op, request, &args);
            Parts::new()
        } else {
            let requests = [
                (StackAllocate::name(), Request::StackAllocate),
                (StackSave::name(), Request::StackSave),
                (StackRestore::name(), Request::StackRestore),
                (Allocate::name(), Request::Allocate),
                (Free::name(), Request::Free),
                (Print::name(), Request::Print),
                (Parallel::name(), Request::Parallel),
            ];
            let (_, request) = requests.into_iter().find(|it| it.0 == ir.name(op))?;
            self.checked_request(op, request, &x, &[I64; 2][..ir.results(op).len()])
        })
    }

    /// For an op that tests its operands: whether they fail, and the request that then says why.
    fn check(&mut self, op: Op, x: &[clif::Value]) -> Option<(clif::Value, Request, Parts)> {
        let ir = self.ir;
        let outside = IntCC::UnsignedGreaterThanOrEqual;
        Some(if ir.is::<CheckIndex>(op) {
            (self.b.ins().icmp(outside, x[0], x[1]), Request::FailIndex, x.into())
        } else if ir.is::<CheckAddress>(op) {
            let distance = self.b.ins().isub(x[0], x[1]);
            (
                self.b.ins().icmp(outside, distance, x[2]),
                Request::FailAddress,
                smallvec![x[0], x[3]],
            )
        } else if ir.is::<Check>(op) {
            (self.not(x[0]), Request::FailCheck, Parts::new())
        } else {
            ir.cast::<xopt_cf::Assert>(op)?;
            (self.not(x[0]), Request::FailAssertion, Parts::new())
        })
    }
}
