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
use xopt_native::ops::{AddressOf, Extent, Offset, StackAllocate};

use super::{Parts, Translator};
use crate::compile::unsupported;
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
            let may_frame = is_once && !ir.is_used(op.allocation(ir));
            if let Some(size) = size.filter(|&size| may_frame && size <= MAX_FRAMED_BYTES - used) {
                used += size;
                let slot = StackSlotData::new(
                    StackSlotKind::ExplicitSlot,
                    size as u32,
                    FRAME_ALIGNMENT.ilog2() as u8,
                );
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
        let size = if op.is_write(self.ir) {
            offset_of!(Record, writable)
        } else {
            offset_of!(Record, size)
        };
        let [key, start, size, readable] = [
            offset_of!(Record, key),
            offset_of!(Record, start),
            size,
            offset_of!(Record, readable),
        ]
        .map(|field| self.b.ins().load(I64, MemFlagsData::trusted(), record, field as i32));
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

    pub(super) fn memory(&mut self, op: Op) -> Result<Parts> {
        let ir = self.ir;
        let flags = MemFlagsData::new().with_notrap();
        let x = self.parts_of(ir.operands(op));
        let request = match ir.name(op).as_str() {
            "xopt.offset" => {
                let stride = self.word(Offset::from_op_unchecked(op).stride(ir) as usize);
                let distance = self.b.ins().imul(x[1], stride);
                return Ok(smallvec![self.b.ins().iadd(x[0], distance)]);
            }
            "xopt.load" => {
                let shape = self.shape(ir.result(op, 0));
                let load = |(ty, offset)| {
                    let part = self.b.ins().load(ty, flags, x[0], offset);
                    self.wrap(shape, part)
                };
                return Ok(shape
                    .parts()
                    .zip((0..).step_by(shape.part.bytes() as usize))
                    .map(load)
                    .collect());
            }
            "xopt.store" => {
                let step = self.shape(ir.operand(op, 0)).part.bytes() as usize;
                let address = x[x.len() - 1];
                for (&part, offset) in x[..x.len() - 1].iter().zip((0..).step_by(step)) {
                    self.b.ins().store(flags, part, address, offset);
                }
                return Ok(Parts::new());
            }
            "xopt.check_index" => {
                let is_outside = self.b.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, x[0], x[1]);
                self.fail_if(is_outside, op, Request::FailIndex, &x);
                return Ok(Parts::new());
            }
            "xopt.extent" => return Ok(self.extent(Extent::from_op_unchecked(op), x[0])),
            "xopt.check_address" => {
                let distance = self.b.ins().isub(x[0], x[1]);
                let is_outside =
                    self.b.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, distance, x[2]);
                self.fail_if(is_outside, op, Request::FailAddress, &[x[0], x[3]]);
                return Ok(Parts::new());
            }
            "xopt.check" => {
                let is_false = self.not(x[0]);
                self.fail_if(is_false, op, Request::FailCheck, &[]);
                return Ok(Parts::new());
            }
            "cf.assert" => {
                let is_false = self.not(x[0]);
                self.fail_if(is_false, op, Request::FailAssertion, &[]);
                return Ok(Parts::new());
            }
            "xopt.compare_exchange" => {
                return Ok(smallvec![self.b.ins().atomic_cas(flags, x[0], x[1], x[2])]);
            }
            "xopt.address_of" => {
                let pointers = self.linker.globals[&AddressOf::from_op_unchecked(op).global(ir)];
                return Ok(pointers.into_iter().map(|it| self.word(it)).collect());
            }
            "xopt.address_to_index" => return Ok(x),
            "xopt.prefetch" => return Ok(Parts::new()),
            "xopt.stack_allocate" if let Some(&slot) = self.framed.get(&op) => {
                return Ok(smallvec![self.word(0), self.b.ins().stack_addr(I64, slot, 0)]);
            }
            "xopt.stack_save" if self.stack_mark.is_none() => return Ok(smallvec![self.word(0)]),
            "xopt.stack_restore" if self.stack_mark.is_none() => return Ok(Parts::new()),
            "xopt.stack_allocate" => Request::StackAllocate,
            "xopt.stack_save" => Request::StackSave,
            "xopt.stack_restore" => Request::StackRestore,
            "xopt.allocate" => Request::Allocate,
            "xopt.free" => Request::Free,
            "xopt.print" => Request::Print,
            "xopt.parallel" => Request::Parallel,
            _ => return Err(unsupported(ir, op, "no lowering has replaced it")),
        };
        Ok(self.checked_request(op, request, &x, &[I64; 2][..ir.results(op).len()]))
    }
}
