//! Addresses, loads and stores.

use regalloc2::{Operand, VReg};
use xopt_ir::prelude::SymbolRef;
use xopt_ir::prelude::{Ident, Op, OpKind, Property, Sign, Type, Value};
use xopt_llvm_dialect::{self as llvm, Alloca, Gep, intrinsics as intr};

use super::steps::{Input, named};
use super::{Covered, Selector, Uncovered, bytes, is_mask, lane_bytes, letter};
use crate::Level;
use crate::encode::{Address, Base};
use crate::machine::{GENERAL, Kind};

/// So that any place in a frame, and a displacement from that, is within 32 bits.
const MAX_OFFSET: i64 = 1 << 29;

impl Selector<'_> {
    /// Room in the frame.
    pub(super) fn reserve(&mut self, size: usize, alignment: usize) -> Covered<Address<VReg>> {
        let start = self.function.frame_bytes.next_multiple_of(alignment);
        self.function.frame_bytes = start
            .checked_add(size)
            .filter(|&it| it < MAX_OFFSET as usize && alignment <= 4096)
            .ok_or(Uncovered)?;
        self.function.frame_alignment = self.function.frame_alignment.max(alignment);
        Ok(Address::new(Base::Frame, start as i32))
    }

    pub(super) fn stack_buffer(&mut self, op: Alloca) -> Covered<()> {
        let ir = self.ir;
        let is_once = ir.parent_block(op).is_some_and(|it| ir.is_entry(it));
        let count = ir.const_int(op.count(ir)).and_then(|it| it.to_u64()).filter(|_| is_once);
        let size = count
            .and_then(|count| count.checked_mul(self.layout.size_of(op.elem_type(ir))?))
            .ok_or(Uncovered)?;
        let natural = self.layout.align_of(op.elem_type(ir)).unwrap_or(1);
        let alignment = natural
            .max(op.alignment(ir).unwrap_or(1) as u64)
            .checked_next_power_of_two()
            .ok_or(Uncovered)?;
        let place = self.reserve(size.max(1) as usize, alignment as usize)?;
        self.buffers.insert(op.result(ir), place.displacement);
        Ok(())
    }

    /// The pointer of the load that gives a value, if the op at hand could read that memory in its place.
    pub(super) fn foldable_load(&self, value: Value) -> Option<Value> {
        let ir = self.ir;
        let load = ir.defined_by::<llvm::Load>(value)?;
        let is_fresh = self.epochs.get(&load.into()) == self.epochs.get(&self.op);
        (is_fresh && ir.has_one_use(value) && ir.ty(value).lane() != Type::I1)
            .then(|| load.address(ir))
    }

    /// Likewise, for a vector that has one loaded number in all its lanes.
    pub(super) fn broadcast_load(&self, value: Value) -> Option<Value> {
        let number = self.splat_source(self.ir.defined_by(value)?)?;
        self.foldable_load(number)
            .filter(|_| self.ir.has_one_use(value) && self.level == Level::Avx512)
    }

    fn loop_depth(&self, op: Op) -> usize {
        self.ir.parent_block(op).map_or(0, |block| self.places[&block].1)
    }

    /// A pointer as an operand. It takes in one index, unless that was added outside a loop around the op at hand.
    pub(super) fn address(&mut self, mut pointer: Value) -> Covered<Address<VReg>> {
        let ir = self.ir;
        let mut index = None;
        let mut displacement = 0i64;
        while let Some(gep) = ir.defined_by::<Gep>(pointer)
            && let Some((constant, terms)) = gep.offset(ir, &self.layout)
        {
            let mut total = displacement.wrapping_add(constant);
            let mut variables = Vec::new();
            for (value, scale) in terms {
                match ir.const_i64(value) {
                    Some(count) => total = total.wrapping_add(count.wrapping_mul(scale)),
                    None => variables.push((value, scale)),
                }
            }
            let is_near = self.loop_depth(gep.into()) >= self.loop_depth(self.op);
            match variables[..] {
                _ if total.unsigned_abs() >= MAX_OFFSET as u64 => break,
                [] => {}
                [(value, scale @ (1 | 2 | 4 | 8))]
                    if index.is_none() && is_near && ir.ty(value) == Type::I64 =>
                {
                    index = Some((self.register(value)?, scale as u8));
                }
                _ => break,
            }
            (pointer, displacement) = (gep.base(ir), total);
        }
        let (base, start) = match self.buffers.get(&pointer) {
            Some(&offset) => (Base::Frame, offset),
            None => (Base::Register(self.register(pointer)?), 0),
        };
        Ok(Address { base, index, displacement: start + displacement as i32 })
    }

    fn element_address(&mut self, op: Gep) -> Covered {
        let (mut constant, terms) = op.offset(self.ir, &self.layout).ok_or(Uncovered)?;
        let mut address = self.register(op.base(self.ir))?;
        let mut indices = Vec::new();
        for (value, scale) in terms {
            if let Some(count) = self.ir.const_i64(value) {
                constant = constant.wrapping_add(count.wrapping_mul(scale));
                continue;
            }
            let count = self.extended(value, Sign::Signed)?;
            indices.push(match scale {
                1 | 2 | 4 | 8 => (count, scale as u8),
                _ => (self.times(count.into(), scale, 8)?, 1),
            });
        }
        let mut displacement = i32::try_from(constant).unwrap_or_else(|_| {
            indices.push((self.number(constant), 1));
            0
        });
        while !indices.is_empty() || displacement != 0 {
            let sum = Address { base: Base::Register(address), index: indices.pop(), displacement };
            address = self.compute(named(&["lea"], 8), &[sum.into()])?;
            displacement = 0;
        }
        Ok(address)
    }

    pub(super) fn symbol_address(&mut self, symbol: Ident) -> VReg {
        let register = self.fresh(GENERAL);
        self.push(Kind::Symbol(symbol, (self.reach)(symbol)), [Operand::reg_def(register)]);
        register
    }

    pub(super) fn load_or_address(&mut self, op: Op) -> Covered {
        let ir = self.ir;
        let ty = ir.ty(ir.result(op, 0));
        if let Some(gep) = ir.cast(op) {
            self.element_address(gep)
        } else if let Some(symbol) = ir.constant(ir.result(op, 0)).and_then(SymbolRef::from_attr) {
            Ok(self.symbol_address(symbol))
        } else if ir
            .cast::<llvm::CallIntrinsic>(op)
            .is_some_and(|it| it.intrin(ir) == "llvm.frameaddress")
        {
            // The saved frame pointer lies just below the return address, and that just below the arguments.
            self.compute(named(&["lea"], 8), &[Address::new(Base::Incoming, -16).into()])
        } else if let Some(load) = ir.cast::<llvm::Load>(op).filter(|it| it.is_plain(ir)) {
            let address = self.address(load.address(ir))?;
            self.load(ty, address)
        } else if ir.is::<intr::MaskedLoad>(op) {
            self.masked_load(OpKind::from_op_unchecked(op), ty)
        } else {
            Err(Uncovered)
        }
    }

    pub(super) fn load(&mut self, ty: Type, address: Address<VReg>) -> Covered {
        let size = bytes(ty);
        let from = [address.into()];
        if self.class(ty)? == GENERAL {
            let name = ["movzx.b", "movzx.w", "mov", "mov"][size.ilog2() as usize];
            let loaded = self.compute(named(&[name], size.max(4) as u8), &from)?;
            return self.normalized(loaded, ty);
        }
        match size {
            _ if is_mask(ty) => Err(Uncovered),
            1 | 2 => self.compute(named(&["vpbroadcast", letter(size)], 16), &from),
            4 => self.compute(named(&["vmovss"], 16), &from),
            8 => self.compute(named(&["vmovsd"], 16), &from),
            _ => self.compute(named(&["vmovups"], size as u8), &from),
        }
    }

    pub(super) fn store(&mut self, ty: Type, value: VReg, address: Address<VReg>) -> Covered<()> {
        let size = bytes(ty);
        let inputs = [address.into(), value.into()];
        match size {
            _ if is_mask(ty) => Err(Uncovered),
            _ if self.class(ty)? == GENERAL => {
                self.effect(named(&["mov.", letter(size)], size as u8), &inputs)
            }
            1 | 2 => self.effect(named(&["vpextr", letter(size)], 16), &inputs),
            4 => self.effect(named(&["vmovss.store"], 16), &inputs),
            8 => self.effect(named(&["vmovsd.store"], 16), &inputs),
            _ => self.effect(named(&["vmovups.store"], size as u8), &inputs),
        }
    }

    /// The start of the name of a masked move, and the mask as that takes it.
    fn masked_move(&mut self, ty: Type, mask: Value) -> Covered<(&'static str, VReg)> {
        let lane = lane_bytes(ty);
        let register = self.register(mask)?;
        match self.level {
            _ if bytes(ty) < 16 || is_mask(ty) => Err(Uncovered),
            Level::Avx512 => Ok((
                ["vmovdqu8", "vmovdqu16", "vmovups", "vmovupd"][lane.ilog2() as usize],
                register,
            )),
            Level::Avx2 if lane < 4 => Err(Uncovered),
            Level::Avx2 => Ok((
                ["vmaskmovps", "vmaskmovpd"][lane / 8],
                self.mask_to_lanes(register, ty.lane_count(), lane)?,
            )),
        }
    }

    fn masked_load(&mut self, op: intr::MaskedLoad, ty: Type) -> Covered {
        let ir = self.ir;
        let size = bytes(ty) as u8;
        let (name, mask) = self.masked_move(ty, op.mask(ir))?;
        let from = Input::from(self.address(op.ptr(ir))?);
        let is_zero = |value: &Value| {
            self.constant_bytes(*value).is_some_and(|it| it.iter().all(|&byte| byte == 0))
        };
        let others = op.pass_thru(ir).filter(|it| !is_zero(it));
        match (self.level, others) {
            (Level::Avx512, None) => self.compute(named(&[name], size).masked(mask, true), &[from]),
            (Level::Avx512, Some(others)) => {
                self.update(named(&[name], size).masked(mask, false), others, &[from])
            }
            (Level::Avx2, _) => {
                let loaded = self.compute(named(&[name], size), &[mask.into(), from])?;
                others
                    .map_or(Ok(loaded), |others| self.blend(ty, mask, loaded.into(), others.into()))
            }
        }
    }

    /// An op with no result.
    pub(super) fn store_or_hint(&mut self, op: Op) -> Covered<()> {
        let ir = self.ir;
        if let Some(store) = ir.cast::<llvm::Store>(op).filter(|it| it.is_plain(ir)) {
            let value = self.register(store.value(ir))?;
            let address = self.address(store.address(ir))?;
            self.store(ir.ty(store.value(ir)), value, address)
        } else if let Some(store) = ir.cast::<intr::MaskedStore>(op) {
            let value = store.value(ir);
            let size = bytes(ir.ty(value)) as u8;
            let (name, mask) = self.masked_move(ir.ty(value), store.mask(ir))?;
            let to = self.address(store.ptr(ir))?.into();
            match self.level {
                Level::Avx512 => self.effect(
                    named(&[name, ".store"], size).masked(mask, false),
                    &[to, value.into()],
                ),
                Level::Avx2 => {
                    self.effect(named(&[name, ".store"], size), &[to, mask.into(), value.into()])
                }
            }
        } else if let Some(prefetch) = ir.cast::<intr::Prefetch>(op) {
            let locality = ["nta", "t2", "t1", "t0"][prefetch.hint(ir).clamp(0, 3) as usize];
            let address = self.address(prefetch.ptr(ir))?;
            self.effect(named(&["prefetch", locality], 4), &[address.into()])
        } else {
            Err(Uncovered)
        }
    }
}
