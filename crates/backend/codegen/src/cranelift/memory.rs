//! The ops on pointers.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{
    self as clif, InstBuilder, MemFlagsData, StackSlotData, StackSlotKind,
};
use xopt_ir::prelude::*;
use xopt_llvm_dialect::{self as llvm, AtomicOrdering, intrinsics as intr};

use super::{Parts, Shape, Translator};

/// What Cranelift aligns a frame to, and the most that it takes in one slot.
const FRAME_ALIGNMENT: u64 = 16;
const MAX_SLOT_BYTES: u64 = 1 << 29;

/// The offsets and sizes of accesses that together cover some bytes.
fn pieces(mut bytes: u32) -> impl Iterator<Item = (u32, clif::Type)> {
    let total = bytes;
    std::iter::from_fn(move || {
        let size = 1 << bytes.checked_ilog2()?;
        bytes -= size;
        Some((total - bytes - size, clif::Type::int_with_byte_size(size as u16)?))
    })
}

impl Translator<'_> {
    pub(super) fn stack_slot(&mut self, size: u64, alignment: u64) -> Option<clif::Value> {
        let spare = alignment.saturating_sub(FRAME_ALIGNMENT);
        let size = size.checked_add(spare).filter(|&it| it <= MAX_SLOT_BYTES)?;
        let slot = StackSlotData::new(
            StackSlotKind::ExplicitSlot,
            size.max(1) as u32,
            FRAME_ALIGNMENT.ilog2() as u8,
        );
        let slot = self.b.create_sized_stack_slot(slot);
        let start = self.b.ins().stack_addr(I64, slot, spare as i32);
        let mask = self.word(-(alignment as i64));
        Some(if spare == 0 { start } else { self.b.ins().band(start, mask) })
    }

    pub(super) fn room_for(&mut self, ty: Type) -> Option<clif::Value> {
        self.stack_slot(self.layout.size_of(ty)?, FRAME_ALIGNMENT)
    }

    /// Reads an integer of so many bytes into a register of a type.
    fn load_integer(
        &mut self,
        ty: clif::Type,
        bytes: u32,
        address: clif::Value,
        start: i32,
    ) -> clif::Value {
        let mut whole = self.number(ty, 0);
        for (offset, piece) in pieces(bytes) {
            let loaded =
                self.b.ins().load(piece, MemFlagsData::new(), address, start + offset as i32);
            let wide = if piece == ty { loaded } else { self.b.ins().uextend(ty, loaded) };
            let count = self.word(8 * i64::from(offset));
            let placed = self.b.ins().ishl(wide, count);
            whole = self.b.ins().bor(whole, placed);
        }
        whole
    }

    /// Whether its lanes lie closer in memory than their registers would.
    fn is_odd(shape: Shape) -> bool {
        shape.width.div_ceil(8) != shape.lane.bytes()
            || shape.count > 1 && !shape.width.is_multiple_of(8)
    }

    pub(super) fn load(&mut self, ty: Type, address: clif::Value) -> Parts {
        let mut parts = Parts::new();
        for (leaf, start) in self.leaves(ty) {
            let shape = Shape::of(leaf);
            for (index, part) in (0..).zip(shape.parts()) {
                let loaded = if Self::is_odd(shape) {
                    let bit = index * shape.width;
                    let bytes = self.load_integer(
                        part,
                        shape.width.div_ceil(8),
                        address,
                        start + (bit / 8) as i32,
                    );
                    let count = self.word((bit % 8).into());
                    self.b.ins().ushr(bytes, count)
                } else {
                    self.b.ins().load(
                        part,
                        MemFlagsData::new(),
                        address,
                        start + (index * part.bytes()) as i32,
                    )
                };
                parts.push(self.wrap(shape, loaded));
            }
        }
        parts
    }

    pub(super) fn store(&mut self, ty: Type, mut parts: &[clif::Value], address: clif::Value) {
        for (leaf, start) in self.leaves(ty) {
            let shape = Shape::of(leaf);
            let own = parts.split_off(..shape.parts().len()).unwrap_or_default();
            if !Self::is_odd(shape) {
                for (index, &part) in (0..).zip(own) {
                    self.b.ins().store(
                        MemFlagsData::new(),
                        part,
                        address,
                        start + (index * shape.part.bytes()) as i32,
                    );
                }
                continue;
            }
            let bytes = shape.width.div_ceil(8);
            for (index, lanes) in (0..).zip(own.chunks((8 / shape.width).max(1) as usize)) {
                let mut unit = lanes[0];
                for (place, &lane) in (1..).zip(&lanes[1..]) {
                    let count = self.word(place * i64::from(shape.width));
                    let placed = self.b.ins().ishl(lane, count);
                    unit = self.b.ins().bor(unit, placed);
                }
                for (offset, piece) in pieces(bytes) {
                    let count = self.word(8 * i64::from(offset));
                    let shifted = self.b.ins().ushr(unit, count);
                    let narrow = if piece == shape.lane {
                        shifted
                    } else {
                        self.b.ins().ireduce(piece, shifted)
                    };
                    self.b.ins().store(
                        MemFlagsData::new(),
                        narrow,
                        address,
                        start + (index * bytes + offset) as i32,
                    );
                }
            }
        }
    }

    /// Whether no lane of a type lies across the edge of a byte without starting on one.
    pub(super) fn is_addressable(&self, ty: Type) -> bool {
        let fits = |shape: Shape| {
            shape.count == 1 || shape.width.is_multiple_of(8) || 8 % shape.width == 0
        };
        self.leaves(ty).into_iter().all(|leaf| fits(Shape::of(leaf.0)))
    }

    fn element_address(&mut self, op: llvm::Gep) -> Option<Parts> {
        let ir = self.ir;
        let (constant, terms) = op.offset(ir, &self.layout)?;
        let shape = self.shape(op.result(ir));
        let bases = self.lanes(op.base(ir));
        let mut addresses = Parts::new();
        for lane in 0..shape.count {
            let constant = self.word(constant);
            let mut address = self.b.ins().iadd(bases[lane % bases.len()], constant);
            for &(index, scale) in &terms {
                let indices = self.lanes(index);
                let count = self.resize(
                    self.shape(index),
                    indices[lane % indices.len()],
                    I64,
                    Sign::Signed,
                );
                let scale = self.word(scale);
                let distance = self.b.ins().imul(count, scale);
                address = self.b.ins().iadd(address, distance);
            }
            addresses.push(address);
        }
        Some(self.pack(shape, &addresses))
    }

    /// Where each lane of a masked access is. One that is off is in a spare slot, which is given too.
    fn masked_places(
        &mut self,
        ty: Type,
        start: Value,
        mask: Value,
    ) -> Option<(Parts, clif::Value)> {
        let shape = Shape::of(ty);
        let spare = self.room_for(ty).filter(|_| shape.width.is_multiple_of(8))?;
        let start = self.values[&start][0];
        let mut places = Parts::new();
        for (lane, is_on) in (0..).zip(self.lanes(mask)) {
            let base = self.b.ins().select(is_on, start, spare);
            let distance = self.word(lane * i64::from(shape.width / 8));
            places.push(self.b.ins().iadd(base, distance));
        }
        Some((places, spare))
    }

    /// `None` for any other op.
    pub(super) fn memory(&mut self, op: Op) -> Option<Parts> {
        let ir = self.ir;
        let flags = MemFlagsData::new();
        let x = self.parts_of(ir.operands(op));
        let result = ir.results(op).next().map(|it| ir.ty(it));
        let is_atomic = ir
            .attr(op, "ordering")
            .and_then(AtomicOrdering::from_attr)
            .is_some_and(|it| it != AtomicOrdering::NotAtomic);
        let is_fenced = is_atomic || ir.attr(op, "volatile_").is_some();
        if !ir.operand_types(op).into_iter().chain(result).all(|ty| self.is_addressable(ty)) {
            return None;
        }
        let mut parts = Parts::new();
        match ir.name(op).as_str().strip_prefix("llvm.")? {
            "getelementptr" => parts = self.element_address(OpKind::from_op_unchecked(op))?,
            // Cranelift would merge such an access with its neighbours, but moves none across a fence.
            "load" | "store" | "fence" if is_fenced => {
                self.b.ins().fence();
                match result {
                    Some(ty) => parts = self.load(ty, x[0]),
                    None if let Some((&address, value)) = x.split_last() => {
                        self.store(ir.ty(ir.operand(op, 0)), value, address)
                    }
                    None => {}
                }
                self.b.ins().fence();
            }
            "load" => parts = self.load(result?, x[0]),
            "store" => self.store(ir.ty(ir.operand(op, 0)), &x[..x.len() - 1], x[x.len() - 1]),
            "alloca" => {
                let alloca = llvm::Alloca::from_op_unchecked(op);
                let ty = alloca.elem_type(ir);
                let size = ir
                    .const_int(alloca.count(ir))?
                    .to_u64()?
                    .checked_mul(self.layout.size_of(ty)?)?;
                let alignment =
                    self.layout.align_of(ty)?.max(alloca.alignment(ir).unwrap_or(1) as u64);
                parts.push(self.stack_slot(size, alignment.checked_next_power_of_two()?)?);
            }
            "bitcast" => {
                let from = ir.ty(ir.operand(op, 0));
                let slot = self.room_for(from)?;
                self.store(from, &x, slot);
                parts = self.load(result?, slot);
            }
            "cmpxchg"
                if self.shape(ir.operand(op, 1)).width
                    == self.shape(ir.operand(op, 1)).lane.bits().min(64) =>
            {
                let found = self.b.ins().atomic_cas(flags, x[0], x[1], x[2]);
                parts.extend([found, self.b.ins().icmp(IntCC::Equal, found, x[1])]);
            }
            "intr.masked.load" => {
                let load = intr::MaskedLoad::from_op_unchecked(op);
                let ty = result?;
                let (places, spare) = self.masked_places(ty, load.ptr(ir), load.mask(ir))?;
                let others = load
                    .pass_thru(ir)
                    .map(|it| self.parts_of([it]))
                    .unwrap_or_else(|| self.constant(ty, |_| 0));
                self.store(ty, &others, spare);
                let lanes = Parts::from_iter(
                    places.into_iter().flat_map(|place| self.load(ty.element(), place)),
                );
                parts = self.pack(Shape::of(ty), &lanes);
            }
            "intr.masked.store" => {
                let store = intr::MaskedStore::from_op_unchecked(op);
                let ty = ir.ty(store.value(ir));
                let places = self.masked_places(ty, store.ptr(ir), store.mask(ir))?.0;
                for (lane, place) in self.lanes(store.value(ir)).into_iter().zip(places) {
                    self.store(ty.element(), &[lane], place);
                }
            }
            "intr.prefetch" => {}
            "intr.vastart" => self.start_variadic(x[0])?,
            "call_intrinsic"
                if ir.attr(op, "intrin") == Some(Attr::string("llvm.frameaddress")) =>
            {
                parts.push(self.b.ins().get_frame_pointer(I64));
            }
            _ => return None,
        }
        Some(parts)
    }
}
